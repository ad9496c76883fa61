import errno
import os
import tempfile
import threading

import pytest

from tests.support.models import Reply, StandInEmbedder
from tests.support.models.server import API_KEY
from tests.support.service import client_for, sse_events
from tests.support.shop import KETTLE, WARRANTY, ask, failure, stock, stored
from youju.db.connection import Database

pytestmark = pytest.mark.slow

FAULTS = {
    "429": Reply(status=429),
    "500": Reply(status=500),
    "echoed key": Reply(status=401, body={"error": {"message": f"Incorrect API key provided: {API_KEY}"}}),
    "nonsense": Reply(body=b"<html>"),
    "hang": Reply(hang=True),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failing_llm_is_a_503_with_the_question_and_the_error_stored(
    make_runtime, model_server, short_pauses, log_lines, fault
):
    client = stock(client_for(make_runtime(**model_server.settings)))
    impatient = client_for(make_runtime(**model_server.settings, request_timeout=3))
    model_server.chat.always(FAULTS[fault])
    reply = ask(impatient if fault == "hang" else client)
    assert failure(reply) == (503, "provider_unavailable")
    assert int(reply.headers["Retry-After"]) > 0
    assert len(model_server.chat.requests) <= 6

    session = reply.json()["error"]["session_id"]
    question, answer = stored(client, session)
    assert (question["content"], answer["status"], answer["error"]["code"]) == (
        WARRANTY,
        "failed",
        "provider_unavailable",
    )
    assert API_KEY not in f"{reply.text} {answer} {log_lines()}"

    model_server.chat.always(Reply())
    assert ask(client, session_id=session).json()["status"] == "answered"


def test_an_embedders_outage_is_never_a_refusal(make_runtime, model_server, short_pauses):
    client = stock(client_for(make_runtime(**model_server.settings_for("embedding"))))
    model_server.embeddings.always(Reply(status=503))
    assert failure(ask(client)) == (503, "provider_unavailable")


def test_a_question_is_answered_without_a_reranker_that_is_down(make_runtime, model_server, short_pauses):
    client = stock(client_for(make_runtime(**model_server.settings_for("rerank"))))
    model_server.rerank.always(Reply(status=503))
    assert "two years" in ask(client).json()["answer"]
    assert model_server.rerank.requests


def test_another_embedding_model_is_refused_for_reading_and_writing(client, make_runtime):
    stock(client)
    changed = client_for(make_runtime(embedder=StandInEmbedder(model_name="another")))
    write = changed.post("/api/knowledge/manuals/documents", json={"documents": [{**KETTLE, "id": "new"}]})
    assert failure(ask(changed)) == failure(write) == (409, "embedding_mismatch")
    assert "reindex" in write.json()["error"]["message"]


def test_a_database_outage_is_a_503_and_passes_by_itself(make_runtime, postgres, database_url):
    runtime, impatient = make_runtime(), make_runtime(request_timeout=0.5)
    runtime.database = impatient.database = Database(lambda: database_url)
    patient, client = stock(client_for(runtime)), client_for(impatient)
    postgres.cluster.stop()
    try:
        assert failure(reply := ask(client)) == (503, "database_unavailable")
        assert int(reply.headers["Retry-After"]) > 0
        assert client.get("/api/health").status_code == 200
        shop = {"Origin": "https://shop.example"}
        for reply, status in ((client.options("/api/chat", headers=shop), 200), (ask(client, headers=shop), 503)):
            assert (reply.status_code, reply.headers["Access-Control-Allow-Origin"]) == (status, shop["Origin"])
        (_, text), (name, error) = sse_events(client.get("/api/v1/ai/generate_stream?message=hi").text)
        assert (name, error["code"]) == ("error", "5000")
        assert "database" in text["result"]["output"]["text"]
    finally:
        postgres.locate()
    assert ask(patient).json()["status"] == "answered"
    runtime.database.release()


def test_a_request_waits_for_a_database_that_takes_15_seconds_to_wake(make_runtime, postgres, database_url):
    runtime = make_runtime()
    runtime.database = Database(lambda: database_url)
    client = stock(client_for(runtime))
    postgres.cluster.stop()
    (waking := threading.Timer(15, postgres.locate)).start()
    try:
        assert ask(client).json()["status"] == "answered"
    finally:
        waking.join()
        runtime.database.release()


def test_an_upload_that_cannot_be_spooled_is_the_servers_fault(client, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", full)
    reply = client.post("/api/knowledge/manuals/files", files={"file": ("big.txt", b"word " * 2**19)})
    assert failure(reply) == (507, "storage_failed")
    assert os.strerror(errno.ENOSPC) in reply.json()["error"]["message"]


def test_a_bug_is_a_500_that_shows_nothing_of_itself(client, monkeypatch, log_lines):
    monkeypatch.setattr("youju_chat.pipeline.rank", lambda *_: {}["inner detail"])
    reply = ask(client)
    assert failure(reply) == (500, "internal_error")
    assert "inner detail" not in reply.text
    assert any("inner detail" in line.get("exception", "") for line in log_lines())
    session = client.get("/api/sessions").json()["sessions"][0]["id"]
    assert stored(client, session)[1]["error"]["code"] == "internal_error"


@pytest.mark.parametrize("log_text", [False, True])
def test_the_log_has_the_request_id_and_timings_and_text_only_on_request(
    make_runtime, model_server, log_lines, log_text
):
    reply = ask(stock(client_for(make_runtime(**model_server.settings, log_text=log_text))))
    line = log_lines()[-1]
    assert (line["request_id"], line["route"], line["status"]) == (reply.headers["X-Request-Id"], "/api/chat", 200)
    assert line["stages_ms"].keys() >= {"session", "llm"}
    assert ("kettle" in str(log_lines())) == log_text
