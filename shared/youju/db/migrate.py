"""Bringing a database to this version's schema. Alembic is imported only when there is work for it."""

from pathlib import Path

import psycopg

from youju.db.connection import Connection, Database, long_statements
from youju.errors import SetupError
from youju.settings import Settings

_MIGRATIONS = Path(__file__).with_name("migrations")
_OLDEST_POSTGRES = 15
_OLDEST_PGVECTOR = (0, 8)


def is_current(database: Database) -> bool:
    with database.connection() as connection:
        return _revision(connection) == _head()


def is_empty(database: Database) -> bool:
    """Whether the database has none of Youju's schema yet."""
    with database.connection() as connection:
        return _revision(connection) is None


def server_versions(database: Database) -> tuple[str, str | None]:
    """PostgreSQL's version, and pgvector's if the server has it."""
    with database.connection() as connection:
        return (connection.info.parameter_status("server_version") or "").partition(" ")[0], _pgvector(connection)


def upgrade(database: Database, settings: Settings | None = None) -> None:
    """Apply the missing revisions in one transaction. Of several callers at once, one works and the others wait.

    Stored tokens are encrypted with the key of the `settings`, by default those of the environment.
    """
    if is_current(database):
        return
    try:
        with long_statements(), database.transaction() as connection:
            connection.execute("SELECT pg_advisory_xact_lock(hashtext('youju migrate'))")
            revision = _revision(connection)
            if revision is not None and revision > _head():
                raise SetupError(f"A newer Youju has migrated this database (to {revision}). Upgrade Youju.")
            if revision != _head():
                _check_server(connection)
                _install_pgvector(connection)
                _run_alembic(connection, settings)
    except psycopg.errors.InsufficientPrivilege as error:
        raise SetupError(
            f"The database user may not create Youju's schema ({error.diag.message_primary}). Have an administrator "
            "run `CREATE EXTENSION vector` in this database and make the user its owner."
        ) from error


def _head() -> str:
    return max(path.name[:4] for path in (_MIGRATIONS / "versions").glob("[0-9][0-9][0-9][0-9]_*.py"))


def _revision(connection: Connection) -> str | None:
    # pg_class is read directly because the catalog cache may not yet show what a concurrent upgrade has committed.
    if not connection.execute(
        "SELECT FROM pg_class WHERE relname = 'youju_version' AND pg_table_is_visible(oid)"
    ).rowcount:
        return None
    row = connection.execute("SELECT version_num FROM youju_version").fetchone()
    return row[0] if row else None


def _check_server(connection: Connection) -> None:
    major = connection.info.server_version // 10_000
    if major < _OLDEST_POSTGRES:
        raise SetupError(f"This server runs PostgreSQL {major}. Youju needs {_OLDEST_POSTGRES} or later.")
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise SetupError(f"This database is encoded in {encoding}. Create one with ENCODING 'UTF8' for Youju.")


def _pgvector(connection: Connection) -> str | None:
    row = connection.execute(
        "SELECT coalesce(installed_version, default_version) FROM pg_available_extensions WHERE name = 'vector'"
    ).fetchone()
    return row[0] if row else None


def _install_pgvector(connection: Connection) -> None:
    if (version := _pgvector(connection)) is None:
        raise SetupError("This PostgreSQL server has no pgvector. Install pgvector 0.8 or later on it.")
    if tuple(map(int, version.split(".")[:2])) < _OLDEST_PGVECTOR:
        raise SetupError(
            f"This database has pgvector {version}. Install 0.8 or later, then run `ALTER EXTENSION vector UPDATE`."
        )
    connection.execute("CREATE EXTENSION IF NOT EXISTS vector")


def _run_alembic(connection: Connection, settings: Settings | None) -> None:
    import sqlalchemy
    from alembic import command
    from alembic.config import Config

    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://",
        creator=lambda: _Lent(connection),
        poolclass=sqlalchemy.NullPool,
        use_native_hstore=False,
    )
    config = Config(attributes={"settings": settings})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    try:
        with engine.connect() as config.attributes["connection"]:
            command.upgrade(config, "head")
    except sqlalchemy.exc.DBAPIError as error:
        raise error.orig or error from None


class _Lent:
    """A connection as SQLAlchemy may use it: ending the transaction, and closing, stay with its owner."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __getattr__(self, name: str) -> object:
        if name in {"commit", "rollback", "close", "add_notice_handler"}:
            return lambda *_: None
        return getattr(self._connection, name)
