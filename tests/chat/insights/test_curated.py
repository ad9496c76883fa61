"""Curated answers and gaps, with the real local models."""

import uuid

import pytest

from tests.support.service import add_documents, client_for
from youju_chat.insights.conflicts import conflict
from youju_chat.insights.curated import CuratedAnswers, Match
from youju_chat.insights.log import log_question

QUESTION, ANSWER = "How do I export my invoices to Excel?", "Open **Billing** and choose Download [the arrow]."


@pytest.fixture
def runtime(make_runtime, local_embedder, local_reranker):
    runtime = make_runtime(local_embedder)
    runtime._parts["reranker"] = local_reranker
    add_documents(client_for(runtime), "docs", {"id": "lamp.md", "text": "Lamps glow."})
    return runtime


def curate(client, *questions, base="docs", answer=ANSWER):
    answers = [{"id": "invoices", "questions": questions, "answer": answer}]
    return client.post(f"/api/knowledge/{base}/answers", json={"answers": answers}).json()


def match(runtime, question, knowledge=None):
    return CuratedAnswers(runtime).match(question, runtime.embedder.embed_query(question), knowledge)


def decline(runtime, question, knowledge=("docs",), embedded=True):
    embedding = runtime.embedder.embed_query(question) if embedded else None
    asked = {"question": question, "query": question, "embedding": embedding, "knowledge": knowledge}
    log_question(runtime, message_id=str(uuid.uuid4()), session_id=None, status="refused", **asked)


def gaps(client):
    return [gap["examples"] for gap in client.get("/api/insights").json()["gaps"]]


@pytest.mark.parametrize("reranks", [True, False])
def test_the_answer_goes_to_its_question_and_not_to_a_lookalike(runtime, client, reranks):
    if not reranks:
        runtime._parts["reranker"] = None
    assert curate(client, QUESTION)["sources"][0]["status"] == "added"
    for question in (QUESTION.lower(), "What are the steps for exporting invoices to Excel?"):
        assert match(runtime, question).answer.text == ANSWER, question
    for question in ("How do I import my invoices from Excel?", "How do I export my contacts to Excel?"):
        assert match(runtime, question) == Match(None, {("docs", "invoices")}), question
    assert match(runtime, "Is the lamp dimmable?") == match(runtime, QUESTION, ["hr"]) == Match()
    curate(client, "Can I take a bicycle on the train?", base="rail", answer="Yes, outside the rush hour.")
    assert match(runtime, "可以带自行车上火车吗？").answer.knowledge == "rail"


@pytest.mark.parametrize(
    ("one", "other", "differ"),
    [
        ("Is the X200 waterproof?", "X300 防水吗？", True),
        ("Is the X200 waterproof?", "x200 防不防水", False),
        ("What do three seats cost?", "What do 5 seats cost?", True),
        ("Which plans include support?", "Which plans don't include support?", True),
        ("Copy from the phone to the laptop", "Copy from the laptop to the phone", True),
        ("Copy from the phone to the laptop", "I want to copy to the laptop from the phone", False),
        ("Flights to Oslo", "Flights from Oslo", True),
        ("英镑怎么换成欧元", "欧元怎么换成英镑", True),
    ],
)
def test_figures_negation_and_direction_tell_questions_apart(one, other, differ):
    assert conflict(one, other) == conflict(other, one) == differ


def test_it_is_a_source_that_can_be_read_edited_and_deleted(runtime, client):
    curate(client, QUESTION)
    source = client.get("/api/knowledge/docs/sources/invoices").json()
    assert (source["text"], source["metadata"]) == (ANSWER, {"curated_questions": [QUESTION]})
    assert curate(client, "Where is my receipt?", answer="In your mail.")["sources"][0]["status"] == "updated"
    assert (match(runtime, QUESTION).answer, match(runtime, "Where is my receipt").answer.text) == (
        None,
        "In your mail.",
    )
    add_documents(client, "docs", {"id": "invoices", "text": "Edited.", "metadata": source["metadata"]})
    add_documents(client, "docs", {"id": "odd", "text": "Odd.", "metadata": {"curated_questions": 7}})
    assert match(runtime, QUESTION).answer.text == "Edited."
    client.delete("/api/knowledge/docs/sources/invoices")
    assert match(runtime, QUESTION) == Match()
    assert "must not be empty" in curate(client, " ")["error"]["message"]


@pytest.mark.parametrize("embedded", [True, False], ids=["as asked", "stored without vectors"])
def test_gaps_are_grouped_by_meaning_and_closed_by_an_answer(runtime, client, embedded):
    wordings = [QUESTION, "What are the steps for exporting invoices to Excel?", "如何将我的发票导出为 Excel 文件？"]
    others = ["Is the X200 dimmable?", "Is the X300 dimmable?"]
    for question in (QUESTION, *wordings, *others):
        decline(runtime, question, embedded=embedded)
    before = gaps(client)
    assert before == [wordings, others[1:], others[:1]]
    curate(client, QUESTION, base="hr")
    assert gaps(client) == before
    curate(client, "Can invoices be exported as an Excel file, and how?")
    assert gaps(client) == before[1:]
    client.delete("/api/knowledge/docs/sources/invoices")
    curate(client, others[0])
    assert gaps(client) == before[:2]


def test_the_whole_loop_needs_no_llm_call(make_runtime, local_embedder, runtime, model_server):
    client = client_for(make_runtime(local_embedder, **model_server.settings))
    model_server.chat.always("NO_ANSWER")

    def ask(message, **fields):
        return client.post("/api/chat", json={"message": message, "knowledge": ["docs"], **fields}).json()

    ask("Hello!")
    ask(QUESTION)
    [examples] = gaps(client)
    curate(client, *examples)
    assert gaps(client) == []
    calls = len(model_server.chat.requests)
    reply = ask("What are the steps for exporting invoices to Excel?", context={"productId": "K2"})
    assert (reply["status"], reply["answer"], reply["claims"]) == ("answered", f"{ANSWER} [1]", [])
    assert (reply["references"][0]["source_id"], len(model_server.chat.requests)) == ("invoices", calls)
    assert ask("How do I export my contacts to Excel?", model="extractive")["references"] == []
