"""Statements that hang, and a pooler between Youju and PostgreSQL."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from tests.support.service import add_documents, client_for, eventually
from tests.support.shop import KETTLE, ask, failure, stock
from youju.db import connection as connections
from youju.db import migrate
from youju.db.connection import Database, long_statements
from youju.deadline import Deadline
from youju.errors import DatabaseUnavailableError

WAITING = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connections, "_SHORTEST_STATEMENT_SECONDS", 0.2)


@pytest.mark.parametrize("table", ["api_keys", "sessions", "nodes"])
def test_a_request_behind_a_lock_ends_at_its_deadline_and_leaves_nothing_waiting(
    client, make_runtime, database_url, table
):
    assert ask(stock(client)).status_code == 200
    with psycopg.connect(database_url) as holder, psycopg.connect(database_url, autocommit=True) as watcher:
        holder.execute(f"LOCK {table}")
        reply = ask(client_for(make_runtime(request_timeout=0.1)))
        assert failure(reply) == (503, "database_unavailable")
        assert "holds a lock" in reply.json()["error"]["message"]
        eventually(lambda: watcher.execute(WAITING).rowcount == 0)
    assert ask(client).json()["status"] == "answered"


def test_a_server_that_has_gone_silent_is_given_up(database, impatient):
    with pytest.raises(DatabaseUnavailableError, match="did not finish"), database.transaction() as connection:
        os.kill(process := connection.info.backend_pid, signal.SIGSTOP)
        try:
            with Deadline(0).active():
                connection.execute("SELECT 1")
        finally:
            os.kill(process, signal.SIGCONT)
    assert migrate.is_current(database)


def test_long_statements_outlast_the_deadline(database, impatient):
    with database.connection() as connection, Deadline(0).active(), long_statements():
        assert connection.execute("SELECT pg_sleep(0.4)").rowcount == 1


def test_a_direct_connection_prepares_statements(database):
    with database.connection() as connection:
        connection.execute("SELECT 1", prepare=True)
        assert connection.execute("SELECT FROM pg_prepared_statements").rowcount == 1


@pytest.fixture
def pooled_url(empty_database_url):
    """PgBouncer in transaction mode, with fewer server connections than Youju has, and without prepared statements."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "Install pgbouncer."
    target = conninfo_to_dict(empty_database_url)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # It refuses to run as root, and reaches the socket as PostgreSQL's own account does: from inside the folder.
    owner = Path(target["host"]).stat()
    as_owner = {"user": owner.st_uid, "group": owner.st_gid} if os.geteuid() == 0 else {}
    version = subprocess.check_output([program, "--version"], text=True).split()[1]
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as config:
        Path(config.name).chmod(0o644)
        config.write(
            f"[databases]\nyouju = host={'/proc/self/cwd' if as_owner else target['host']} user={target['user']}"
            f" dbname={target['dbname']}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
            "unix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 3\n"
            "server_round_robin = 1\n"
            + ("max_prepared_statements = 0\n" if tuple(map(int, version.split(".")[:2])) >= (1, 21) else "")
        )
        config.flush()
        with subprocess.Popen([program, "-q", config.name], cwd=target["host"], **as_owner) as pooler:
            url = f"postgresql://youju@127.0.0.1:{port}/youju"
            try:
                eventually(lambda: psycopg.pq.PGconn.ping(url.encode()) == psycopg.pq.Ping.OK)
                yield url
            finally:
                pooler.kill()


@pytest.mark.pooler
def test_everything_works_behind_pgbouncer(pooled_url, make_runtime, impatient):
    runtime = make_runtime()
    runtime.database = database = Database(lambda: pooled_url)
    migrate.upgrade(database)
    client = stock(client_for(runtime))

    def work(number):
        [written] = add_documents(client, "more", {**KETTLE, "id": str(number)})
        return written["status"], ask(client, knowledge=["manuals"]).json().get("status")

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(work, range(24))) == {("added", "answered")}
    assert client.delete("/api/knowledge/more").status_code == 200
    with pytest.raises(DatabaseUnavailableError), database.connection() as connection, Deadline(0).active():
        connection.execute("SELECT pg_sleep(600)")
    for _ in range(3):
        with database.connection() as connection:
            assert connection.execute("SELECT name FROM pg_settings WHERE source = 'session'").fetchall() == []
    with database.connection() as connection:
        eventually(lambda: not connection.execute("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'").rowcount)
    database.release()
