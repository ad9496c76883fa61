import pytest

from tests.support.models.server import Reply
from tests.support.service import client_for

pytestmark = pytest.mark.usefixtures("short_pauses")


def test_anyone_may_ask_and_the_models_are_not_tried_each_time(make_runtime, model_server):
    client = client_for(make_runtime(**model_server.settings), open_locally=False)
    model_server.chat.always(Reply("", reasoning="Hmm.", finish="length"))
    replies = [client.get("/api/ready") for _ in range(3)]
    assert replies[-1].json() == {"ready": True, "database": "ok", "embedder": "ok", "reranker": "none", "llm": "ok"}
    assert (replies[-1].status_code, len(model_server.chat.requests)) == (200, 1)


@pytest.mark.parametrize(
    ("endpoint", "part", "status"), [("chat", "llm", 503), ("embeddings", "embedder", 503), ("rerank", "reranker", 200)]
)
def test_a_model_that_fails_is_named_without_its_cause(make_runtime, model_server, endpoint, part, status):
    client = client_for(make_runtime(**model_server.settings_for("llm", "embedding", "rerank")))
    getattr(model_server, endpoint).always(Reply(status=401))
    reply = client.get("/api/ready")
    assert (reply.status_code, reply.json()[part]) == (status, "failed") and "401" not in reply.text
    assert client.get("/api/health").status_code == 200


def test_a_database_with_another_schema_is_not_ready(client, database):
    assert client.get("/api/ready").json()["llm"] == "none"
    with database.connection() as connection:
        connection.execute("UPDATE youju_version SET version_num = '9999'")
    reply = client.get("/api/ready")
    assert (reply.status_code, reply.json()["database"]) == (503, "failed")
