import json
import threading

import httpx
import pytest

from tests.support.models import Reply
from tests.support.service import eventually, sse_events
from tests.support.shop import WARRANTY, failure, stock, stored
from youju_chat.api import sse

RAG = "/api/v1/ai/generate_stream_rag"
SOURCES = "\n\n**Sources**\n\n- [1] X200 kettle manual"


@pytest.fixture
def live(serve, make_runtime, model_server):
    with httpx.Client(base_url=serve(make_runtime(**model_server.settings)), timeout=60) as client:
        yield stock(client)


def stream(client, **fields):
    return sse_events(client.post("/api/chat/stream", json={"message": WARRANTY, **fields}).text)


def spring_text(events):
    outputs = [data["result"]["output"] for name, data in events if name is None]
    assert all(output["text"] == output["content"] for output in outputs)
    return "".join(output["text"] for output in outputs)


def test_deltas_add_up_across_split_markers_and_tags(llm_client, model_server):
    model_server.chat.script(
        Reply(["<thi", "nk>hm [2]</th", "ink>Two years ", "【", "1", "】 in all [9", "]."], usage=(50, 5))
    )
    events = stream(stock(llm_client), render=True)
    (first, meta), *deltas, (last, done) = events
    assert (first, {name for name, _ in deltas}, last) == ("meta", {"delta"}, "done")
    assert "".join(delta["text"] for _, delta in deltas) == done["answer"] == "Two years [1] in all."
    assert deltas[0][1]["html"] == "<p>Two years</p>\n"
    assert meta["session_id"] == done["session_id"]
    assert stored(llm_client, done["session_id"])[1]["token_usage"]["total_tokens"] == 55


def test_a_bad_request_gets_its_status_and_no_stream(client):
    assert failure(client.post("/api/chat/stream", json={"message": "x", "knowledge": ["no"]})) == (
        404,
        "knowledge_not_found",
    )
    assert failure(client.get(RAG, params={"message": " "})) == (422, "invalid_request")
    tags = ",".join(map(str, range(11)))
    assert failure(client.get(RAG, params={"message": "x", "ragTags": tags})) == (422, "too_many_knowledge_bases")


def test_tokens_leave_as_they_are_made_and_heartbeats_fill_the_silence(live, model_server, monkeypatch):
    monkeypatch.setattr(sse, "HEARTBEAT_SECONDS", 0.05)
    model_server.chat.script(Reply(["Two years", " [1]."], gate=(gate := threading.Event())))
    with live.stream("POST", "/api/chat/stream", json={"message": WARRANTY}) as reply:
        lines = reply.iter_lines()
        assert any("Two years" in line for line in lines)
        assert any(line.startswith(":") for line in lines)
        gate.set()
        assert "event: done" in list(lines)


def test_a_client_that_leaves_stops_the_model_and_the_partial_answer_is_kept(live, model_server):
    model_server.chat.script(Reply(["Two years [1] and then"], then="hang"))
    with live.stream("POST", "/api/chat/stream", json={"message": WARRANTY}) as reply:
        data = (json.loads(line[6:]) for line in reply.iter_lines() if line.startswith("data: "))
        session_id = next(data)["session_id"]
        next(data)
    assert model_server.hung_up.wait(30)
    (answer,) = eventually(lambda: stored(live, session_id)[1:])
    assert (answer["status"], answer["content"]) == ("cancelled", "Two years [1] and then")
    assert answer["references"][0]["source_id"] == "kettle"
    assert answer["token_usage"]["estimated"]


@pytest.mark.parametrize("ending", ["error", "drop"])
def test_a_failure_mid_stream_is_an_event_and_is_stored(llm_client, model_server, ending):
    model_server.chat.script(Reply(["Two years"], then=ending))
    (_, meta), (_, delta), (name, last) = stream(stock(llm_client))
    assert (name, last["error"]["code"]) == ("error", "provider_unavailable")
    answer = stored(llm_client, meta["session_id"])[1]
    assert (answer["status"], answer["content"], answer["error"]["code"]) == (
        "failed",
        delta["text"],
        "provider_unavailable",
    )


@pytest.mark.parametrize("tags", ["ragTags=manuals&ragTags=政策", "ragTags=政策,manuals", "ragTag=manuals"])
def test_the_spring_stream(llm_client, model_server, tags):
    model_server.chat.script(["Two years {a}{b} ", "[1]."])
    reply = stock(llm_client).get(f"{RAG}?message={WARRANTY}&{tags}")
    events = sse_events(reply.text)
    assert spring_text(events) == f"Two years {{a}}{{b}} [1].{SOURCES}"
    assert "}{" not in reply.text
    assert "[DONE]" not in reply.text
    *earlier, (_, last) = events
    assert (
        last["result"]["metadata"]["finishReason"] == last["result"]["output"]["properties"]["finishReason"] == "STOP"
    )
    assert [reference["source_id"] for reference in last["references"]] == ["kettle"]
    assert not any(data["result"]["metadata"]["finishReason"] for _, data in earlier)


def test_the_spring_stream_appends_a_withdrawal(llm_client, model_server):
    model_server.chat.script("It is 50 days [1].")
    events = sse_events(stock(llm_client).get(RAG, params={"message": WARRANTY, "ragTags": "manuals"}).text)
    assert spring_text(events).startswith("It is 50 days [1].\n\nSorry")


@pytest.mark.parametrize("path", [f"{RAG}?ragTags=&message=hi", "/api/v1/ai/generate_stream?model=&message=hi"])
def test_spring_streams_without_tags_are_plain_chat(client, llm_client, model_server, path):
    model_server.chat.script("Hello")
    assert spring_text(sse_events(llm_client.get(path).text)) == "Hello"

    events = sse_events(client.get(path).text)
    assert "needs an LLM" in spring_text(events)
    assert (events[-1][0], events[-1][1]["code"]) == ("error", "5000")


def test_springs_upload_and_lists(llm_client, model_server):
    def upload(*files):
        return llm_client.post(
            "/api/v1/rag/file/upload", data={"ragTag": "产品文档"}, files=[("file", f) for f in files]
        ).json()

    assert upload(("a.md", "# 甲\n\n正文。".encode()), ("b.txt", b"Text."))["code"] == "0000"
    refused = upload(("empty.txt", b""))
    assert refused["code"] == "4000"
    assert "empty.txt" in refused["info"]
    assert llm_client.get("/api/v1/rag/query_rag_tag_list").json()["data"] == ["产品文档"]
    active = llm_client.get("/api/v1/llm/configs/active").json()["data"]
    assert active == {
        "id": "default",
        "name": "Youju",
        "providerType": "OPENAI",
        "models": ["test-model"],
        "defaultModel": "test-model",
    }
    assert llm_client.get("/api/v1/llm/configs").json()["data"] == [active]
    codes = [llm_client.post(f"/api/v1/llm/configs/{name}/activate").json()["code"] for name in (active["id"], "7")]
    assert codes == ["0000", "4000"]
