import io
import logging
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest
from llama_index.core.llms import ChatMessage, ImageBlock, TextBlock
from PIL import Image

from tests.support.models.server import API_KEY, Reply
from youju.deadline import Deadline
from youju.errors import CancelledError, ProviderUnavailableError, SetupError
from youju.providers import load_llm
from youju.settings import Settings
from youju.usage import Usage

pytestmark = pytest.mark.usefixtures("short_pauses")

QUESTION = [ChatMessage("Be brief.", role="system"), ChatMessage("保修多久？")]
both_vendors = pytest.mark.parametrize("llm", ["openai", "bedrock"], indirect=True)


@pytest.fixture
def llm(request, hosted_settings):
    settings = hosted_settings("llm", bedrock=getattr(request, "param", None) == "bedrock")
    return load_llm(settings, settings.models[0])


def collect(llm, messages=QUESTION):
    *responses, last = llm.stream_chat(messages)
    return [response.delta for response in responses], last.additional_kwargs["usage"]


def rejection(message):
    return Reply(status=400, body={"error": {"message": message}})


@both_vendors
def test_a_stream_has_the_text_and_the_usage_but_no_reasoning(llm, model_server):
    model_server.chat.script(Reply(["两年", "\u2028 [1]"], reasoning="Hmm.", usage=(30, 4)))
    assert collect(llm) == (["两年", "\u2028 [1]"], Usage(30, 4))
    assert model_server.chat.requests[0].texts == ["Be brief.", "保修多久？"]


@both_vendors
def test_a_buffered_reply_has_the_text_and_the_usage(llm, model_server):
    model_server.chat.script(Reply("两年", reasoning="Hmm.", usage=(30, 4)))
    response = llm.chat(QUESTION)
    assert (response.message.content, response.additional_kwargs["usage"]) == ("两年", Usage(30, 4))


@pytest.mark.parametrize(
    ("llm", "code", "reason"),
    [
        ("openai", None, "stop"),
        ("openai", "eos", "stop"),
        ("openai", "length", "length"),
        ("openai", "content_filter", "content_filter"),
        ("openai", "content_filter: RECITATION", "content_filter"),
        ("openai", "SAFETY", "content_filter"),
        ("bedrock", None, "stop"),
        ("bedrock", "max_tokens", "length"),
        ("bedrock", "model_context_window_exceeded", "length"),
        ("bedrock", "guardrail_intervened", "content_filter"),
    ],
    indirect=["llm"],
)
def test_the_last_response_says_why_the_model_stopped(llm, model_server, code, reason):
    model_server.chat.always(Reply("两", finish=code))
    *_, last = llm.stream_chat(QUESTION)
    assert last.additional_kwargs["finish_reason"] == llm.chat(QUESTION).additional_kwargs["finish_reason"] == reason


def test_thinking_that_only_the_total_counts_is_paid_for(llm, model_server):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 1110}
    model_server.chat.script(Reply(body={"choices": [{"message": {"content": "两年"}}], "usage": usage}))
    assert collect(llm)[1] == Usage(100, 1010)


@pytest.mark.parametrize(
    "reply", [Reply([], finish="content_filter"), Reply(status=400, body={"error": {"code": "content_filter"}})]
)
def test_a_reply_that_a_filter_withholds_is_no_outage(llm, model_server, reply):
    model_server.chat.script(reply)
    (last,) = llm.stream_chat(QUESTION)
    assert (last.delta, last.additional_kwargs["finish_reason"]) == ("", "content_filter")


