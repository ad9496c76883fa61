"""What users ask a shop, answered by the real local models, with the reranker and without."""

import pytest

from tests.support.look_alikes import CONVERSATIONS, GENERAL, MODELS, manual
from tests.support.postgres import copy_of
from tests.support.service import add_documents, client_for
from youju.db.connection import Database
from youju.runtime import Runtime
from youju.settings import Settings
from youju_chat.retrieval.hybrid import HybridRetriever


@pytest.fixture(scope="module")
def stocked(postgres, migrated_template, local_embedder):
    with copy_of(postgres, migrated_template) as name:
        database = Database(lambda: postgres.url(name))
        client = client_for(Runtime(Settings(), database, embedder=local_embedder))
        add_documents(client, "manuals", *map(manual, MODELS))
        add_documents(client, "help", *GENERAL)
        client.post("/api/knowledge/chats/conversations", json={"conversations": CONVERSATIONS}).raise_for_status()
        yield database
        database.release()


@pytest.fixture(scope="module")
def reranked(stocked, local_embedder):
    return client_for(Runtime(Settings(), stocked, embedder=local_embedder))


@pytest.fixture(scope="module")
def unreranked(stocked, local_embedder):
    return client_for(Runtime(Settings(rerank_provider="none"), stocked, embedder=local_embedder))


@pytest.fixture(params=["reranked", "unreranked"])
def client(request):
    return request.getfixturevalue(request.param)


def ask(client, *messages, **fields):
    """The reply to the last of several messages in one session."""
    reply = {"session_id": None}
    for message in messages:
        body = {"message": message, "session_id": reply["session_id"], "language": "auto", "explain": True}
        reply = client.post("/api/chat", json=body | fields).raise_for_status().json()
    return reply


def search(client, query, **fields):
    results = client.post("/api/search", json={"query": query, **fields}).raise_for_status().json()["results"]
    return [result["source_id"] for result in results]


def assert_answer(reply, source, fact):
    cited = [reference["source_id"] for reference in reply["references"]]
    assert (reply["status"], cited) == ("answered", [source]), reply["explain"]
    assert fact in reply["answer"]
    assert len(reply["answer"].encode()) <= 600


def assert_declined(reply):
    assert reply["status"] in ("clarify", "refused"), (reply["answer"], reply["explain"])
    assert reply["references"] == []


@pytest.mark.parametrize(
    ("question", "source", "fact"),
    [
        ("X217 的功率是多少？", "x217", "1255"),
        ("ｘ２１７的保修期多久", "x217", "29 个月"),
        ("退貨運費由誰承擔？", "returns", "买家"),
        ("会员积分多久过期", "members", "兩年"),
        ("HOW LONG IS THE HERON CAMERA WARRANTY?", "camera", "eighteen months"),
        ("ERR_4471", "errors", "| ERR_4471 | The clock drifted | Enable NTP |"),
        ("err_4471 是什么意思？", "errors", "Enable NTP"),
        ("What does getUserById do?", "sdk", "load one account"),
        ("寄到欧洲的包裹几天能到？", "shipping", "nine working days"),
        ("How often should the water purifier's filter be replaced?", "purifier", "六个月"),
        ("How do I restore the factory settings of the router?", "router", "3. Wait for the blue light."),
        ("Which port does the staging database use?", "queue", "5433"),
        ("X205 的退货运费谁承担？", "returns", "买家"),
    ],
)
def test_a_question_is_answered_from_its_source(client, question, source, fact):
    assert_answer(ask(client, question), source, fact)


@pytest.mark.parametrize(
    ("question", "source", "fact", "left_out"),
    [
        ("可以开发票吗？", "faq", "电子票据", "付款方式"),
        ("Which message queue did we pick for billing jobs?", "queue", "SQS", "should we pick"),
        ("详情页的缓存多久过期？", "cache", "五分钟", "应该多久"),
        ("X226 多少钱？", "prices", "| 259 |", "X225"),
        ("X227 的价格是多少？", "prices", "| 329 |", "X226"),
        ("What causes ERR_4472?", "errors", "The disk is full", "ERR_4471"),
    ],
)
def test_the_answer_is_quoted_and_not_what_surrounds_it(client, question, source, fact, left_out):
    reply = ask(client, question)
    assert_answer(reply, source, fact)
    assert left_out not in reply["answer"]


@pytest.mark.parametrize(
    "question",
    [
        "明天上海的天气怎么样？",
        "Who won the 1998 World Cup?",
        "X999 的功率是多少？",
        "ERR_9999",
        "X217 支持蓝牙连接吗？",
    ],
)
def test_what_the_sources_lack_is_declined(client, question):
    assert_declined(ask(client, question))


