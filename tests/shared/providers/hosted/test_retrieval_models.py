"""Hosted embedders and rerankers."""

import math

import numpy as np
import pytest

from tests.support.models.server import Reply
from tests.support.models.wire import hashed_vector
from youju.deadline import Deadline
from youju.errors import CancelledError, ProviderUnavailableError, SetupError
from youju.providers import load_embedder, load_reranker
from youju.settings import Settings

pytestmark = pytest.mark.usefixtures("short_pauses")

TEXTS = [f"passage number {number}" for number in range(30)]
VECTORS = np.array([hashed_vector(text, 384) for text in TEXTS])


@pytest.fixture
def embedder(hosted_settings):
    return load_embedder(hosted_settings("embedding"))


@pytest.fixture
def reranker(hosted_settings):
    return load_reranker(hosted_settings("rerank"))


@pytest.fixture
def bedrock_embedder(hosted_settings):
    settings = hosted_settings("embedding", bedrock=True)
    return lambda model: load_embedder(settings.model_copy(update={"embedding_model": model}))


def embeddings(*rows):
    return Reply(body={"data": [{"index": index, "embedding": vector} for index, vector in rows]})


def ranking(*scores):
    return Reply(body={"results": [{"index": index, "relevance_score": score} for index, score in enumerate(scores)]})


def test_vectors_are_put_in_order_and_to_unit_length(embedder, model_server):
    model_server.embeddings.script(embeddings((1, [0, 2]), (0, [3, 4])), embeddings((0, [1, 0]), (0, [0, 1])))
    np.testing.assert_allclose(embedder.embed_passages(["a", "b"]), [[0.6, 0.8], [0, 1]])
    np.testing.assert_allclose(embedder.embed_passages(["a", "b"]), [[1, 0], [0, 1]])


def test_a_rejected_batch_shrinks_and_stays_small(embedder, model_server):
    model_server.embeddings.max_batch = 10
    np.testing.assert_allclose(embedder.embed_passages(TEXTS), VECTORS, atol=1e-6)
    model_server.embeddings.requests.clear()
    embedder.embed_passages(TEXTS)
    assert [len(request.texts) for request in model_server.embeddings.requests] == [7, 7, 7, 7, 2]


def test_one_text_that_is_too_long_is_cut_and_batches_stay_large(embedder, model_server):
    too_long = Reply(status=413, body={"message": "input must have less than 512 tokens"})
    model_server.embeddings.always(lambda request: too_long if max(map(len, request.texts)) > 600 else Reply())
    assert len(embedder.embed_passages(["长" * 5000, " ", *TEXTS])) == 32
    assert model_server.embeddings.requests[-1].texts == ["长" * 512, "-", *TEXTS]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (embeddings((0, [1, 0])), "1 vectors for 2 texts"),
        (embeddings((1, [1, 0]), (1, [1, 0])), "do not match"),
        (embeddings((0, [1, 0]), (1, [0, 0])), "zero"),
        (embeddings((0, [1, 0]), (1, [])), "empty"),
        (embeddings((0, [1, 0]), (1, [math.nan, 1])), "not finite"),
        (embeddings((0, [1, 0]), (1, [1, 0, 0])), "different lengths"),
        (embeddings((0, None), (1, "text")), "something other"),
        (Reply(body=b"[" * 100_000), "something other"),
        (Reply(status=400, body={"error": "no such model"}), "no such model"),
    ],
)
def test_bad_vectors_are_an_outage(embedder, model_server, reply, cause):
    model_server.embeddings.always(reply)
    with pytest.raises(ProviderUnavailableError, match=cause):
        embedder.embed_passages(["a", "b"])


def test_cohere_is_told_queries_from_passages(bedrock_embedder, model_server):
    embedder = bedrock_embedder("cohere.embed-v4:0")
    np.testing.assert_allclose(embedder.embed_passages(TEXTS), VECTORS, atol=1e-6)
    model_server.embeddings.script(Reply(body={"embeddings": {"float": [[0, 2]]}}))
    assert embedder.embed_query("a").tolist() == [0, 1]
    kinds = [request.body["input_type"] for request in model_server.embeddings.requests]
    assert kinds == ["search_document", "search_query"]


