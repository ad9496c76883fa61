import threading

import openai
import pytest

from tests.support.models import Reply
from tests.support.service import add_documents, client_for
from tests.support.shop import KETTLE, UNANSWERABLE, WARRANTY, stock
from youju.db.keys import Keys

SOURCES = "\n\n**Sources**\n\n- [1] X200 kettle manual"


@pytest.fixture
def connect(make_runtime, model_server, serve):
    """The official client, talking to a stocked server whose LLM is the loopback one."""
    runtime = make_runtime(**model_server.settings)
    stock(client_for(runtime))
    url = serve(runtime)
    return lambda key="unused": openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0)


def complete(api, question=WARRANTY, *, model="youju", before=(), **options):
    messages = [{"role": role, "content": content} for role, content in (*before, ("user", question))]
    return api.chat.completions.create(model=model, messages=messages, **options)


def text_of(chunks):
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices)


def test_models_are_the_bases(connect):
    api = connect()
    assert [model.id for model in api.models.list()] == ["youju", "youju/manuals", "youju/政策"]
    assert api.models.retrieve("youju/manuals,政策").id == "youju/manuals,政策"
    with pytest.raises(openai.NotFoundError):
        api.models.retrieve("youju/nothing")


def test_a_completion_has_the_answer_its_sources_and_the_usage(connect, model_server):
    model_server.chat.script(Reply("Two years [1].", usage=(40, 5)))
    completion = complete(connect(), [{"type": "text", "text": WARRANTY}], temperature=0.7, user="me")
    openai.types.chat.ChatCompletion.model_validate(completion.to_dict())
    assert (completion.choices[0].message.content, completion.status) == (f"Two years [1].{SOURCES}", "answered")
    assert [reference["source_id"] for reference in completion.references] == ["kettle"]
    assert (completion.usage.prompt_tokens, completion.usage.total_tokens) == (40, 45)


@pytest.mark.parametrize("usage_apart", [True, False])
def test_a_stream_adds_up_to_the_same(connect, model_server, usage_apart):
    model_server.chat.script(Reply(["Two years [", "1]."], usage=(40, 5)))
    chunks = list(complete(connect(), stream=True, stream_options={"include_usage": usage_apart}))
    for chunk in chunks:
        openai.types.chat.ChatCompletionChunk.model_validate(chunk.to_dict())
    stop = chunks[-2 if usage_apart else -1]
    assert text_of(chunks) == f"Two years [1].{SOURCES}"
    assert (stop.choices[0].finish_reason, stop.references[0]["source_id"]) == ("stop", "kettle")
    assert (chunks[-1].usage.total_tokens, chunks[-1].choices == []) == (45, usage_apart)


def test_text_arrives_early_and_leaving_stops_the_model(connect, model_server):
    model_server.chat.script(Reply(["The warranty is ", "two years [1]."], gate=threading.Event()))
    with complete(connect(), stream=True) as stream:
        assert next(chunk for chunk in stream if chunk.choices[0].delta.content).choices[0].delta.content[:3] == "The"
    assert model_server.hung_up.wait(10)


def test_the_model_name_selects_the_bases(connect):
    api = connect()
    assert complete(api, model="youju/政策").references[0]["knowledge"] == "政策"
    assert complete(api, model="youju/政策, manuals").references[0]["knowledge"] == "manuals"


def test_history_comes_back_without_source_lists_or_old_refusals(connect, model_server):
    api = connect()
    model_server.chat.script("NO_ANSWER")
    refusal = complete(api, UNANSWERABLE).choices[0].message.content
    before = [
        ("system", "Talk like a pirate."),
        ("user", UNANSWERABLE),
        ("assistant", refusal),
        ("user", "Is there an X200 kettle?"),
        ("assistant", f"Yes [1].{SOURCES}"),
    ]
    assert complete(api, "And its warranty?", before=before).status == "answered"
    system, *history, _ = model_server.chat.requests[-1].texts
    assert history == ["Is there an X200 kettle?", "Yes."]
    assert "pirate" in system


def test_a_title_or_url_stays_text_in_the_source_list(client):
    add_documents(client, "a", KETTLE | {"title": "X200\n![x](y) <b>", "url": "https://shop.example/a b)"})
    reply = client.post(
        "/v1/chat/completions", json={"model": "youju", "messages": [{"role": "user", "content": WARRANTY}]}
    )
    listed = reply.json()["choices"][0]["message"]["content"].splitlines()[-1]
    assert listed == r"- [1] [X200 !\[x\](y) \<b\>](https://shop.example/a%20b%29)"


@pytest.mark.parametrize("stream", [False, True])
def test_bad_requests_get_openai_errors(connect, stream):
    api = connect()
    for code, arguments in [
        ("model_not_found", {"model": "gpt-4o"}),
        ("knowledge_not_found", {"model": "youju/nothing"}),
        ("invalid_request", {"model": "youju/"}),
        ("too_many_knowledge_bases", {"model": "youju/" + ",".join("abcdefghijk")}),
        ("invalid_request", {"question": " \0"}),
        ("invalid_request", {"question": [{"type": "image_url", "image_url": {"url": "data:,"}}]}),
        ("invalid_request", {"n": 2}),
        ("too_large", {"question": "a" * 20_000}),
    ]:
        with pytest.raises(openai.APIStatusError) as raised:
            complete(api, stream=stream, **arguments)
        assert (raised.value.code, raised.value.type) == (code, "invalid_request_error")


@pytest.mark.usefixtures("short_pauses")
def test_an_outage_is_an_error_buffered_and_streamed(connect, model_server):
    model_server.chat.always(Reply(["Two "], then="drop"))
    with pytest.raises(openai.InternalServerError, match="closed the connection"):
        complete(connect())
    with pytest.raises(openai.APIError, match="closed the connection"):
        list(complete(connect(), stream=True))


def test_keys_scopes_and_budgets_apply(connect, database, model_server):
    secret, _ = Keys(database).create("front end", "chat", knowledge=["manuals"], daily_tokens=50)
    with pytest.raises(openai.AuthenticationError):
        complete(connect("wrong"))
    api = connect(secret)
    assert [model.id for model in api.models.list()] == ["youju", "youju/manuals"]
    with pytest.raises(openai.PermissionDeniedError):
        complete(api, model="youju/政策")
    model_server.chat.script(Reply(usage=(50, 5)))
    list(complete(api, stream=True))
    with pytest.raises(openai.RateLimitError, match="50 tokens"):
        complete(api)
