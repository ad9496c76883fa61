"""The demo as a shopper tries it, without an LLM."""

import pytest

from tests.support.postgres import copy_of
from tests.support.service import client_for
from youju.db.connection import Database
from youju.runtime import Runtime
from youju.settings import Settings
from youju_cli.serving import demo


@pytest.fixture(scope="module")
def ask(postgres, migrated_template, local_embedder):
    with copy_of(postgres, migrated_template) as name:
        database = Database(lambda: postgres.url(name))
        runtime = Runtime(Settings(), database, embedder=local_embedder)
        demo.load(runtime)
        client = client_for(runtime)

        def ask(message, page="K2", after=None):
            body = {"message": message, "context": {"productId": page}, "session_id": after and after["session_id"]}
            shop = {"knowledge": demo.SHOP_BASES} if page else {}
            return client.post("/api/chat", json=body | shop | {"explain": True}).raise_for_status().json()

        yield ask
        database.release()


def cited(reply):
    return [reference["source_id"] for reference in reply["references"]]


@pytest.mark.parametrize(
    ("question", "page"),
    [
        ("烧水声音大不大", "K2"),
        ("Is it dishwasher safe?", "K2"),
        ("What is the price of the K2?", "K2"),
    ],
)
def test_the_product_is_no_evidence(ask, question, page):
    reply = ask(question, page)
    assert reply["status"] != "answered", reply["explain"]


def test_a_chat_that_names_the_product_is_no_evidence(ask):
    assert "design/stock.json" not in str(cited(ask("K2 多少钱？", None)))


@pytest.mark.parametrize("question", ["屏幕显示 E01", "it shows E01"])
def test_a_code_is_looked_up_in_the_pages_manual(ask, question):
    reply = ask(question)
    assert (cited(reply), "干烧" in reply["answer"]) == (["kettles/k2.md"], True), reply["explain"]


def test_no_sentence_on_another_matter_is_given_in_bold(ask):
    assert "**青岚 K2 的保修期" not in ask("拆封了还能退吗")["answer"]


@pytest.mark.parametrize("question", ["保修多久", "怎么除垢", "运费怎么算", "怎么退货"])
def test_one_section_answers_one_question(ask, question):
    assert len(cited(ask(question))) == 1


def test_this_one_is_the_pages_product(ask):
    first = ask("K1 的功率是多少")
    assert cited(ask("它的容量呢", after=first)) == ["kettles/k1.md"]
    assert cited(ask("那这款的容量是多少", after=first)) == ["kettles/k2.md"]
    moved = ask("那这个呢？", "K3", after=ask("保修多久"))
    assert (cited(moved), "三年" in moved["answer"]) == (["kettles/k3.md"], True)


def test_a_refusal_offers_the_nearest_passages_unless_it_is_off_the_topic(ask):
    assert ask("烧水声音大不大")["related"][0]["source_id"] == "kettles/k2.md"
    reply = ask("Who won the 1998 World Cup?")
    assert (reply["related"], "knowledge base" in reply["answer"], "其他知识库" in reply["answer"]) == (
        [],
        False,
        False,
    )
