"""What an LLM is shown, and LlamaIndex's own parts in the pipeline. The models do not matter here."""

import re

import pytest
from llama_index.core.postprocessor import SimilarityPostprocessor
from llama_index.core.schema import MetadataMode, QueryBundle

from tests.support.models import Reply
from tests.support.service import add_documents, client_for
from tests.support.shop import UNANSWERABLE, WARRANTY, ask, stock
from youju.providers.base import Reranker
from youju.usage import estimate_tokens
from youju_chat import pipeline
from youju_chat.inquiry import Question
from youju_chat.retrieval.hybrid import HybridRetriever

CODES = "## Error codes\n\n| Code | Meaning |\n|---|---|\n" + "".join(
    f"| F{n} | The valve number {n} has stuck open |\n" for n in range(100, 160)
)


@pytest.fixture
def shown(make_runtime, model_server):
    """A function from a question to the sources in its prompt."""

    def sources(documents, question, top_k=5, **settings):
        client = client_for(make_runtime(**model_server.settings, **settings))
        for name, document in documents:
            add_documents(client, name, document)
        model_server.chat.script("NO_ANSWER")
        ask(client, question, top_k=top_k)
        return re.findall(r"<source.*?</source>", model_server.chat.requests[-1].texts[-1], re.DOTALL)

    return sources


def test_the_retriever_answers_the_bundle_that_it_is_given(runtime, client):
    stock(client)
    best, *_ = HybridRetriever(runtime.store, runtime.embedder).retrieve(QueryBundle("desk lamp bulb"))
    assert (best.metadata["source_id"], best.metadata["knowledge"]) == ("lamp", "manuals")
    shown = {line.partition(":")[0] for line in best.node.get_metadata_str(MetadataMode.LLM).splitlines()}
    assert shown == {"source_id", "title", "created_at"}


def test_a_stock_postprocessor_can_be_dropped_in(runtime, client):
    stock(client)
    question = Question(WARRANTY, None)
    query = pipeline.query(runtime, question)
    cutoff = SimilarityPostprocessor(similarity_cutoff=pipeline.rank(runtime, question, query).hits[0].score)
    assert [hit.source[1] for hit in pipeline.rank(runtime, question, query, [cutoff]).hits] == ["kettle"]


def test_neighbours_merge_into_one_whole_passage_and_free_a_place(shown):
    others = [(f"base {n}", {"id": f"note{n}", "text": f"A valve is on shelf {n}."}) for n in range(6)]
    manual = {"id": "guides/pump-manual.md", "title": "Pump", "text": CODES, "created_at": "2026-03-04T12:00:00Z"}
    first, *rest = shown([("pumps", manual), *others], "Which error codes say that a valve has stuck open?", top_k=3)
    assert (
        'title="Pump" source_id="guides/pump-manual.md" knowledge="pumps" section="Error codes" date="2026-03-04"'
        in first
    )
    assert CODES.strip() in first and "partial" not in first
    assert len(rest) <= 2 and "F1" not in "".join(rest)


def test_the_model_is_told_when_a_table_does_not_fit(shown, model_server):
    (source,) = shown([("pumps", {"id": "m", "text": CODES})], "How many error codes?", top_k=1, context_tokens=250)
    assert 'partial="true"' in source and estimate_tokens(source) < 300
    assert 'partial="true" marks' in model_server.chat.requests[-1].texts[0]


def test_each_part_of_a_question_gets_its_evidence(shown):
    kettles = [("shop", {"id": f"k{n}", "text": f"The kettle warranty lasts {n} years."}) for n in range(8)]
    lamp = ("shop", {"id": "lamp", "text": "Its bulb takes nine watts, and there is a spare one in the box."})
    assert "nine watts" in "".join(
        shown([*kettles, lamp], "How long is the kettle warranty? Which bulb fits?", top_k=2)
    )


def test_a_near_miss_goes_to_the_model_and_comes_back_with_related_passages(llm_client, model_server):
    model_server.chat.always("NO_ANSWER")
    reply = ask(stock(llm_client), "Is the warranty of the X200 kettle transferable?").json()
    assert (reply["status"], reply["references"], reply["related"][0]["source_id"]) == ("refused", [], "kettle")
    assert "index" not in reply["related"][0]
    assert ask(llm_client, UNANSWERABLE).json()["related"] == []


def test_a_threshold_that_was_set_holds_with_an_llm_too(make_runtime, model_server):
    client = stock(client_for(make_runtime(**model_server.settings, gate_threshold=1)))
    assert ask(client).json()["status"] == "clarify"
    assert model_server.chat.requests == []


def test_file_names_are_keywords(client):
    policies = [{"id": f"hr/travel-policy-{year}.md", "text": "Book trains in second class."} for year in (2025, 2026)]
    add_documents(client, "docs", *policies)
    for year in (2025, 2026):
        results = client.post("/api/search", json={"query": f"the {year} travel policy"}).json()["results"]
        assert results[0]["source_id"] == f"hr/travel-policy-{year}.md"


def test_a_throttled_reranker_is_left_out(make_runtime, model_server, stand_in_embedder):
    client = stock(client_for(make_runtime(stand_in_embedder, **model_server.settings_for("rerank"))))
    model_server.rerank.script(Reply(status=429))
    reply = ask(client, explain=True).json()
    assert reply["status"] == "answered"
    assert "without the reranker" in reply["explain"]["notes"][0]


@pytest.mark.parametrize("scale", [lambda rank: 1 / (2 + rank), lambda rank: 40.0 - 30 * rank])
def test_only_the_order_of_an_unknown_reranker_counts(runtime, client, scale):
    class Scaled(Reranker):
        def score(self, query, passages):
            return [scale(rank) for rank in range(len(passages))]

    unreranked = ask(stock(client), explain=True).json()["explain"]["gate"]
    runtime._parts["reranker"] = Scaled()
    assert ask(client, explain=True).json()["explain"]["gate"] == unreranked


def test_a_reply_that_a_content_filter_withholds_is_a_refusal_that_says_so(llm_client, model_server):
    model_server.chat.script(Reply("", finish="content_filter"))
    reply = ask(stock(llm_client)).json()
    assert (reply["status"], reply["finish_reason"]) == ("refused", "content_filter")