def test_titan_gets_one_text_a_call(bedrock_embedder, model_server):
    np.testing.assert_allclose(
        bedrock_embedder("amazon.titan-embed-text-v2:0").embed_passages(TEXTS), VECTORS, atol=1e-6
    )
    assert sorted(request.body["inputText"] for request in model_server.embeddings.requests) == sorted(TEXTS)


def test_an_unknown_bedrock_embedder_is_refused(bedrock_embedder):
    with pytest.raises(SetupError, match="Cohere or Titan"):
        bedrock_embedder("amazon.nova-pro-v1:0")


@pytest.mark.parametrize("bedrock", [False, True])
def test_scores_come_in_the_passages_order(hosted_settings, model_server, bedrock):
    model_server.rerank.max_batch = 2
    reranker = load_reranker(hosted_settings("rerank", bedrock=bedrock))
    assert reranker.score("a b", ["c", "a b", "a"]) == pytest.approx([0, 1, 0.5], abs=0.01)
    assert not reranker.calibrated


def test_one_reply_does_not_change_how_the_next_is_read(reranker, model_server):
    sent = [[0.5, 0.25], [-3.5, 7], [0.5, 0.25]]
    model_server.rerank.script(*(ranking(*scores) for scores in sent))
    assert [reranker.score("q", ["a", "b"]) for _ in sent] == sent


@pytest.mark.parametrize("bedrock", [False, True])
@pytest.mark.parametrize(
    ("reply", "rest"),
    [(Reply(status=429), 60), (Reply(status=500), 60), (Reply(status=429, headers={"Retry-After": "90"}), 90)],
)
def test_a_failing_reranker_is_asked_once_and_then_rests(
    hosted_settings, model_server, monkeypatch, log_lines, bedrock, reply, rest
):
    reranker = load_reranker(hosted_settings("rerank", bedrock=bedrock))
    model_server.rerank.script(reply)
    for now in (0, rest - 1):
        monkeypatch.setattr("youju.providers.hosted.models.monotonic", lambda now=now: now)
        with pytest.raises(ProviderUnavailableError, match=f"HTTP {reply.status}.*rests for {rest - now} s"):
            reranker.score("a", ["a"])
    assert len(model_server.rerank.requests) == 1
    assert [line["seconds"] for line in log_lines() if line["event"] == "reranker_resting"] == [rest]
    monkeypatch.setattr("youju.providers.hosted.models.monotonic", lambda: rest)
    assert reranker.score("a", ["a"]) == [pytest.approx(0.999)]


def test_a_silent_reranker_is_given_up_long_before_the_deadline(reranker, model_server, monkeypatch):
    monkeypatch.setattr("youju.providers.hosted.models._RERANK_SECONDS", 0.2)
    model_server.rerank.always(Reply(hang=True))
    with Deadline(3600).active(), pytest.raises(ProviderUnavailableError, match="in time"):
        reranker.score("q", ["a"])


def test_a_client_that_leaves_does_not_rest_the_reranker(reranker, model_server):
    deadline = Deadline(60)
    model_server.rerank.script(lambda _: deadline.cancel() or Reply(hang=True))
    with deadline.active(), pytest.raises(CancelledError):
        reranker.score("a", ["a"])
    assert len(reranker.score("a", ["a"])) == 1


@pytest.mark.parametrize("reply", [ranking(0.5), ranking(0.5, math.nan), Reply(body={"results": None})])
def test_bad_scores_are_an_outage(reranker, model_server, reply):
    model_server.rerank.always(reply)
    with pytest.raises(ProviderUnavailableError, match="reranking provider sent"):
        reranker.score("q", ["a", "b"])


def test_nothing_to_score_makes_no_call(reranker, model_server):
    assert (reranker.score("q", []), model_server.rerank.requests) == ([], [])


def test_reranking_can_be_switched_off():
    assert load_reranker(Settings(rerank_provider="none")) is None
