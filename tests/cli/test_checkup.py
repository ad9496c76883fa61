"""What `youju doctor` finds out about an LLM."""

import pytest

from tests.support.models.server import Reply
from youju.db.team.connected_llm import ConnectedLLM, LLMStore

CALL = Reply(calls=[("search", {"query": "warranty"})])


def finding(run):
    return next((check["status"], check["detail"]) for check in run.json["checks"] if check["check"] == "LLM")


@pytest.mark.parametrize(
    ("first", "status", "words"),
    [
        (CALL, "ok", "calls tools; its window is taken as 32,000"),
        (Reply(), "note", "called no tool"),
        (Reply(status=400, body={"error": "It does not support tools"}), "note", "is refused tools by its server"),
    ],
)
def test_it_tries_a_tool_call(youju, model_server, first, status, words):
    model_server.chat.script(first)
    found, detail = finding(youju("doctor", "--json", **model_server.env))
    assert found == status and words in detail


def test_it_tries_the_model_of_the_page(youju, model_server, database):
    LLMStore(database).put(ConnectedLLM(model_server.url, "from-the-page", None))
    model_server.chat.script(CALL)
    assert finding(youju("doctor", "--json"))[1].startswith("from-the-page calls tools")
