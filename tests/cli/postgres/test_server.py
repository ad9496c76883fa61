"""The embedded server's life: shared by its clients, private, and recovering from whatever ended it."""

import os
import resource
import shutil
import signal
import stat
import subprocess
import sys
from contextlib import contextmanager

import psycopg
import pytest
import rattler

from tests.support.postgres import FAST_AND_FORGETFUL
from youju.db.connection import Database
from youju.errors import DatabaseUnavailableError, SetupError, StorageError
from youju.settings import Settings
from youju_cli import workspace
from youju_cli.postgres import backup, programs
from youju_cli.postgres.cluster import SOCKET
from youju_cli.postgres.server import EmbeddedServer

CLIENT = """
import pathlib, signal, sys
from youju_cli.postgres.server import EmbeddedServer
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
with EmbeddedServer(pathlib.Path(sys.argv[1])) as server:
    print(server.cluster.pid(), flush=True)
    sys.stdin.read()
"""


def start_client(home):
    command = [sys.executable, "-c", CLIENT, home]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True)


def run(server, statement):
    with psycopg.connect(server.url(), autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchone()[0] if cursor.description else None


@pytest.fixture(scope="module")
def used_home(tmp_path_factory):
    with EmbeddedServer(tmp_path_factory.mktemp("used")) as server:
        run(server, "CREATE TABLE notes AS SELECT 'kept' AS note")
    return server.home


@pytest.fixture
def home(used_home, tmp_path):
    """A copy, as `cp -r` makes it: under root, it has lost its owner."""
    return shutil.copytree(used_home, tmp_path / "home")


def embedded(home):
    return EmbeddedServer(home, FAST_AND_FORGETFUL)


def test_the_last_client_to_leave_stops_the_server(home):
    with embedded(home) as staying:
        with embedded(home) as leaving:
            assert leaving.cluster.pid() == staying.cluster.pid()
        assert run(staying, "SELECT note FROM notes") == "kept"
    assert not staying.cluster.is_alive
    with pytest.raises(DatabaseUnavailableError):
        staying.locate()


def test_the_only_way_in_is_a_socket_in_a_private_folder(postgres):
    assert run(postgres, "SHOW listen_addresses") == ""
    assert stat.S_ISSOCK((postgres.cluster.data / SOCKET).stat().st_mode)
    assert stat.S_IMODE(postgres.cluster.data.stat().st_mode) == 0o700
    assert postgres.cluster.data.stat().st_uid != 0


@pytest.mark.parametrize("name", ["我的 资料 'a' \"b\" $c %41&", "a,b", "长" * 80 + "/" + "x" * 200])
def test_a_home_may_be_anywhere_and_stays_private(used_home, tmp_path, name):
    tmp_path.chmod(0o700)
    with embedded(shutil.copytree(used_home, tmp_path / name)) as server:
        assert run(server, "SELECT note FROM notes") == "kept"
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700


def test_two_first_starts_share_one_server_despite_a_half_made_data_folder(tmp_path):
    home = tmp_path / "新 home"
    (home / "postgres.new" / "base").mkdir(parents=True)
    clients = [start_client(home) for _ in range(2)]
    servers = {int(client.stdout.readline()) for client in clients}
    for client in clients:
        client.communicate()
    assert len(servers) == 1
    assert [client.returncode for client in clients] == [0, 0]
    assert not embedded(home).cluster.is_alive


def test_ctrl_c_passes_the_server_by_and_a_killed_client_leaves_it_to_the_next(home):
    with start_client(home) as client:
        pid = int(client.stdout.readline())
        os.killpg(client.pid, signal.SIGINT)
        assert client.stdout.readline() == "interrupted\n"
        client.kill()
    with embedded(home) as server:
        assert server.cluster.pid() == pid
    assert not server.cluster.is_alive


def test_a_killed_server_comes_back_under_a_running_client_with_whole_transactions_only(home):
    with embedded(home) as server:
        database = Database(server.locate)
        run(server, "INSERT INTO notes VALUES ('committed')")
        with pytest.raises(DatabaseUnavailableError), database.transaction() as connection:
            connection.execute("DELETE FROM notes")
            os.kill(server.cluster.pid(), signal.SIGKILL)
            connection.execute("SELECT pg_sleep(30)")
        with database.connection() as connection:
            assert connection.execute("SELECT note FROM notes").fetchall() == [("kept",), ("committed",)]
        database.release()


def test_a_dead_servers_process_id_may_be_in_use_again(home):
    with embedded(home) as server:
        record = (server.cluster.data / "postmaster.pid").read_text().replace(str(server.cluster.pid()), "1", 1)
    (server.cluster.data / "postmaster.pid").write_text(record)
    (home / "postgres.lock").write_text("1")
    with embedded(home) as server:
        assert run(server, "SELECT note FROM notes") == "kept"


def test_a_deleted_socket_is_made_again(home):
    with embedded(home) as server:
        (server.cluster.data / SOCKET).unlink()
        server.locate()
        assert run(server, "SELECT note FROM notes") == "kept"


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [("PG_VERSION", "17\n", "made by PostgreSQL 17"), ("global/pg_control", "x" * 8192, "did not start .* log is")],
    ids=["another version", "damaged"],
)
def test_a_data_folder_that_cannot_start_is_explained_and_left_alone(home, file, content, message):
    (home / "postgres" / file).write_text(content)
    with pytest.raises(SetupError, match=message), embedded(home):
        pass
    assert (home / "postgres" / file).read_text() == content


