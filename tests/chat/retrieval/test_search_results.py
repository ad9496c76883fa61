"""What a search shows and what the gate lets through, where the model does not matter."""

import pytest

from tests.support.look_alikes import conversation
from tests.support.service import add_documents, client_for
from youju.db.catalog import Catalog

DEPLOY = conversation(
    "deploy",
    "Deploying",
    "How do we deploy?",
    "With the release script.",
    "And roll back?",
    "Point the alias at the previous version.",
    project="shop",
    created_at="2026-01-19T08:00:00Z",
)
FILLER = "The agent reads another file and reports on it. "


def add_conversations(client, *conversations, **fields):
    client.post(
        "/api/knowledge/chats/conversations", json={"conversations": conversations, **fields}
    ).raise_for_status()


def search(client, query, **fields):
    return client.post("/api/search", json={"query": query, **fields}).raise_for_status().json()["results"]


def chat(client, message, **fields):
    return client.post("/api/chat", json={"message": message, "explain": True, **fields}).raise_for_status().json()


@pytest.mark.parametrize(
    ("written", "asked", "kind", "ids"),
    [
        ("hybrid", "hybrid", "turn", ["m2", "m3"]),
        ("hybrid", "turn", "turn", ["m2", "m3"]),
        ("hybrid", "message", "message", ["m3"]),
        ("turn", "hybrid", "turn", ["m2", "m3"]),
        ("message", "hybrid", "message", ["m3"]),
    ],
)
def test_each_strategy_shows_every_message_once(client, written, asked, kind, ids):
    add_conversations(client, DEPLOY, strategy=written)
    results = search(client, "alias of the previous version", strategy=asked)
    assert (results[0]["kind"], results[0]["message_ids"], results[0]["turn_index"]) == (kind, ids, 1)
    assert results[0]["created_at"].startswith("2026-01-19")
    assert sorted(id for result in results for id in result["message_ids"]) == ["m0", "m1", "m2", "m3"]


def test_the_project_narrows_a_search(client):
    add_conversations(client, DEPLOY, {**DEPLOY, "id": "other", "project": "blog"})
    assert {result["source_id"] for result in search(client, "deploy", project="blog")} == {"other"}


@pytest.mark.parametrize(("query", "kind"), [("zeppelin mooring", "message"), ("audit the repository", "turn")])
def test_a_turn_too_long_to_show_is_cut_to_what_matched(client, query, kind):
    reply = f"{FILLER * 300}The zeppelin mooring is loose. {FILLER * 300}"
    add_conversations(client, conversation("long", "", "Audit the repository.", reply))
    (result,) = search(client, query)
    assert result["kind"] == kind
    assert query in result["text"].lower()
    assert len(result["text"]) < 6100


def test_top_k_is_filled_though_one_turn_has_all_the_best_nodes(client):
    others = [conversation(f"c{n}", "", f"Question {n}?", f"Answer {n}.") for n in range(60)]
    add_conversations(client, conversation("long", "", "Go on.", FILLER * 2000), *others)
    scores = [result["score"] for result in search(client, "the agent reads a file", top_k=50)]
    assert len(scores) == 50
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] < scores[0] <= 1


def test_the_page_comes_before_its_site_and_both_are_recalled(client):
    urls = [f"https://site{n}.example/a" for n in range(80)] + ["https://z.example/a", "https://z.example/b"]
    add_documents(client, "docs", *({"id": url, "url": url, "text": "Opening hours are nine to five."} for url in urls))
    results = search(client, "opening hours", context={"url": "https://z.example/b?utm_medium=mail#top"})
    assert [result["url"] for result in results[:2]] == ["https://z.example/b", "https://z.example/a"]


def test_a_product_id_finds_a_manual_that_has_it_only_in_its_title(client):
    add_documents(
        client, "docs", *({"id": f"{n}", "title": f"K{n} 说明书", "text": f"功率为 {n} 瓦。"} for n in range(80))
    )
    reply = chat(client, "这款的功率是多少？", context={"productId": "K57"})
    assert reply["answer"] == "功率为 57 瓦。 [1]"


def test_an_answer_draws_on_each_base_that_holds_a_part(client):
    add_documents(client, "specs", {"id": "s", "text": "The kettle's warranty lasts two years. The lid is glass."})
    add_documents(client, "prices", {"id": "p", "text": "The kettle's price is 199 yuan. Stock is low."})
    reply = chat(client, "What are the kettle's warranty and price?")
    assert {reference["knowledge"] for reference in reply["references"]} == {"specs", "prices"}
    assert "two years" in reply["answer"] and "199 yuan" in reply["answer"]
    assert "**The lid" not in reply["answer"]


def test_the_setting_comes_before_the_saved_threshold(make_runtime, client, database):
    add_documents(client, "docs", {"id": "d", "text": "The warranty lasts two years."})
    Catalog(database).save_gate_threshold(1.0)
    for asked, threshold, status in (
        (client, 1.0, "clarify"),
        (client_for(make_runtime(gate_threshold=0.3)), 0.3, "answered"),
    ):
        gate = chat(asked, "How long is the warranty?")["explain"]["gate"]
        assert (gate["threshold"], gate["status"]) == (threshold, status)


def test_the_reranker_reads_few_passages_and_fewer_where_one_leads(make_runtime, model_server, stand_in_embedder):
    client = client_for(make_runtime(stand_in_embedder, **model_server.settings_for("rerank")))
    shelves = [{"id": f"{n}", "text": f"Shelf {n} holds spare filters."} for n in range(40)]
    add_documents(client, "docs", *shelves, {"id": "z", "text": "The zeppelin mooring is loose."})

    def reranked(query):
        body = {"query": query, "top_k": 30, "explain": True}
        candidates = client.post("/api/search", json=body).json()["explain"]["candidates"]
        return sum("rerank" in candidate["scores"] for candidate in candidates)

    assert 0 < reranked("zeppelin mooring") < reranked("spare filters") <= 12


def test_source_code_is_quoted_as_code(client):
    code = "def retry_delay(attempt):\n    return 2**attempt"
    client.post("/api/knowledge/code/files", files={"file": ("backoff.py", code)}).raise_for_status()
    assert chat(client, "retry_delay")["answer"].startswith(f"```\n{code}\n```")
