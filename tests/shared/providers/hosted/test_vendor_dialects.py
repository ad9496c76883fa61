"""Servers that differ from OpenAI's and Cohere's requests, each as strict as its documentation says."""

import pytest

from tests.support.models.server import Reply
from tests.support.models.wire import overlap
from tests.support.service import add_documents, client_for
from youju.errors import SetupError
from youju.providers import load_embedder, load_llm, load_reranker
from youju.settings import Settings

PASSAGES = ["b"] * 39 + ["a"]
SCORES = [overlap("a", passage) for passage in PASSAGES]


def reranker_at(model_server, path):
    return load_reranker(Settings(rerank_base_url=model_server.url + path, rerank_model="m"))


def test_tei_gets_texts_in_batches_of_its_size(model_server):
    def tei(request):
        if "texts" not in request.body:
            return Reply(status=422, body=b"Failed to deserialize the JSON body: missing field `texts`")
        if len(request.texts) > 32:
            return Reply(status=413, body={"error": "batch size 40 > maximum allowed batch size 32"})
        return Reply(body=[{"index": i, "score": overlap("a", text)} for i, text in enumerate(request.texts)][::-1])

    model_server.rerank.always(tei)
    reranker = reranker_at(model_server, "")
    assert reranker.score("a", PASSAGES) == SCORES
    model_server.rerank.requests.clear()
    assert reranker.score("a", PASSAGES) == SCORES
    assert [len(request.body["texts"]) for request in model_server.rerank.requests] == [20, 20]


@pytest.mark.parametrize("path", ["/compatible-api/v1", "/compatible-api/v1/reranks", "/compatible-mode/v1/"])
def test_dashscope_is_asked_at_its_own_route(model_server, path):
    assert reranker_at(model_server, path).score("a", PASSAGES) == SCORES
    assert [request.path for request in model_server.rerank.requests] == ["/compatible-api/v1/reranks"]


def test_dashscopes_native_route_nests_the_request_and_the_reply(model_server):
    path = "/api/v1/services/rerank/text-rerank/text-rerank"
    model_server.rerank.script(Reply(body={"output": {"results": [{"index": 0, "relevance_score": 0.25}]}}))
    assert reranker_at(model_server, path).score("q", ["a"]) == [0.25]
    (request,) = model_server.rerank.requests
    assert (request.path, request.body["input"]) == (path, {"query": "q", "documents": ["a"]})


@pytest.mark.parametrize(("accepted", "calls"), [(None, 2), ("float", 3)])
def test_the_encoding_is_named_only_to_a_server_that_needs_it(hosted_settings, model_server, accepted, calls):
    model_server.embeddings.always(
        lambda request: Reply(status=200 if request.body.get("encoding_format") == accepted else 400)
    )
    embedder = load_embedder(hosted_settings("embedding"))
    assert embedder.embed_query("a").tolist() == embedder.embed_passages(["a"])[0].tolist()
    assert len(model_server.embeddings.requests) == calls


def test_only_a_passage_prefix_asks_for_a_reindex(make_runtime, model_server):
    def client(**prefixes):
        return client_for(make_runtime(**model_server.settings_for("embedding"), **prefixes))

    def search(client):
        return client.post("/api/search", json={"query": "warranty"})

    add_documents(client(), "docs", {"id": "a", "text": "The warranty lasts two years."})
    assert search(client(embedding_query_prefix="query: ")).json()["total"] == 1
    assert ["query: warranty"] in [request.texts for request in model_server.embeddings.requests]
    error = search(client(embedding_passage_prefix="passage: ")).json()["error"]
    assert error["code"] == "embedding_mismatch" and "passage: " in error["message"]


def test_passages_get_their_prefix(model_server):
    settings = Settings(**model_server.settings_for("embedding"), embedding_passage_prefix="passage: ")
    load_embedder(settings).embed_passages(["a", "b"])
    assert model_server.embeddings.requests[0].texts == ["passage: a", "passage: b"]


def test_the_extra_body_joins_each_request_but_leaves_the_conversation(hosted_settings, model_server, monkeypatch):
    monkeypatch.setenv("YOUJU_LLM_EXTRA_BODY", '{"thinking": {"type": "disabled"}, "max_tokens": 9, "messages": []}')
    llm = load_llm(hosted_settings("llm"), "m")
    llm.complete("Hi")
    list(llm.stream_complete("Hi"))
    sent = [(each.body["thinking"], each.body["max_tokens"], each.texts) for each in model_server.chat.requests]
    assert sent == [({"type": "disabled"}, 9, ["Hi"])] * 2


def test_bedrocks_extra_body_is_merged_object_by_object(hosted_settings, model_server, monkeypatch):
    monkeypatch.setenv("YOUJU_LLM_EXTRA_BODY", '{"inferenceConfig": {"topP": 0.5}}')
    load_llm(hosted_settings("llm", bedrock=True), "m").complete("Hi")
    assert model_server.chat.requests[0].body["inferenceConfig"] == {"maxTokens": 4096, "topP": 0.5}


@pytest.mark.parametrize("text", ["{thinking: off}", "[1]"])
def test_an_extra_body_that_is_no_json_object_is_refused_by_name(monkeypatch, text):
    monkeypatch.setenv("YOUJU_LLM_EXTRA_BODY", text)
    with pytest.raises(SetupError, match="YOUJU_LLM_EXTRA_BODY"):
        Settings.load()