def test_a_home_that_is_a_file_is_explained(tmp_path):
    (tmp_path / "home").touch()
    with pytest.raises(SetupError, match="set YOUJU_HOME"), embedded(tmp_path / "home"):
        pass


def test_a_cache_that_cannot_be_written_is_explained(tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(SetupError, match="XDG_CACHE_HOME"):
        programs.install(tmp_path / "cache" / "postgresql" / "bin")


def test_windows_is_told_what_to_use_instead(monkeypatch):
    settings = Settings()
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(SetupError, match=r"WSL.*YOUJU_DATABASE_URL"):
        workspace.embedded_server(settings)


def test_a_failed_download_is_explained_and_its_remains_are_never_taken_for_an_installation(tmp_path, monkeypatch):
    async def offline(*_, **__):
        raise OSError("no route")

    monkeypatch.setattr(rattler, "solve", offline)
    folder = tmp_path / "postgresql" / "bin"
    folder.mkdir(parents=True)
    (folder / "postgres").write_text("half")
    for _ in range(2):
        with pytest.raises(SetupError, match=r"conda-forge \(no route\)"):
            programs.install(folder)
    assert not (folder / "postgres").exists()


@contextmanager
def files_limited_to(size):
    """As `ulimit -f` does, for the programs started meanwhile."""
    former = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, former[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, former)


def test_a_database_that_cannot_write_names_the_cause_keeps_its_log_and_loses_nothing(home):
    with files_limited_to(2**22), embedded(home) as server:
        database = Database(server.locate)
        with pytest.raises(StorageError, match="File too large"), database.transaction() as connection:
            connection.execute("INSERT INTO notes SELECT repeat('x', 1000) FROM generate_series(1, 3000)")
        with pytest.raises(SetupError, match=r"File too large.*ulimit -f"), database.connection():
            pass
    with embedded(home) as server:
        assert run(server, "SELECT string_agg(note, '') FROM notes") == "kept"
    assert "File too large" in server.cluster.log.read_text()


def test_a_database_that_cannot_be_created_names_the_cause(tmp_path):
    with files_limited_to(2**22), pytest.raises(SetupError, match="File too large"), embedded(tmp_path):
        pass


def test_a_long_log_is_set_aside_at_the_next_start(home):
    (home / "postgres.log").write_text(earlier := "FATAL: earlier\n" * 100_000)
    with embedded(home) as server:
        assert "earlier" not in server.cluster.log.read_text()
    assert (home / "postgres.log.old").read_text() == earlier


def test_a_backup_that_cannot_be_written_names_the_cause_and_keeps_the_former_one(home, tmp_path):
    (file := tmp_path / "youju.dump").write_text("former")
    with embedded(home) as server:
        run(server, "INSERT INTO notes SELECT gen_random_uuid() FROM generate_series(1, 100000)")
        with files_limited_to(2**20), pytest.raises(SetupError, match="File too large"):
            backup.back_up(embedded(home), file)
    assert file.read_text() == "former"
