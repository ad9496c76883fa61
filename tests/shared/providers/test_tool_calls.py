import asyncio
import io
import json

import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.base.llms.types import ToolCallBlock
from llama_index.core.llms import ChatMessage, ImageBlock, TextBlock
from llama_index.core.tools import FunctionTool
from PIL import Image

from tests.support.models.server import Reply
from youju.errors import ProviderUnavailableError
from youju.providers import load_llm
from youju.usage import Usage

pytestmark = pytest.mark.usefixtures("short_pauses")
both_vendors = pytest.mark.parametrize("llm", ["openai", "bedrock"], indirect=True)


def search(query: str) -> str:
    """Search the documents."""
    return f"Found {query}"


TOOLS = [FunctionTool.from_defaults(search)]
QUESTION = [ChatMessage("保修多久？")]
TWO_CALLS = [("search", {"query": "保修"}), ("search", {"query": "lamp"})]


@pytest.fixture
def llm(request, hosted_settings):
    settings = hosted_settings("llm", bedrock=getattr(request, "param", None) == "bedrock")
    return load_llm(settings, settings.models[0])


def last(llm, messages=QUESTION, **options):
    return list(llm.stream_chat(messages, tools=TOOLS, **options))[-1]


def blocks(response):
    return [block for block in response.message.blocks if isinstance(block, ToolCallBlock)]


def calls(response):
    return [(block.tool_name, block.tool_kwargs) for block in blocks(response)]


def answered(response, *extra):
    ids = ({"tool_call_id": block.tool_call_id} for block in blocks(response))
    results = (ChatMessage(role="tool", blocks=[TextBlock(text="Found"), *extra], additional_kwargs=i) for i in ids)
    return [*QUESTION, response.message, *results]


def picture():
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "JPEG")
    return ImageBlock(image=file.getvalue())


def rejection(message, status=400):
    return Reply(status=status, body={"error": {"message": message}})


def stream_of(*pieces):
    chunks = [{"delta": {"tool_calls": [piece]}} for piece in pieces] + [{"delta": {}, "finish_reason": "stop"}]
    return Reply(body="".join(f"data: {json.dumps({'choices': [chunk]})}\n\n" for chunk in chunks).encode())


def piece(arguments, name=None, **fields):
    return {**fields, "function": {"name": name, "arguments": arguments}}


@both_vendors
def test_calls_arrive_whole_and_go_back_with_their_reasoning_and_results(llm, model_server):
    model_server.chat.script(*[Reply(calls=TWO_CALLS, reasoning="Hmm.")] * 2)
    response = last(llm)
    assert calls(llm.chat(QUESTION, tools=TOOLS)) == calls(response) == TWO_CALLS
    last(llm, [*answered(response), ChatMessage("Go on.")])
    request = model_server.chat.requests[-1]
    assert (request.tools, request.results) == (["search"], ["Found", "Found"])
    _, said, *rest = request.body["messages"]
    if "toolConfig" in request.body:
        assert said["content"][0] == {"reasoningContent": {"reasoningText": {"text": "Hmm.", "signature": "signed"}}}
        assert [[next(iter(block)) for block in m["content"]] for m in rest] == [["toolResult", "toolResult", "text"]]
    else:
        assert said["reasoning_content"] == "Hmm."
        assert [call["id"] for call in said["tool_calls"]] == [message["tool_call_id"] for message in rest[:2]]


@both_vendors
@pytest.mark.parametrize("arguments", ['{"query": "cut', "[1]"])
def test_broken_arguments_stay_a_string_and_do_not_go_back(llm, model_server, arguments):
    model_server.chat.script(Reply(calls=[("search", arguments)]))
    response = last(llm)
    assert calls(response) == [("search", arguments)]
    last(llm, answered(response))
    assert json.dumps(arguments) not in json.dumps(model_server.chat.requests[-1].body)


