"""Against a model server that others wrote. A tiny model answers badly; the protocol and the checks must hold anyway.

    transformers serve HuggingFaceTB/SmolLM2-135M-Instruct --port 8080 --dtype float32
    REAL_LLM_BASE_URL=http://127.0.0.1:8080/v1 pytest -m model_server

REAL_LLM_MODEL names another model. With -s, the answers are printed.
"""

import os
import re

import pytest
from llama_index.core.llms import ChatMessage

from tests.support.service import client_for, sse_events
from tests.support.shop import KETTLE, LAMP, RETURNS, WARRANTY, ask, stock

pytestmark = [pytest.mark.model_server, pytest.mark.timeout(900)]


@pytest.fixture
def runtime(make_runtime):
    return make_runtime(
        llm_base_url=os.environ["REAL_LLM_BASE_URL"],
        llm_model=os.environ.get("REAL_LLM_MODEL", "HuggingFaceTB/SmolLM2-135M-Instruct"),
        llm_max_tokens=48,
        request_timeout=280,
    )


def assert_checked(body):
    print(f"\n{body['status']}: {body['answer']!r}")
    cited = {int(number) for number in re.findall(r"\[(\d+)\]", body["answer"])}
    assert cited == {reference["index"] for reference in body["references"]} == set(range(1, len(cited) + 1))
    assert bool(cited) == (body["status"] == "answered")
    for reference in body["references"]:
        assert any(reference["snippet"] in source["text"] for source in (KETTLE, LAMP, RETURNS))
    usage = body["token_usage"]
    assert usage["prompt_tokens"] > 0 and usage["completion_tokens"] > 0 and not usage["estimated"]


def test_buffered_and_streamed_replies_report_the_same_prompt(runtime):
    llm, question = runtime.llm(runtime.settings.llm_model), [ChatMessage("Name three colours.")]
    whole, stream = llm.chat(question), list(llm.stream_chat(question))
    assert whole.message.content and len(stream) > 2
    assert "".join(part.delta for part in stream) == stream[-1].message.content
    buffered, streamed = (response.additional_kwargs["usage"] for response in (whole, stream[-1]))
    assert buffered.prompt_tokens == streamed.prompt_tokens and not (buffered.estimated or streamed.estimated)


def test_an_answer_and_its_follow_up_are_checked_and_counted(runtime):
    client = stock(client_for(runtime))
    first = ask(client).json()
    second = ask(client, "And how many watts does the desk lamp's bulb use?", session_id=first["session_id"]).json()
    for body in (first, second):
        assert_checked(body)
    recorded = sum(row["total_tokens"] for row in client.get("/api/usage").json()["usage"])
    assert recorded == first["token_usage"]["total_tokens"] + second["token_usage"]["total_tokens"]


@pytest.mark.parametrize("question", [WARRANTY, "签收后几天内可以无理由退货？"])
def test_a_streamed_answer_is_checked(runtime, question):
    reply = stock(client_for(runtime)).post("/api/chat/stream", json={"message": question, "language": "auto"})
    *events, (last, body) = sse_events(reply.text)
    print(f"\nstreamed: {''.join(data['text'] for name, data in events if name == 'delta')!r}")
    assert last == "done", body
    assert_checked(body)
