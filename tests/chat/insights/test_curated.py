"""Curated answers and gaps, with the real local models."""

import threading
import uuid

import pytest

from tests.support.service import add_documents, client_for
from youju.similarity import is_same_question
from youju_chat.insights.curated import CuratedAnswers
from youju_chat.insights.log import log_question

QUESTION, ANSWER = "How do I export my invoices to Excel?", "Open **Billing** and choose Download [the arrow]."


@pytest.fixture
def runtime(make_runtime, local_embedder):
    runtime = make_runtime(local_embedder)
    add_documents(client_for(runtime), "docs", {"id": "lamp.md", "text": "Lamps glow."})
    return runtime


def curate(client, *questions, base="docs", answer=ANSWER, id="invoices", **fields):
    answers = [{"id": id, "questions": questions, "answer": answer, **fields}]
    return client.post(f"/api/knowledge/{base}/answers", json={"answers": answers}).json()


def match(runtime, question, knowledge=None, product=None):
    return CuratedAnswers(runtime).match(question, runtime.embedder.embed_query(question), knowledge, product).answer


def decline(runtime, question, knowledge=("docs",), embedded=True, product=None):
    embedding = runtime.embedder.embed_query(question) if embedded else None
    asked = {"question": question, "query": question, "embedding": embedding, "knowledge": knowledge}
    log_question(runtime, message_id=str(uuid.uuid4()), session_id=None, status="refused", product_id=product, **asked)


def catch_up():
    for thread in threading.enumerate():
        if thread.name == "gaps":
            thread.join()


def gaps(client):
    return [gap["examples"] for gap in client.get("/api/insights").json()["gaps"]]


def test_the_answer_goes_to_its_question_and_not_to_a_lookalike(runtime, client):
    assert curate(client, QUESTION)["sources"][0]["status"] == "added"
    for question in (QUESTION.lower(), "What are the steps for exporting invoices to Excel?"):
        assert match(runtime, question).text == ANSWER, question
    for question in ("How do I import my invoices from Excel?", "How do I export my contacts to Excel?", "Is it red?"):
        assert match(runtime, question) is None, question
    assert match(runtime, QUESTION, ["hr"]) is None
    curate(client, "Can I take a bicycle on the train?", base="rail", answer="Yes, outside the rush hour.")
    assert match(runtime, "可以带自行车上火车吗？").knowledge == "rail"


@pytest.mark.parametrize(
    ("known", "asked"),
    [
        ("支持货到付款吗", "可以货到付款吗"),
        ("支持无线充电吗", "请问能无线充电吗"),
        ("内胆是不锈钢的吗", "内胆是不是不锈钢材质"),
    ],
)
def test_chinese_in_other_words_gets_the_answer(runtime, client, known, asked):
    curate(client, known)
    assert match(runtime, asked)


def test_many_wordings_mark_out_a_topic(runtime, client):
    wordings = [
        "Where is my order?",
        "Track my order",
        "Order status",
        "My parcel has not come",
        "When will it arrive?",
    ]
    curate(client, *wordings)
    assert match(runtime, "status of my order pls")
    assert match(runtime, "Do you sell pillows?") is None


@pytest.mark.parametrize(
    ("one", "other", "differ"),
    [
        ("Is the X200 waterproof?", "X300 防水吗？", True),
        ("Is the X200 waterproof?", "x200 防不防水", False),
        ("What do three seats cost?", "What do 5 seats cost?", True),
        ("Which plans don't include support?", "Which plans include support?", True),
        ("可以不开发票吗", "可以开发票吗", True),
        ("请问可以开发票吗", "可以开发票吗", False),
        ("发票怎么开", "怎么开发票", False),
        ("Copy from the phone to the laptop", "Copy from the laptop to the phone", True),
        ("英镑怎么换成欧元", "欧元怎么换成英镑", True),
    ],
)
def test_a_figure_a_new_word_or_an_exchange_tells_questions_apart(one, other, differ):
    assert is_same_question(one, other, near=1) != differ


def test_an_answer_for_one_product_keeps_to_it(runtime, client):
    question = "Is it dishwasher safe?"
    for product in ("K1", "K2"):
        curate(client, question, answer=f"For {product}.", id=None, product_id=product)
    assert [match(runtime, question, product=product).text for product in ("k1", "K2")] == ["For K1.", "For K2."]
    assert match(runtime, "Is the K2 dishwasher safe?").text == "For K2."
    assert match(runtime, question) is match(runtime, question, product="K3") is None
    assert match(runtime, "Is the K3 dishwasher safe?", product="K2") is None
    reply = client.post("/api/chat", json={"message": question, "context": {"productId": "K3"}}).json()
    assert reply["status"] != "answered"
    assert "For K" not in str(reply)
    curate(client, question, answer="For all.")
    assert [match(runtime, question, product=product).text for product in ("K2", "K3")] == ["For K2.", "For all."]