A, B = '{"query": "保修"}', '{"query": "lamp"}'
DIALECTS = {
    "no index": [piece(A[:4], "search", id="a"), piece(A[4:]), piece(B[:4], "search", id="b"), piece(B[4:])],
    "index 0": [piece("", "search", id="a", index=0), piece(A, index=0), piece(B, "search", id="b", index=0)],
    "no ids": [piece(A, "search", index=0), piece(B, "search", index=0)],
    "one id": [piece(A, "search", id="a", index=0), piece(B, "search", id="a", index=1)],
    "objects": [piece(json.loads(A), "search", id="a"), piece(json.loads(B), "search", id="b")],
    "interleaved": [piece("", "search", index=0), piece(B, "search", index=1), piece(A, index=0, id="")],
    "repeated names": [piece(part, "search", id=i) for i, part in (("a", A[:4]), ("a", A[4:]), ("b", B))],
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_streamed_calls_are_read_in_any_dialect(llm, model_server, dialect):
    model_server.chat.script(stream_of(*DIALECTS[dialect]))
    response = last(llm)
    assert calls(response) == TWO_CALLS
    assert len({block.tool_call_id for block in blocks(response)} - {"", None}) == 2


def test_a_thought_signature_returns_with_its_call(llm, model_server):
    signed = {"google": {"thought_signature": "abc"}}
    model_server.chat.script(stream_of(piece(A, "search", extra_content=signed), piece(B, "search")))
    last(llm, answered(last(llm)))
    said = model_server.chat.requests[-1].body["messages"][1]
    assert said.keys() == {"role", "content", "tool_calls"}
    assert [call.get("extra_content") for call in said["tool_calls"]] == [signed, None]


@both_vendors
def test_the_model_can_be_made_to_answer(llm, model_server):
    model_server.chat.script(Reply(calls=TWO_CALLS), "两年")
    assert last(llm, answered(last(llm)), tool_choice="none").message.content == "两年"
    request = model_server.chat.requests[-1]
    assert not request.tools and "toolUse" not in json.dumps(request.body) and "Found" in request.texts[-1]


def test_a_server_that_ignores_the_choice_is_asked_without_tools(llm, model_server):
    model_server.chat.script(Reply(calls=TWO_CALLS, usage=(10, 1)), Reply("两年", usage=(5, 2)))
    response = last(llm, tool_choice="none")
    assert (response.message.content, calls(response)) == ("两年", [])
    assert response.additional_kwargs["usage"] == Usage(15, 3)


@both_vendors
@pytest.mark.parametrize(
    ("refusal", "remembered"),
    [
        (rejection("gemma:2b does not support tools"), True),
        (rejection("tools param requires --jinja flag", 500), True),
        (rejection("No endpoints found that support tool use", 404), True),
        (rejection("The prompt is too long"), False),
    ],
)
def test_a_server_that_refuses_tools_still_answers(llm, model_server, refusal, remembered):
    model_server.chat.always(lambda request: refusal if request.tools else "两年")
    assert last(llm).message.content == last(llm).message.content == "两年"
    assert len(model_server.chat.requests) == (3 if remembered else 4)


def test_a_request_that_fails_either_way_keeps_its_tools(llm, model_server):
    model_server.chat.always(rejection("This function of your plan has lapsed"))
    with pytest.raises(ProviderUnavailableError, match="lapsed"):
        last(llm)
    assert not llm.refuses_tools


@both_vendors
def test_a_tools_picture_is_shown_and_left_out_if_refused(llm, model_server):
    model_server.chat.script(Reply(calls=TWO_CALLS), rejection("image input is not supported", 500), "两年")
    assert last(llm, answered(last(llm), picture())).message.content == "两年"
    _, shown, plain = model_server.chat.requests
    assert (json.dumps(shown.body).count("/9j/"), json.dumps(plain.body).count("/9j/")) == (2, 0)
    assert shown.body["messages"][-1]["role"] == "user" and plain.tools and "cannot see" in plain.results[0]
    model_server.chat.script(Reply(calls=TWO_CALLS))
    last(llm, answered(last(llm), picture()))
    assert llm.refuses_pictures and "/9j/" not in json.dumps(model_server.chat.requests[-1].body)


def test_a_users_picture_is_never_left_out(llm, model_server):
    model_server.chat.script(rejection("image input is not supported"))
    with pytest.raises(ProviderUnavailableError, match="image input"):
        llm.chat([ChatMessage(blocks=[picture(), TextBlock(text="Read it.")])])


@both_vendors
@pytest.mark.parametrize("streaming", [True, False])
def test_it_drives_a_stock_agent(llm, model_server, streaming):
    async def run():
        return await FunctionAgent(tools=TOOLS, llm=llm, streaming=streaming).run("保修多久？")

    model_server.chat.script(Reply(calls=TWO_CALLS), "两年")
    assert str(asyncio.run(run())) == "两年"
    assert sorted(model_server.chat.requests[-1].results) == ["Found lamp", "Found 保修"]
