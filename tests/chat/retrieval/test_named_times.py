"""Loosely worded questions about yesterday, among older chats and documents that repeat their words."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.postgres import copy_of
from tests.support.service import add_documents, client_for
from youju.db.connection import Database
from youju.runtime import Runtime
from youju.settings import Settings

# A question, its words in an older chat, and what was asked and answered yesterday.
TOPICS = {
    "cache": ("昨天我们讨论缓存时怎么说的", "讨论缓存", "热点数据放在哪里？", "放进 Redis 缓存，过期时间五分钟。"),
    "paging": ("昨天聊分页的时候是怎么定的", "聊分页", "订单列表翻到后面很慢。", "分页改用游标，按创建时间排序。"),
    "logs": ("昨天说到日志那块结论是什么", "说到日志", "磁盘快满了，怎么办？", "日志只保留三十天，之后归档。"),
    "deploy": ("我们昨天商量部署的事最后怎么样了", "商量部署", "新版本怎么上线？", "用蓝绿部署，先切百分之十的流量。"),
    "login": ("昨天关于登录我们是怎么讨论的", "讨论登录", "用户总是掉线。", "登录后发刷新令牌，有效期两周。"),
    "index": ("昨天提到索引时说了什么", "提到索引", "这条查询要三秒。", "给 user_id 加一个索引就够了。"),
    "queue": (
        "what did we say yesterday when we discussed the queue",
        "discussed the queue",
        "Jobs get lost on restart.",
        "Put them on an SQS queue.",
    ),
    "fonts": (
        "what was said yesterday when we talked about fonts",
        "talked about fonts",
        "The headings look thin.",
        "Switch the font to Inter Bold.",
    ),
}
ONLY_OLDER = {
    "invoice": ("昨天我们讨论发票时怎么说的", "发票怎么开？", "我们讨论发票时定了只开电子发票。"),
    "backup": (
        "what did we decide about backups yesterday",
        "How often are backups made?",
        "We decided on nightly backups.",
    ),
}


def chat(id, days_ago, *said):
    messages = [{"role": "assistant" if at else "user", "content": text} for at, text in enumerate(said)]
    return {"id": id, "created_at": (datetime.now(UTC) - timedelta(days_ago)).isoformat(), "messages": messages}


def stock(client):
    chats = [chat(name, 40, *said) for name, (_, *said) in ONLY_OLDER.items()]
    for name, (question, words, *said) in TOPICS.items():
        older = (f"When we {words}, what did we say?", f"When we {words}, we said to wait.")
        older = older if question.isascii() else (f"上次我们{words}时是怎么说的？", f"我们{words}时说，先不改。")
        chats += [chat(name, 1, *said), chat(f"older-{name}", 40, *older)]
    client.post("/api/knowledge/chats/conversations", json={"conversations": chats}).raise_for_status()
    add_documents(
        client,
        "help",
        {"id": "stand-up", "text": "Begin each stand-up by asking: what did we discuss yesterday?"},
        {"id": "晨会", "text": "晨会先回顾：昨天我们聊了什么，讨论了什么。"},
        {"id": "refund", "text": "An order placed yesterday can be cancelled for free until it ships."},
    )


@pytest.fixture(scope="module")
def client(postgres, migrated_template, local_embedder):
    with copy_of(postgres, migrated_template) as name:
        database = Database(lambda: postgres.url(name))
        stock(client := client_for(Runtime(Settings(timezone="UTC"), database, embedder=local_embedder)))
        yield client
        database.release()


def search(client, query):
    return client.post("/api/search", json={"query": query}).json()


def cited(client, question):
    return [each["source_id"] for each in client.post("/api/chat", json={"message": question}).json()["references"]]


@pytest.mark.parametrize("name", TOPICS)
def test_the_chat_of_the_named_time_leads(client, name):
    question = TOPICS[name][0]
    assert (search(client, question)["results"][0]["source_id"], cited(client, question)[0]) == (name, name)


@pytest.mark.parametrize("name", ONLY_OLDER)
def test_a_chat_of_that_time_on_another_subject_does_not(client, name):
    assert search(client, ONLY_OLDER[name][0])["results"][0]["source_id"] == name


def test_part_of_a_subject_is_no_answer_and_a_document_may_speak_of_yesterday(client):
    assert "paging" not in cited(client, "昨天我们讨论订单退款时怎么说的")
    assert search(client, "can I cancel an order I placed yesterday")["results"][0]["source_id"] == "refund"


@pytest.mark.parametrize("query", ["what did we discuss yesterday", "昨天我们聊了什么", "yesterday"])
def test_a_search_with_no_subject_gives_that_times_chats(client, query):
    found = search(client, query)
    assert {result["source_id"] for result in found["results"]} <= TOPICS.keys() and "weak" not in found


def test_a_search_says_when_nothing_matches_well(client):
    weak = [
        "weak" in search(client, query) for query in ("asdf qwer zxcv", "红烧肉做法", "Redis", "how long are logs kept")
    ]
    assert weak == [True, True, False, False]
