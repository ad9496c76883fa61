import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg.conninfo import make_conninfo

from youju.db import migrate
from youju.db.catalog import Catalog
from youju.db.connection import Database
from youju.errors import SetupError


@pytest.fixture
def empty(empty_database_url):
    database = Database(lambda: empty_database_url)
    yield database
    database.release()


def test_several_first_starts_at_once(empty):
    assert migrate.is_empty(empty)
    with pytest.raises(SetupError, match="youju migrate"):
        Catalog(empty).knowledge()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(migrate.upgrade, [empty] * 4))
    assert migrate.is_current(empty)
    assert Catalog(empty).knowledge() == []


def test_a_current_database_needs_neither_alembic_nor_llama_index(database_url):
    script = """if True:
        import sys
        from youju.db import catalog
        from youju.db import connection
        from youju.db import migrate
        migrate.upgrade(connection.Database(lambda: sys.argv[1]))
        print({"alembic", "llama_index"} & set(sys.modules))
    """
    assert subprocess.check_output([sys.executable, "-c", script, database_url], text=True) == "set()\n"


def test_a_newer_schema_is_left_alone(database):
    with database.connection() as connection:
        connection.execute("UPDATE youju_version SET version_num = '9999'")
    with pytest.raises(SetupError, match="Upgrade Youju"):
        migrate.upgrade(database)


@pytest.mark.parametrize(
    ("requirement", "value", "advice"),
    [("_OLDEST_POSTGRES", 99, "needs 99 or later"), ("_OLDEST_PGVECTOR", (9, 9), "ALTER EXTENSION")],
)
def test_an_old_server_is_named_and_nothing_is_created(empty, monkeypatch, requirement, value, advice):
    monkeypatch.setattr(migrate, requirement, value)
    with pytest.raises(SetupError, match=advice):
        migrate.upgrade(empty)
    assert migrate.is_empty(empty)


def test_a_user_without_privileges_is_told_what_to_ask_for(empty, empty_database_url):
    with empty.connection() as connection:
        connection.execute("CREATE ROLE unprivileged LOGIN")
    guest = Database(lambda: make_conninfo(empty_database_url, user="unprivileged"))
    with pytest.raises(SetupError, match="CREATE EXTENSION vector"):
        migrate.upgrade(guest)
    guest.release()
