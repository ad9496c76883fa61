"""The check that comes after the model."""

import pytest

from tests.support.agent import verdicts
from tests.support.models import Reply
from tests.support.service import add_documents, sse_events
from tests.support.shop import KETTLE, UNANSWERABLE, WARRANTY, ask, stored
from youju.settings import Settings
from youju_chat.answer import prompts

REAL = KETTLE["text"]


def test_the_judge_is_the_default():
    assert Settings().verify == "llm"


@pytest.mark.parametrize(
    ("question", "answer", "judge", "status"),
    [
        (WARRANTY, "Two years [1].", verdicts(("supported", REAL)), "answered"),
        (UNANSWERABLE, "Two years [1].", verdicts(("supported", REAL)), "answered"),
        (WARRANTY, "It is for life [1].", verdicts(("unsupported", REAL)), "refused"),
        (WARRANTY, "The sources do not say [1].", verdicts(("unchecked", "")), "refused"),
        (WARRANTY, "Two years [1].", "I cannot write JSON.", "answered"),
        (WARRANTY, "Two years [1].", Reply(status=400), "answered"),
        (WARRANTY, "It is 7 years [1].", "I cannot write JSON.", "refused"),
        (UNANSWERABLE, "Michelangelo did [1].", "I cannot write JSON.", "refused"),
        (UNANSWERABLE, "Michelangelo did [1].", verdicts(("supported", "Michelangelo painted it.")), "refused"),
    ],
)
def test_an_answer_stands_on_a_real_quote_or_else_on_the_gate(agent, model_server, question, answer, judge, status):
    model_server.chat.script(answer, judge)
    reply = ask(agent(verify="llm"), question, filter={"source_id": "kettle"}).json()
    assert (reply["status"], reply["answer"] == answer) == (status, status == "answered")
    assert bool(reply["references"]) == (status == "answered")


def test_a_right_sum_backs_an_answer(agent, model_server):
    client = agent(verify="llm")
    add_documents(client, "fees", {"id": "fees", "text": "Delivery costs $12. Assembly costs $30."})
    model_server.chat.script("Together they cost $42 [1].", verdicts(("unchecked", "")))
    reply = ask(client, "What do both cost?", knowledge=["fees"]).json()
    assert (reply["status"], reply["claims"][0]["verdict"]) == ("answered", "calculated")


@pytest.mark.parametrize(
    ("answer", "status"), [("It is 7 years [1].", "refused"), ("It is 7 years [1]. No, two years [1].", "answered")]
)
def test_literals_withdraw_only_an_answer_that_fails_throughout(agent, model_server, answer, status):
    model_server.chat.script(answer)
    assert ask(agent(verify="literals")).json()["status"] == status


@pytest.mark.parametrize(
    ("reply", "status", "words"),
    [
        ("NO_ANSWER: The manual gives no colour [1].", "refused", "The manual gives no colour."),
        ("**CLARIFY** 请问是哪一款？", "clarify", "请问是哪一款？"),
        ("CLARIFY\nHello! What can I look up?", "clarify", "Hello! What can I look up?"),
    ],
)
def test_the_models_own_words_for_declining_stand(agent, model_server, reply, status, words):
    model_server.chat.script(reply)
    events = sse_events(agent(verify="llm").post("/api/chat/stream", json={"message": WARRANTY}).text)
    (_, delta), (_, done) = events[1:]
    assert (done["status"], done["answer"], delta["text"], done["references"]) == (status, words, words, [])
    assert len(model_server.chat.requests) == 1


@pytest.mark.parametrize(("second", "status"), [("Two years [1].", "answered"), (REAL, "refused")])
def test_an_answer_without_markers_is_asked_for_once_more(agent, model_server, second, status):
    model_server.chat.script(REAL, second)
    assert ask(agent()).json()["status"] == status
    assert [request.texts[-1] == prompts.CITE for request in model_server.chat.requests] == [False, True]


def test_an_answer_that_breaks_off_is_checked_as_far_as_it_got(agent, model_server):
    client = agent(verify="llm")
    model_server.chat.script(Reply(calls=[("list_sources", {})]), Reply(["It is 7 years [1]. And then"], then="drop"))
    answer = stored(client, ask(client).json()["error"]["session_id"])[1]
    assert (answer["status"], answer["claims"][0]["verdict"], len(answer["steps"])) == ("failed", "unsupported", 1)
