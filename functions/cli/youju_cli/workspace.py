"""Where a command's parts are put together: the settings, the database that they name, and the runtime."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from youju import providers
from youju.db import migrate
from youju.db.connection import Database
from youju.db.team.base_readers import BaseReaders
from youju.deadline import Deadline
from youju.errors import DatabaseUnavailableError, SetupError
from youju.home import home
from youju.runtime import Runtime
from youju.settings import Settings
from youju_cli.configuration import load_settings

if TYPE_CHECKING:
    from youju_cli.postgres.server import EmbeddedServer

ALL_ROWS = 2**31
"""The limit of a listing for a command, which cannot ask its user to turn pages."""

_WAKING_SECONDS = 20


def embedded_server(settings: Settings) -> "EmbeddedServer":
    if sys.platform == "win32":
        raise SetupError(
            "The embedded database does not run on Windows. "
            "Run Youju in WSL, or set YOUJU_DATABASE_URL to a PostgreSQL 15+ server with pgvector 0.8+."
        )
    from youju_cli.postgres.server import EmbeddedServer

    return EmbeddedServer(home(settings))


@contextmanager
def open_database(settings: Settings) -> Iterator[Database]:
    """The outside database or else the embedded one, answering, with whatever schema it has."""
    with ExitStack() as stack:
        if settings.database_url:
            database = Database.from_settings(settings)
            _reach(database)
        else:
            database = Database(stack.enter_context(embedded_server(settings)).locate, settings.database_pool_size)
        stack.callback(database.release)
        yield database


@contextmanager
def open_runtime(settings: Settings | None = None, *, with_models: bool = False) -> Iterator[Runtime]:
    settings = settings or load_settings()
    if with_models:
        providers.read_ahead(settings)
    with open_database(settings) as database:
        prepare_schema(settings, database)
        BaseReaders(database, settings).note_sign_in()
        yield Runtime(settings, database)


def prepare_schema(settings: Settings, database: Database) -> None:
    """An outside database may serve other versions of Youju, so one that is in use is migrated only on request."""
    if migrate.is_current(database):
        return
    if settings.database_url and not migrate.is_empty(database):
        raise SetupError("The database has another version's schema. Back it up, then run `youju migrate`.")
    migrate.upgrade(database, settings)


def load_models(runtime: Runtime) -> None:
    """Load them before any request's clock runs, since the first time is a download."""
    _ = runtime.embedder, runtime.reranker


def _reach(database: Database) -> None:
    """An operator may see the driver's reason, which the service keeps from its callers."""
    try:
        with Deadline(_WAKING_SECONDS).active(), database.connection():
            pass
    except DatabaseUnavailableError as error:
        if error.__cause__ is None:
            raise
        reason = str(error.__cause__).partition("\n")[0]
        raise DatabaseUnavailableError(
            f"The database cannot be reached ({reason}). Check YOUJU_DATABASE_URL, and that the server is running."
        ) from error
