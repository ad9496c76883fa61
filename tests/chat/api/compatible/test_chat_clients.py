"""What chat front ends send to the OpenAI route besides questions."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.service import sse_events
from tests.support.shop import WARRANTY, stock
from youju.web.pictures import PicturesMiddleware

ROUTE = "/v1/chat/completions"
TASK = f"### Task:\nGive this chat a title, as JSON.\n### Chat History:\n<chat_history>\nUSER: {WARRANTY}\n"


def complete(client, *contents, **fields):
    messages = [{"role": "assistant" if i % 2 else "user", "content": content} for i, content in enumerate(contents)]
    return client.post(ROUTE, json={"model": "youju", "messages": messages, **fields})


def picture(payload):
    return {"type": "image_url", "text": None, "image_url": {"url": f"data:image/png;base64,{payload}"}}


def test_earlier_pictures_do_not_end_a_conversation(client):
    shown = [picture("A+/9" * 2**20), {"type": "text", "text": "What is this?"}]
    assert complete(stock(client), shown, "No idea.", shown, "No idea.", WARRANTY).json()["status"] == "answered"
    assert complete(client, "text " * 2**18, "No idea.", WARRANTY).status_code == 413


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 20_000), st.sampled_from([("/", "/"), ("/", "\\/"), ("+", "\\u002B")]))
def test_pictures_are_cut_wherever_the_chunks_end_and_text_is_kept(size, escape):
    text = "What is data:text/plain;base64,SGk= in 中文?"
    body = json.dumps([picture("A+/9" * 2000), text, picture("A+/9" * 300)]).replace(*escape).encode()
    chunks = [body[start : start + size] for start in range(0, len(body), size)]

    async def receive():
        return {"type": "http.request", "body": chunks.pop(0), "more_body": bool(chunks)}

    async def app(scope, receive, send):
        assert json.loads((await receive())["body"]) == [picture("A+/9" * 256), text, picture("A+/9" * 256)]

    asyncio.run(PicturesMiddleware(app)({"type": "http", "path": ROUTE, "headers": []}, receive, None))
    assert not chunks


@pytest.mark.parametrize("history", ["", "word " * 9000])
def test_a_front_ends_task_goes_to_the_llm_without_a_search(llm_client, model_server, history):
    model_server.chat.script('{"title": "Kettle warranty"}')
    reply = complete(stock(llm_client), TASK + history).json()
    assert (reply["choices"][0]["message"]["content"], reply["status"]) == (
        '{"title": "Kettle warranty"}',
        "ungrounded",
    )
    assert llm_client.get("/api/insights").json()["questions"] == 0
    (request,) = model_server.chat.requests
    assert request.texts[-1].startswith(TASK.strip())


def test_without_an_llm_a_task_gets_an_empty_object(client):
    assert complete(stock(client), TASK).json()["choices"][0]["message"]["content"] == "{}"
    chunks = sse_events(complete(client, TASK, stream=True).text.removesuffix("data: [DONE]\n\n"))
    assert "".join(chunk["choices"][0]["delta"].get("content", "") for _, chunk in chunks) == "{}"
