"""A throwaway embedded server for the session (one per xdist worker), and a database of its own for each test."""

import uuid
from contextlib import contextmanager

import psycopg
import pytest
from psycopg import sql

from youju.db.connection import Database
from youju_cli.postgres.server import EmbeddedServer

FAST_AND_FORGETFUL = {
    "fsync": "off",
    "full_page_writes": "off",
    "shared_buffers": "128MB",
    "log_min_error_statement": "error",
    "log_error_verbosity": "default",
}


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """`postgres.cluster.stop()` stops it and `postgres.locate()` starts it again."""
    with EmbeddedServer(tmp_path_factory.mktemp("postgres"), FAST_AND_FORGETFUL) as server:
        yield server


@contextmanager
def copy_of(postgres, template):
    """Yield the name of a new database."""

    def run(statement, *names):
        with psycopg.connect(postgres.locate(), autocommit=True) as connection:
            connection.execute(sql.SQL(statement).format(*map(sql.Identifier, names)))

    name = f"test_{uuid.uuid4().hex}"
    run("CREATE DATABASE {} TEMPLATE {}", name, template)
    yield name
    run("DROP DATABASE {} WITH (FORCE)", name)


@pytest.fixture(scope="session")
def migrated_template(postgres):
    from youju.db.migrate import upgrade

    with copy_of(postgres, "template0") as name:
        database = Database(lambda: postgres.url(name))
        upgrade(database)
        database.release()
        yield name


@pytest.fixture
def empty_database_url(postgres):
    with copy_of(postgres, "template0") as name:
        yield postgres.url(name)


@pytest.fixture
def database_url(postgres, migrated_template):
    with copy_of(postgres, migrated_template) as name:
        yield postgres.url(name)


@pytest.fixture
def database(database_url):
    database = Database(lambda: database_url)
    yield database
    database.release()
