"""`youju serve` as a service: its first start, an upgrade, pruning, and SIGTERM."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from alembic import command

from tests.support.models import Reply
from tests.support.service import bearer, eventually, sse_events
from youju.access import LOCAL
from youju.db import migrate
from youju.db.connection import Database
from youju.db.sessions import Sessions

pytestmark = pytest.mark.slow


def test_two_that_start_together_migrate_once_and_print_one_key(installed, empty_database_url, monkeypatch):
    database, upgrade = Database(lambda: empty_database_url), command.upgrade
    with monkeypatch.context() as older_youju:
        older_youju.setattr(command, "upgrade", lambda config, _: upgrade(config, "0007"))
        migrate.upgrade(database)
    database.release()
    service = installed.using(YOUJU_DATABASE_URL=empty_database_url, YOUJU_PUBLIC_URL="https://youju.test")
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        started = list(pool.map(lambda _: stack.enter_context(service.serving()), range(2)))
        said = [next(line for line in server.stdout if "need a key" in line) for server, _ in started]
        (key,) = (line.split()[-1] for line in said if "only once" in line)
        for _, url in started:
            assert httpx.get(f"{url}/api/keys", timeout=60).status_code == 401
            assert len(httpx.get(f"{url}/api/keys", headers=bearer(key)).json()["keys"]) == 1


def test_it_prunes_and_lets_an_answer_finish_but_not_for_ever(installed, database, database_url, model_server):
    def sessions():
        with database.connection() as connection:
            return connection.execute("SELECT FROM sessions").rowcount

    def ask():
        body = {"message": "Hello", "knowledge": []}
        return sse_events(httpx.post(f"{url}/api/chat/stream", json=body, timeout=60).text)[-1]

    def refuses():
        try:
            return not httpx.get(f"{url}/api/health")
        except httpx.TransportError:
            return True

    Sessions(database).ask(LOCAL, None, "old", {})
    with database.connection() as connection:
        connection.execute("UPDATE sessions SET updated_at = now() - interval '40 days'")
    model_server.chat.script(Reply(["Good ", "day."], gate=(gate := threading.Event())), Reply(then="hang"))
    settings = {"YOUJU_DATABASE_URL": database_url, "YOUJU_SESSION_RETENTION_DAYS": "30", "YOUJU_SHUTDOWN_SECONDS": "6"}
    with installed.using(**settings, **model_server.env).serving() as (server, url), ThreadPoolExecutor() as pool:
        eventually(lambda: not sessions())
        finishing = pool.submit(ask)
        eventually(lambda: len(model_server.chat.requests) == 1)
        pool.submit(ask)
        eventually(lambda: len(model_server.chat.requests) == 2)
        server.terminate()
        eventually(refuses)
        assert not model_server.hung_up.wait(1)
        gate.set()
        event, reply = finishing.result()
        assert (event, reply["answer"]) == ("done", "Good day.")
        assert server.wait(30) == 0
