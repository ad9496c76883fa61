import asyncio
import importlib
import json
import os
import subprocess
import sys

import pytest

from tests.support.deployment import gateway_event
from tests.support.service import bearer, eventually
from tests.support.shop import KETTLE, RETURNS, WARRANTY
from youju.db.keys import Keys


@pytest.fixture
def environment(database_url, model_server):
    return {
        **model_server.env_for("embedding"),
        "YOUJU_RERANK_PROVIDER": "none",
        "YOUJU_DATABASE_URL": database_url,
        "AWS_LAMBDA_FUNCTION_NAME": "youju",
    }


def test_both_handlers_serve_invocations_in_a_row_and_keep_no_connection(environment, database, monkeypatch, log_lines):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("youju.logs.configure", lambda level: None)
    ingest, chat = (
        importlib.reload(importlib.import_module(f"youju_{name}.handler")).handler for name in ("ingest", "chat")
    )
    admin = bearer(Keys(database).create("ops", "admin")[0])

    def post(handler, path, body, headers=admin):
        reply = handler(gateway_event("POST", path, json=body, headers=headers), None)
        asyncio.run(asyncio.sleep(0))  # Unsets the thread's event loop, as any library might.
        return reply["statusCode"], json.loads(reply["body"])

    for name, document in (("manuals", KETTLE), ("政策", RETURNS)):
        status, body = post(ingest, f"/api/knowledge/{name}/documents", {"documents": [document]})
        assert (status, body["sources"][0]["status"]) == (200, "added")
    for question, base in ((WARRANTY, "manuals"), ("退货的运费由谁承担？", "政策")):
        status, body = post(chat, "/api/chat", {"message": question})
        assert (status, body["references"][0]["knowledge"]) == (200, base)
    assert post(chat, "/api/chat", {"message": WARRANTY}, headers={})[0] == 401
    assert len(log_lines()) >= 5

    others = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    with database.connection() as connection:
        eventually(lambda: connection.execute(f"{others} AND backend_type = 'client backend'").rowcount == 0)


def test_routes_that_do_not_retrieve_load_no_llama_index(environment, database):
    admin = bearer(Keys(database).create("ops", "admin")[0])
    calls = [("chat", "/api/health"), ("chat", "/api/sessions"), ("chat", "/"), ("ingest", "/api/knowledge")]
    script = """if True:
        import importlib, json, sys
        for name, event in json.load(sys.stdin):
            assert importlib.import_module(f"youju_{name}.handler").handler(event, None)["statusCode"] == 200
        print([name for name in ("llama_index.core", "onnxruntime", "alembic", "authlib") if name in sys.modules])
    """
    events = json.dumps([(name, gateway_event("GET", path, headers=admin)) for name, path in calls])
    run = subprocess.run(
        [sys.executable, "-c", script], input=events, env=os.environ | environment, capture_output=True, text=True
    )
    assert run.stdout == "[]\n", run.stderr
