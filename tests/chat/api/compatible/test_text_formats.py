"""The OpenAI and Spring formats, whose front ends show only text, still say what is wrong with an answer."""

import pytest

from tests.support.models import Reply
from tests.support.service import client_for, sse_events
from tests.support.shop import WARRANTY, stock

SOURCES = "\n\n**Sources**\n\n- [1] X200 kettle manual"


def complete(client, *before, **fields):
    messages = [*before, {"role": "user", "content": WARRANTY}]
    return client.post("/v1/chat/completions", json={"model": "youju", "messages": messages, **fields})


def buffered(client):
    (choice,) = complete(client).json()["choices"]
    return choice["message"]["content"], choice["finish_reason"]


def streamed(client):
    events = sse_events(complete(client, stream=True).text.removesuffix("data: [DONE]\n\n"))
    choices = [chunk["choices"][0] for _, chunk in events]
    return "".join(choice["delta"].get("content", "") for choice in choices), choices[-1]["finish_reason"]


def spring(client):
    reply = client.get("/api/v1/ai/generate_stream_rag", params={"message": WARRANTY, "ragTags": "manuals"})
    events = [data for _, data in sse_events(reply.text)]
    assert events[-1]["result"]["metadata"]["finishReason"] == "STOP"
    return "".join(event["result"]["output"]["text"] for event in events), events[-1]["finish_reason"]


every_format = pytest.mark.parametrize("ask", [buffered, streamed, spring])


@every_format
def test_a_cut_answer_says_so(llm_client, model_server, ask):
    stock(llm_client)
    for reason in ("length", "content_filter"):
        model_server.chat.script(Reply("The warranty is two years [1], and", finish=reason))
        text, finish_reason = ask(llm_client)
        assert finish_reason == reason
        assert "incomplete" in text.partition("**Please note**")[2] and text.endswith(SOURCES)


@every_format
def test_a_figure_that_the_source_lacks_is_pointed_out_as_text(llm_client, model_server, ask):
    model_server.chat.script("It has a warranty [1]. The warranty is 5 years <b> [1].")
    text, finish_reason = ask(stock(llm_client))
    note = text.partition("**Please note**")[2]
    assert "not found in the source" in note.lower() and r"The warranty is 5 years \<b\>" in note
    assert finish_reason == "stop"


def test_the_notes_do_not_come_back_as_history(llm_client, model_server):
    model_server.chat.script(Reply("The warranty is two years [1].", finish="length"))
    text, _ = buffered(stock(llm_client))
    complete(llm_client, {"role": "user", "content": WARRANTY}, {"role": "assistant", "content": text})
    assert "The warranty is two years." in model_server.chat.requests[-1].texts


def test_a_throttled_reranker_is_asked_once_and_fails_no_question(make_runtime, model_server):
    client = stock(client_for(make_runtime(**model_server.settings_for("llm", "rerank"))))
    model_server.rerank.always(Reply(status=429))
    assert [complete(client).json()["status"] for _ in range(2)] == ["answered"] * 2
    explanation = client.post("/api/search", json={"query": WARRANTY, "explain": True}).json()["explain"]
    assert "HTTP 429" in explanation["notes"][0] and len(model_server.rerank.requests) == 1
