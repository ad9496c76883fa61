"""Dify's external knowledge API."""

import pytest

from tests.support.service import add_documents, bearer
from tests.support.shop import WARRANTY, stock
from youju.db.keys import Keys


def retrieve(client, knowledge="manuals", *, top_k=3, threshold=0.0, condition=None, **options):
    setting = {"top_k": top_k, "score_threshold": threshold}
    body = {"knowledge_id": knowledge, "query": WARRANTY, "retrieval_setting": setting, "metadata_condition": condition}
    return client.post("/retrieval", json=body, **options)


def conditions(operator, *triples):
    fields = ("name", "comparison_operator", "value")
    return {"logical_operator": operator, "conditions": [dict(zip(fields, each, strict=True)) for each in triples]}


def test_records_are_the_search_results_above_the_threshold(client):
    found = stock(client).post("/api/search", json={"query": WARRANTY, "top_k": 50}).json()["results"]
    records = retrieve(client, "manuals, 政策", top_k=100).json()["records"]
    assert [(each["content"], each["score"]) for each in records] == [(each["text"], each["score"]) for each in found]
    assert (records[0]["title"], records[0]["metadata"]["source_id"]) == ("X200 kettle manual", "kettle")
    assert len(records) > 1
    assert retrieve(client, "manuals,政策", threshold=records[0]["score"]).json()["records"] == records[:1]


@pytest.mark.parametrize("body", [None, {}, {"knowledge_id": "", "query": "", "retrieval_setting": {"top_k": 1}}])
def test_the_probe_passes_only_with_a_good_key(client, database, body):
    secret, _ = Keys(database).create("dify", "chat")
    assert client.post("/retrieval", json=body, headers=bearer(secret)).json() == {"records": []}
    for headers, code in (({}, 1001), (bearer("wrong"), 1002)):
        refused = client.post("/retrieval", json=body, headers=headers)
        assert (refused.status_code, refused.json()["error_code"]) == (403, code)


def test_a_missing_or_forbidden_base_is_named(client, database):
    missing = retrieve(stock(client), "nothing")
    assert (missing.status_code, missing.json()["error_code"]) == (404, 2001)
    assert "nothing" in missing.json()["error_msg"]
    assert retrieve(client, "").status_code == 422
    secret, _ = Keys(database).create("dify", "chat", knowledge=["政策"])
    assert retrieve(client, headers=bearer(secret)).status_code == 403


@pytest.mark.parametrize(
    ("condition", "teams"),
    [
        (conditions("and"), "abc"),
        (conditions("and", ("team", "is", "a"), ("year", "=", 2026)), "a"),
        (conditions("and", (["team"], "in", ["a", "c"])), "ac"),
        (conditions("and", ("team", "in", "a, c")), "ac"),
        (conditions("or", ("team", "is", "b"), ("team", "is", "c")), "bc"),
    ],
)
def test_conditions_filter_by_metadata(client, condition, teams):
    for team in "abc":
        metadata = {"team": team, "year": 2026}
        add_documents(client, "manuals", {"id": team, "text": f"The warranty of team {team}.", "metadata": metadata})
    records = retrieve(client, condition=condition).json()["records"]
    assert sorted(record["metadata"]["source_id"] for record in records) == list(teams)


@pytest.mark.parametrize(
    "condition",
    [
        conditions("and", ("team", "is not", "a")),
        conditions("and", ("team", "is", "a"), ("team", "is", "b")),
        conditions("or", ("team", "is", "a"), ("year", "=", 2026)),
        conditions("and", ("team", "is", {"a": 1})),
    ],
)
def test_a_condition_that_cannot_be_kept_is_refused(client, condition):
    reply = retrieve(stock(client), condition=condition)
    assert reply.status_code == 422 and "metadata_condition" in reply.json()["error_msg"]