@pytest.mark.parametrize(
    "question", ["怎么办？", "help", "这个怎么用", "it doesn't work", "这款的功率是多少？", "功率是多少？"]
)
def test_a_vague_question_is_met_with_the_nearest_topics(client, question):
    reply = ask(client, question)
    assert reply["status"] == "clarify", reply["explain"]
    assert reply["explain"]["gate"]["topics"][0] in reply["answer"]


@pytest.mark.parametrize(
    ("message", "opening"),
    [("你好", "很乐意"), ("好的，谢谢！", "很乐意"), ("Hi there", "Happy"), ("ok thanks", "Happy")],
)
def test_a_greeting_or_thanks_is_met_with_an_invitation(client, message, opening):
    reply = ask(client, "X217 的功率是多少？", message)
    assert_declined(reply)
    assert reply["answer"].startswith(opening)


on_the_x223_page = pytest.mark.parametrize(
    "context",
    [{"productId": "X223"}, {"skuId": "x223-blk"}, {"url": "http://www.shop.example/item?utm_source=ad&id=223#specs"}],
)


@on_the_x223_page
@pytest.mark.parametrize("question", ["这款的功率是多少？", "功率多大"])
def test_the_page_picks_its_own_manual_among_look_alikes(client, context, question):
    assert_answer(ask(client, question, context=context), "x223", "1345")


@on_the_x223_page
def test_the_page_picks_its_own_manual_in_another_language(reranked, unreranked, context):
    question = "What is the rated power of this one?"
    assert_answer(ask(reranked, question, context=context), "x223", "1345")
    assert search(unreranked, question, context=context)[0] == "x223"


def test_no_sentence_is_bold_unless_it_is_clearly_ahead(reranked):
    assert "**额定功率为 1135 瓦。**" in ask(reranked, "X209 的额定功率是多少？")["answer"]
    reply = ask(reranked, "What is the rated power of the X209?")
    assert_answer(reply, "x209", "1135")
    assert "**" not in reply["answer"]


@pytest.mark.parametrize("question", ["X217 多少钱？", "X217 是哪里生产的？"])
def test_naming_a_product_is_no_evidence(client, question):
    assert_declined(ask(client, question))


def test_the_page_does_not_hide_the_general_page_or_a_product_that_is_named(client):
    context = {"productId": "X223", "url": "https://shop.example/item?id=223"}
    assert_answer(ask(client, "退货运费由谁承担？", context=context), "returns", "买家")
    assert_answer(ask(client, "这款可以无理由退货吗？", context=context), "returns", "七天")
    assert_answer(ask(client, "X204 的功率是多少？", context=context), "x204", "1060")


def test_a_sibling_does_not_answer_for_this_one(client):
    assert_answer(ask(client, "这款怎么开启童锁？", context={"productId": "X201"}), "x201", "三秒")
    assert_declined(ask(client, "这款怎么开启童锁？", context={"productId": "X223"}))
    assert_declined(ask(client, "怎么开启童锁？", context={"productId": "X223"}))
    assert_declined(ask(client, "这款怎么开启童锁？", context={"productId": "880213"}))
    assert ask(client, "哪款可以开启童锁？", context={"productId": "X223"})["related"][0]["source_id"] == "x201"


def test_after_a_move_to_another_page_it_is_that_pages_product(client):
    first = ask(client, "X217 的功率是多少？", context={"productId": "X217", "skuId": "X217-BLK"})
    body = {"message": "它的保修期呢？", "session_id": first["session_id"], "explain": True}
    for context in ({"productId": "X204"}, {"productId": "X204", "skuId": "X217-BLK"}):
        assert_answer(client.post("/api/chat", json=body | {"context": context}).json(), "x204", "16 个月")