def test_a_model_on_another_products_page_is_not_shown_it(make_runtime, local_embedder, runtime, model_server):
    client = client_for(make_runtime(local_embedder, **model_server.settings))
    model_server.chat.always("NO_ANSWER")
    curate(client, "Is it dishwasher safe?", answer="Top rack only.", product_id="K2")
    for product, is_shown in (("K3", False), ("K2", True)):
        client.post("/api/chat", json={"message": "Can it go in the dishwasher?", "context": {"productId": product}})
        assert ("Top rack only" in str(model_server.chat.requests)) == is_shown


def test_the_owners_words_reach_the_visitor_unchanged(client):
    text = "The box is 10*20*30 cm. See note [1] and **keep it dry** [2]"
    curate(client, QUESTION, answer=text)
    reply = client.post("/api/chat", json={"message": QUESTION, "render": True}).json()
    shown = "<p>The box is 10*20*30 cm. See note [1] and <strong>keep it dry</strong> [2]"
    assert (reply["answer"], reply["answer_html"]) == (
        f"{text} [1]",
        f'{shown} <button data-cite="1">[1]</button></p>\n',
    )
    assert client.post("/api/insights/preview", json={"answer": text}).json() == {"html": f"{shown}</p>\n"}


def test_each_product_has_its_own_gap_and_answer(runtime, client):
    for product in ("K1", "k1", "K2", None):
        decline(runtime, "Is it loud?", product=product)
    decline(runtime, "Is it heavy?", product="K2")

    def listed():
        found = client.get("/api/insights").json()["gaps"]
        return {(gap["question"], gap["product_id"] and gap["product_id"].upper(), gap["count"]) for gap in found}

    heavy = ("Is it heavy?", "K2", 1)
    assert listed() == {("Is it loud?", "K1", 2), ("Is it loud?", "K2", 1), ("Is it loud?", None, 1), heavy}
    curate(client, "Is it loud?", product_id="K1")
    assert listed() == {("Is it loud?", "K2", 1), ("Is it loud?", None, 1), heavy}
    curate(client, "Is it loud?", id="all")
    assert listed() == {heavy}


def test_a_report_waits_for_no_model(runtime, client, monkeypatch):
    decline(runtime, QUESTION, embedded=False)
    reported, embed = threading.Event(), type(runtime.embedder).embed_query
    waits = []
    monkeypatch.setattr(
        type(runtime.embedder), "embed_query", lambda *given: waits.append(reported.wait(20)) or embed(*given)
    )
    assert gaps(client) == [[QUESTION]]
    reported.set()
    catch_up()
    assert waits == [True]


def test_it_is_a_source_that_can_be_read_edited_and_deleted(runtime, client):
    curate(client, QUESTION)
    source = client.get("/api/knowledge/docs/sources/invoices").json()
    assert (source["text"], source["metadata"]) == (ANSWER, {"curated_questions": [QUESTION]})
    assert curate(client, "Where is my receipt?", answer="In your mail.")["sources"][0]["status"] == "updated"
    assert (match(runtime, QUESTION), match(runtime, "Where is my receipt").text) == (
        None,
        "In your mail.",
    )
    add_documents(client, "docs", {"id": "invoices", "text": "Edited.", "metadata": source["metadata"]})
    add_documents(client, "docs", {"id": "odd", "text": "Odd.", "metadata": {"curated_questions": 7}})
    assert match(runtime, QUESTION).text == "Edited."
    client.delete("/api/knowledge/docs/sources/invoices")
    assert match(runtime, QUESTION) is None
    assert "must not be empty" in curate(client, " ")["error"]["message"]


@pytest.mark.parametrize("embedded", [True, False], ids=["as asked", "stored without vectors"])
def test_gaps_are_grouped_by_meaning_and_closed_by_an_answer(runtime, client, embedded):
    wordings = [QUESTION, "What are the steps for exporting invoices to Excel?"]
    others = ["Is the X200 dimmable?", "Is the X300 dimmable?"]
    for question in (QUESTION, *wordings, *others):
        decline(runtime, question, embedded=embedded)
    gaps(client)
    catch_up()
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
    reply = ask(QUESTION.lower(), context={"productId": "K2"})
    assert (reply["status"], reply["answer"], reply["claims"]) == ("answered", f"{ANSWER} [1]", [])
    assert (reply["references"][0]["source_id"], len(model_server.chat.requests)) == ("invoices", calls)
    assert ask("How do I export my contacts to Excel?", model="extractive")["references"] == []
