"""Both apps over a fresh database, in process or on a loopback port."""

import contextlib
import io
import json
import logging
import socket
import threading
import time
from urllib.parse import quote

import pytest


def build_app(runtime, open_locally=True):
    from youju.web.app import create_app
    from youju_chat import app as chat
    from youju_ingest import app as ingest

    return create_app(runtime, [*chat.routers(runtime), *ingest.routers(runtime)], open_locally=open_locally)


def client_for(runtime, open_locally=True):
    from fastapi.testclient import TestClient

    return TestClient(build_app(runtime, open_locally), base_url="http://127.0.0.1:8000")


@contextlib.contextmanager
def served(app):
    """Run an app under uvicorn on a thread, and give its address."""
    import uvicorn

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        eventually(lambda: server.started)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def eventually(probe, seconds=60):
    """The first true value that `probe` gives."""
    ends = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < ends, "the awaited state never came"
        time.sleep(0.02)
    return value


def sse_events(text):
    """The (name, JSON data) pairs of a stream. An unnamed event's name is None."""
    events = []
    for block in text.split("\n\n"):
        fields = dict(line.split(": ", 1) for line in block.split("\n") if ": " in line)
        if "data" in fields:
            events.append((fields.get("event"), json.loads(fields["data"])))
    return events


def add_documents(client, knowledge, *documents, **options):

    reply = client.post(
        f"/api/knowledge/{quote(knowledge, safe='')}/documents", json={"documents": documents}, **options
    )
    assert reply.status_code == 200, reply.text
    return reply.json()["sources"]


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


@pytest.fixture
def make_runtime(database, stand_in_embedder):
    """Settings as keywords. The stand-in embedder and no reranker, unless the settings name others."""
    from youju.runtime import Runtime
    from youju.settings import Settings

    def make(embedder=None, **settings):
        if not any(name.startswith("rerank_") for name in settings):
            settings["rerank_provider"] = "none"
        if embedder is None and not any(name.startswith("embedding_") for name in settings):
            embedder = stand_in_embedder
        return Runtime(Settings(**{"secret_key": "testing"} | settings), database, embedder=embedder)

    return make


@pytest.fixture
def runtime(make_runtime):
    return make_runtime()


@pytest.fixture
def client(runtime):
    return client_for(runtime)


@pytest.fixture
def llm_client(make_runtime, model_server):
    """A client whose LLM is the loopback model server."""
    return client_for(make_runtime(**model_server.settings))


@pytest.fixture
def serve():
    with contextlib.ExitStack() as stack:
        yield lambda runtime, open_locally=True: stack.enter_context(served(build_app(runtime, open_locally)))


@pytest.fixture
def log_lines():
    """A function that gives Youju's log so far, parsed."""
    from youju import logs

    handler, level = logging.StreamHandler(io.StringIO()), logs.logger.level
    handler.setFormatter(logs.JsonFormatter())
    logs.logger.addHandler(handler)
    logs.logger.setLevel(logging.DEBUG)
    yield lambda: [json.loads(line) for line in handler.stream.getvalue().splitlines()]
    logs.logger.removeHandler(handler)
    logs.logger.setLevel(level)
