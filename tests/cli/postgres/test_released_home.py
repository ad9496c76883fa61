"""A base as schema 0007 stored it: with readers, a key, a folder that excludes `hr`, and a token in plain text."""

import subprocess
from pathlib import Path

import psycopg
import pytest

from tests.support.hosts import Repository
from youju.db.connection import Database
from youju.db.keys import Keys
from youju.encryption import KEY_FILE
from youju_cli.postgres.server import EmbeddedServer

pytestmark = pytest.mark.slow

DUMP = Path(__file__).parents[2] / "data/homes/0007-connectors.dump"
KEY, TOKEN = "yj_4cAmysxYgCYLBlEI36oWVYdQQtLIxC0A4akvA-CrcIo", "s3cret-token"
EMBEDDER = "ibm-granite/granite-embedding-107m-multilingual"


def pg_restore(server, *arguments):
    return subprocess.run([server.programs / "pg_restore", *arguments], check=True, capture_output=True).stdout


@pytest.mark.parametrize("way", ["home", "backup"])
def test_it_opens_whole_and_its_token_is_encrypted(installed, tmp_path, way):
    youju = installed.using(
        YOUJU_SYNC_ALLOWED_HOSTS="127.0.0.1",
        YOUJU_EMBEDDING_BASE_URL="",
        YOUJU_EMBEDDING_API_KEY="",
        YOUJU_EMBEDDING_MODEL=EMBEDDER,
    )
    server = EmbeddedServer(Path(youju.env["YOUJU_HOME"]))
    if way == "backup":
        youju("restore", DUMP).succeeded()
    with server, Repository(tmp_path / "repository").serving() as repository:
        if way == "home":
            pg_restore(server, f"--dbname={server.url()}", "--no-owner", DUMP)
        repository.commit({"README.md": "# Handbook\n\nEveryone has 20 days of leave."})
        repository.login = f"oauth2:{TOKEN}"
        with psycopg.connect(server.url(), autocommit=True) as connection:
            connection.execute("UPDATE connectors SET target = %s WHERE type = 'git'", (repository.url,))
            [git] = youju("sync", "handbook", "-k", "team", "--json").succeeded().json["connectors"]
            assert (git["every"], git["unchanged"], git["embedded"]) == ("1d", 1, 0)
            assert connection.execute("SELECT exclude FROM connectors WHERE name = 'share'").fetchall() == [(["hr"],)]
            assert connection.execute("SELECT readers FROM base_readers").fetchall() == [(["group:hr"],)]
        database = Database(server.locate)
        assert Keys(database).holder(KEY).knowledge == ("team",)
        database.release()
        if way == "backup":
            return
        youju("backup", tmp_path / "new.dump").succeeded()
        assert [TOKEN.encode() in pg_restore(server, "--file=-", each) for each in (DUMP, tmp_path / "new.dump")] == [
            True,
            False,
        ]
        (server.home / KEY_FILE).unlink()
        assert "Give the token again" in youju("sync", "handbook", "-k", "team").err
        youju.using(YOUJU_GIT_TOKEN=TOKEN)("connectors", "add", repository.url, "-k", "team").succeeded()
