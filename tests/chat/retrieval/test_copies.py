"""A passage that several sources have is one result."""

import pytest

from tests.support.service import add_documents

RULE = "Travel claims are due within {} days of the trip."
OTHERS = [{"id": f"other-{number}", "text": f"Claims of kind {number} need a receipt."} for number in range(5)]


def search(client):
    return client.post("/api/search", json={"query": "When are travel claims due?"}).json()["results"]


@pytest.mark.parametrize("count", [6, 40])
def test_versions_of_a_file_give_one_result_that_names_the_others(client, count):
    versions = [
        {"id": f"v{n}", "title": f"Policy {n}", "text": f"## Claims\n\n{RULE.format(30)}"} for n in range(count)
    ]
    add_documents(client, "kb", *versions, *OTHERS)
    first, *rest = search(client)
    assert {first["source_id"], *(copy["source_id"] for copy in first["copies"])} == {each["id"] for each in versions}
    assert [(result["source_id"][:5], result["copies"]) for result in rest] == [("other", [])] * 4


def test_another_figure_heading_or_product_makes_another_passage(client):
    rule = RULE.format(30)
    differing = [
        {"id": "plain", "text": rule},
        {"id": "figure", "text": RULE.format(60)},
        {"id": "product", "text": rule, "metadata": {"product_id": "K2"}},
        *({"id": who, "title": "Policy", "text": f"## {who}\n\n{rule}"} for who in ("Staff", "Guests")),
    ]
    add_documents(client, "kb", *differing)
    assert {result["source_id"]: result["copies"] for result in search(client)} == {
        each["id"]: [] for each in differing
    }