@pytest.mark.parametrize(
    ("messages", "source", "fact"),
    [
        (["X217 的功率是多少？", "它的保修期呢？"], "x217", "29 个月"),
        (["X217 的功率是多少？", "它的容量呢？", "保修多久？"], "x217", "29 个月"),
        (["X217 的功率是多少？", "what about the 保修期"], "x217", "29 个月"),
        (["X217 的保修期多久？", "退款多久能返回？", "功率呢？"], "x217", "1255"),
        (["X217 的功率是多少？", "怎么开启童锁呢？"], "x201", "三秒"),
        (["X217 的功率是多少？", "那 X218 呢？"], "x218", "1270"),
        (["X217 的功率是多少？", "退款多久能返回？"], "returns", "三个工作日"),
        (["X217 的功率是多少？", "明天天气怎么样？", "它的保修期呢？"], "x217", "29 个月"),
        (["明天天气怎么样？", "退货运费由谁承担？"], "returns", "买家"),
        (["这款的功率是多少？", "X210"], "x210", "1150"),
        (["山岚空调的滤网多久清洗？", "它的安装费用是多少？"], "conditioner", "两百元"),
        (["What area does the Falcon router cover?", "How long is its warranty?"], "router", "three years"),
        (["Does the Heron camera record in 4K?", "And the warranty?"], "camera", "eighteen months"),
        (["Does the Heron camera record in 4K?", "Who pays customs duties?"], "shipping", "recipient"),
    ],
)
def test_a_later_question_is_read_in_the_light_of_earlier_ones(client, messages, source, fact):
    assert_answer(ask(client, *messages), source, fact)


@pytest.mark.parametrize("model", [200, 209, 229])
@pytest.mark.parametrize("sequel", ["容量呢？", "容量多大", "保修期呢"])
def test_a_question_without_a_subject_keeps_to_the_product_last_talked_of(client, model, sequel):
    assert_answer(ask(client, f"X{model} 的功率是多少？", sequel), f"x{model}", sequel[:2])


def test_a_sibling_does_not_answer_a_sequel(client):
    assert_declined(ask(client, "X217 的功率是多少？", "童锁呢？"))


@pytest.mark.parametrize(
    ("question", "source", "fact"),
    [
        ("What did we decide last month about the message queue?", "queue", "SQS"),
        ("Remind me what I said about the staging database", "queue", "5433"),
        ("上个月我们讨论的详情页缓存，结论是什么？", "cache", "五分钟"),
        ("不好意思打扰一下，想问下退款多久能返回呀，谢谢", "returns", "三个工作日"),
        ("Hi there! I was wondering if you could tell me who pays customs duties. Thanks!", "shipping", "recipient"),
        ("我上周给我妈买了一个 X217，她平时很爱喝茶，额定功率是多少？", "x217", "1255"),
    ],
)
def test_the_words_around_a_question_are_not_missing_evidence(client, question, source, fact):
    assert_answer(ask(client, question), source, fact)


@pytest.mark.parametrize(
    "question",
    [
        "What did we decide last month about Kubernetes?",
        "上次我们讨论了什么？",
        "I bought a toaster from you. Is it dishwasher safe?",
    ],
)
def test_the_words_around_a_question_are_no_evidence_either(client, question):
    assert_declined(ask(client, question))


@pytest.mark.parametrize(
    ("question", "facts"),
    [("X217 的额定功率是多少？保修期多久？", ["1255", "29 个月"]), ("X217 和 X218 的功率是多少？", ["1255", "1270"])],
)
def test_every_part_of_a_question_is_answered(client, question, facts):
    reply = ask(client, question)
    assert [fact for fact in facts if fact in reply["answer"]] == facts, reply["explain"]


@pytest.mark.parametrize(
    "question", ["Who invented getUserById?", "你好，想问下有实体店吗，谢谢", "我买了一个 X217，怎么开启童锁？"]
)
def test_the_reranker_tells_a_shared_word_from_an_answer(reranked, question):
    assert_declined(ask(reranked, question))


def test_an_earlier_answer_does_not_answer_a_question_about_something_else(client):
    assert_declined(ask(client, "X217 的功率是多少？", "明天上海的天气怎么样？"))


@pytest.mark.parametrize("query", ["getUserById", "get user by id", "MAX_PAGE_SIZE", "page size", "v2.1"])
def test_identifiers_are_found_whole_and_by_part(client, query):
    assert search(client, query)[0] == "sdk"


def test_after_a_long_story_the_source_is_at_least_offered(client):
    reply = ask(client, "My nephew played with everything over the holidays. How do I restore the factory settings?")
    assert [*reply["references"], *reply["related"]][0]["source_id"] == "router"


def test_the_question_is_searched_whole_beside_its_parts(reranked, monkeypatch):
    searched, search_once = [], HybridRetriever._search
    monkeypatch.setattr(
        HybridRetriever, "_search", lambda *given: searched.append(given[1].asked.query_str) or search_once(*given)
    )
    search(reranked, "customs duties and taxes", knowledge=["help"])
    assert sorted(searched) == ["customs duties", "customs duties and taxes", "customs taxes"]