@both_vendors
def test_a_picture_goes_before_its_text(llm, model_server):
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "JPEG")
    llm.chat([ChatMessage(blocks=[ImageBlock(image=file.getvalue()), TextBlock(text="Read it.")])])
    picture, text = model_server.chat.requests[0].body["messages"][0]["content"]
    encoded = b64encode(file.getvalue()).decode()
    assert text["text"] == "Read it."
    assert picture in (
        {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{encoded}"}},
        {"image": {"format": "jpeg", "source": {"bytes": encoded}}},
    )


def test_it_completes_prompts_as_any_llama_index_llm_does(llm, model_server):
    model_server.chat.always(["a", "b"])
    assert llm.complete("Hi").text == "".join(part.delta for part in llm.stream_complete("Hi")) == "ab"


@both_vendors
@pytest.mark.parametrize("usage", [False, (0, 0)])
def test_unreported_usage_is_estimated(llm, model_server, usage):
    model_server.chat.script(Reply("两年", usage=usage))
    assert collect(llm)[1] == Usage(8, 2, estimated=True)


@both_vendors
def test_roles_alternate_and_start_with_the_user(llm, model_server):
    said = [("assistant", "Hello"), ("user", "a"), ("assistant", " "), ("user", "b"), ("assistant", "c"), ("user", "d")]
    collect(llm, [ChatMessage(text, role=role) for role, text in said])
    assert model_server.chat.requests[0].texts == ["a\n\nb", "c", "d"]


@both_vendors
def test_text_is_passed_on_before_the_model_has_finished(llm, model_server):
    model_server.chat.script(Reply(["first", "second"], gate=(gate := threading.Event())))
    stream = llm.stream_chat(QUESTION)
    assert next(stream).delta == "first"
    gate.set()
    assert next(stream).delta == "second"


@pytest.mark.parametrize("trickle", [0, 0.0001])
def test_event_streams_are_read_in_any_dialect_and_any_pieces(llm, model_server, trickle):
    body = (
        ': keep-alive\r\n\r\nevent: message\r\ndata:{"choices":[{"delta":{"content":"两","reasoning":"x"}}]}\r\n\r\n'
        'data: {"choices":[{"delta":{"content":[{"text":"年\\u0000"}]},"finish_reason":"stop"}],'
        '"usage":{"prompt_tokens":7,"completion_tokens":2}}'
    )
    model_server.chat.script(Reply(body=body.encode(), trickle=trickle))
    assert collect(llm) == (["两", "年"], Usage(7, 2))


def test_plain_json_is_accepted_instead_of_a_stream(llm, model_server):
    model_server.chat.script(Reply("两年", usage=(5, 2), buffered=True))
    assert collect(llm) == (["两年"], Usage(5, 2))


def test_rejected_parameters_are_left_out_from_then_on(llm, model_server):
    model_server.chat.script(
        Reply(status=422, body={"detail": [{"loc": ["body", "stream_options"], "msg": "Extra inputs"}]}),
        rejection("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
    )
    assert collect(llm)[1].estimated
    collect(llm)
    _, _, third, fourth = model_server.chat.requests
    assert third.body.keys() == fourth.body.keys() == {"model", "messages", "stream", "max_completion_tokens"}


@both_vendors
def test_passing_faults_are_retried(llm, model_server):
    model_server.chat.script(Reply(status=503), Reply([], then="error"), Reply(status=429), "两年")
    assert collect(llm)[0] == ["两年"]


@both_vendors
@pytest.mark.parametrize(
    ("reply", "cause", "attempts"),
    [
        (Reply(status=500), "HTTP 500", 3),
        (Reply(status=429), "HTTP 429", 6),
        (Reply(status=429, body={"error": {"code": "insufficient_quota"}}), "HTTP 429", 1),
        (Reply(status=401), "HTTP 401", 1),
        (Reply(status=302, headers={"Location": "/v1/chat/completions"}), "HTTP 302", 1),
        (rejection("The prompt is too long"), "The prompt is too long", 1),
        (Reply(body=f"<html>{API_KEY}</html>".encode()), "sent", 3),
        (Reply(body={"choices": API_KEY}), "sent", 3),
        (Reply(body={}), "sent", 3),
        (Reply(body=b""), "sent", 3),
        (Reply(""), "no text", 1),
        (Reply(["half"], then="error"), "reported an error", 1),
        (Reply(["half"], then="drop"), "closed the connection", 1),
    ],
)
def test_failures_name_their_cause_and_no_secret(llm, model_server, reply, cause, attempts, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("youju"), "propagate", True)
    model_server.chat.always(reply)
    with pytest.raises(ProviderUnavailableError, match=cause) as raised:
        collect(llm)
    assert len(model_server.chat.requests) == attempts
    shown = raised.value.message + repr([getattr(record, "fields", None) for record in caplog.records])
    assert not any(secret in shown for secret in (API_KEY[-8:], "Credential=", "Signature="))


def test_a_stream_that_just_stops_is_not_an_answer(llm, model_server):
    model_server.chat.script(Reply(body=b'data: {"choices":[{"delta":{"content":"half"}}]}\n\n'))
    with pytest.raises(ProviderUnavailableError, match="stops before"):
        collect(llm)


@pytest.mark.parametrize(("asked", "waited"), [("7", 7), ("Thu, 01 Jan 1970 00:00:00 GMT", 0)])
def test_retry_after_is_honoured(llm, model_server, monkeypatch, asked, waited):
    waits = []
    monkeypatch.setattr(Deadline, "wait", lambda _, seconds: not waits.append(seconds))
    model_server.chat.script(Reply(status=429, headers={"Retry-After": asked}))
    collect(llm)
    assert waits == [waited]


def test_a_wait_beyond_the_deadline_is_left_to_the_caller(llm, model_server):
    model_server.chat.script(Reply(status=429, headers={"Retry-After": "60"}))
    with Deadline(20).active(), pytest.raises(ProviderUnavailableError) as raised:
        collect(llm)
    assert raised.value.retry_after == 60


@pytest.mark.parametrize(
    "reply", [Reply(hang=True), Reply(then="hang"), Reply(["a"] * 9999, gap=0.05), Reply(buffered=True, trickle=0.1)]
)
def test_no_reply_outlasts_the_deadline(llm, model_server, reply):
    model_server.chat.script(reply)
    with Deadline(1).active(), pytest.raises(ProviderUnavailableError, match="in time"):
        collect(llm)
    assert model_server.hung_up.wait(10)


@both_vendors
@pytest.mark.parametrize("reply", [Reply(hang=True), Reply(then="hang")])
def test_cancelling_breaks_a_blocked_read_and_hangs_up(llm, model_server, reply):
    deadline, arrived = Deadline(600), threading.Event()
    model_server.chat.script(lambda _: arrived.set() or reply)

    def ask():
        with deadline.active():
            collect(llm)

    with ThreadPoolExecutor() as pool:
        asking = pool.submit(ask)
        assert arrived.wait(10)
        threading.Timer(0.05, deadline.cancel).start()
        assert isinstance(asking.exception(10), CancelledError)
    assert model_server.hung_up.wait(10)


def test_closing_the_stream_hangs_up(llm, model_server):
    model_server.chat.script(Reply(then="hang"))
    stream = llm.stream_chat(QUESTION)
    next(stream)
    stream.close()
    assert model_server.hung_up.wait(10)


def test_a_server_that_is_down_is_named(model_server):
    llm = load_llm(Settings(**model_server.settings), "m")
    model_server.shutdown()
    model_server.server_close()
    with pytest.raises(ProviderUnavailableError, match=r"could not be reached.*YOUJU_LLM_BASE_URL"):
        collect(llm)


def test_an_ambient_openai_key_is_not_sent(model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-someone-elses")
    collect(load_llm(Settings(llm_base_url=model_server.url, llm_model="m"), "m"))
    assert "authorization" not in model_server.chat.requests[0].headers


def test_a_base_url_may_hold_a_login_a_query_and_the_route(model_server):
    url = model_server.url.replace("//", "//me:pass@") + "/v1/chat/completions/?api-version=1"
    collect(load_llm(Settings(llm_base_url=url, llm_model="m"), "m"))
    (request,) = model_server.chat.requests
    assert (request.path, request.headers["authorization"]) == (
        "/v1/chat/completions?api-version=1",
        "Basic bWU6cGFzcw==",
    )


@pytest.mark.parametrize(("name", "value"), [("llm_api_key", "sk-a\nb"), ("llm_base_url", "http://[localhost]/v1")])
def test_an_unusable_key_or_url_is_refused_by_name(model_server, name, value):
    with pytest.raises(SetupError, match=name.upper()):
        load_llm(Settings(**model_server.settings | {name: value}), "m")
