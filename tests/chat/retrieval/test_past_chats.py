"""Questions about past chats, with the real models and a fixed clock."""

from datetime import datetime
from pathlib import Path

import pytest

from tests.support.postgres import copy_of
from tests.support.service import add_documents, client_for
from youju.db.connection import Database
from youju.runtime import Runtime
from youju.settings import Settings
from youju_chat import service

NOW = "2026-01-07T10:00:00+08:00"
PUBLIC_CHATS = Path(__file__).parents[4] / "shared/data/chats"


def chat(id, title, time, *said, project="shop"):
    messages = [{"role": "assistant" if at else "user", "content": text} for at, text in enumerate(said)]
    return {"id": id, "title": title, "project": project, "created_at": time, "messages": messages}


CHATS = [
    chat(
        "old-cache",
        "Caching",
        "2025-10-02T03:00:00Z",
        "What should we use for caching?",
        "We decided on Redis for caching.",
    ),
    chat(
        "new-cache",
        "Cache review",
        "2025-12-31T03:00:00Z",
        "Is Redis still right for caching?",
        "Let me look at the caching code and the caching settings first.",
        "Now I am reading the caching metrics.",
        "Drop Redis: an in-process cache is enough for this traffic.",
    ),
    chat("paging", "分页方案", "2025-12-10T03:00:00Z", "订单列表的分页怎么做？", "用游标分页，按创建时间和 id 排序。"),
    chat(
        "old-paging", "分页方案初稿", "2025-08-10T03:00:00Z", "列表的分页方案用哪种？", "先用偏移量分页，实现最简单。"
    ),
    # Monday in Shanghai, and still Sunday in New York.
    chat(
        "logo",
        "Logo colours",
        "2026-01-04T18:00:00Z",
        "Which colour suits the logo?",
        "Dark green suits it.",
        project="brand",
    ),
]


@pytest.fixture(scope="module")
def stocked(postgres, migrated_template, local_embedder):
    with copy_of(postgres, migrated_template) as name:
        database = Database(lambda: postgres.url(name))
        runtime = Runtime(Settings(), database, embedder=local_embedder)
        client = client_for(runtime)
        client.post("/api/knowledge/chats/conversations", json={"conversations": CHATS}).raise_for_status()
        add_documents(client, "help", {"id": "fair", "text": "The December 2025 trade fair took place in Lyon."})
        yield runtime
        database.release()


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    class Clock(datetime):
        time = NOW

        @classmethod
        def now(cls, zone):
            return datetime.fromisoformat(cls.time).astimezone(zone)

    monkeypatch.setattr(service, "datetime", Clock)
    return Clock


@pytest.fixture
def client(stocked):
    return client_for(stocked)


def ask(client, message, timezone="Asia/Shanghai", **fields):
    body = {"message": message, "language": "auto", "timezone": timezone, **fields}
    return client.post("/api/chat", json=body).raise_for_status().json()


def cited(reply):
    return [reference["source_id"] for reference in reply["references"]]


@pytest.mark.parametrize(
    ("question", "first", "other"),
    [
        ("what did we decide about caching last week?", "new-cache", "old-cache"),
        ("what did we decide about caching in October?", "old-cache", "new-cache"),
        ("上个月聊的分页方案", "paging", "old-paging"),
        ("去年8月聊的分页方案", "old-paging", "paging"),
    ],
)
def test_a_time_puts_its_conversations_first_and_hides_nothing(client, question, first, other):
    found = client.post("/api/search", json={"query": question, "timezone": "Asia/Shanghai"}).json()
    sources = [result["source_id"] for result in found["results"]]
    assert (sources[0], other in sources, found["date_range"]["empty"]) == (first, True, False)
    assert cited(ask(client, question))[0] == first


def test_the_later_decision_leads_with_its_conclusion_and_both_are_dated(client):
    reply = ask(client, "What did we decide about Redis for caching?")
    assert cited(reply) == ["new-cache", "old-cache"]
    answer = reply["answer"]
    assert answer.index("2025-12-31") < answer.index("in-process") < answer.index("Earlier · 2025-10-02")
    assert "Let me look" not in answer


def test_a_time_without_conversations_is_named(client):
    reply = ask(client, "what did we decide about caching yesterday?")
    assert reply["answer"].startswith("No conversation is from 2026-01-06. This is from another time:")
    assert reply["date_range"]["empty"] and "new-cache" in cited(reply)


@pytest.mark.parametrize(
    ("question", "timezone", "listed"),
    [
        ("what did I work on last week?", "Asia/Shanghai", ["new-cache"]),
        ("what did I work on last week?", "America/New_York", ["logo", "new-cache"]),
        ("上个月都聊了哪些事", "Asia/Shanghai", ["new-cache", "paging"]),
        ("what have we been discussing in brand?", "Asia/Shanghai", ["logo"]),
        ("last month", "Asia/Shanghai", ["new-cache", "paging"]),
    ],
)
def test_a_question_with_no_subject_but_a_time_or_a_project_gets_a_dated_list(client, question, timezone, listed):
    reply = ask(client, question, timezone)
    assert cited(reply) == listed
    assert reply["answer"].count("\n- 202") + reply["answer"].startswith("- 202") == len(listed)


def test_an_overview_of_an_empty_time_and_an_unknown_subject_are_declined(client):
    empty = ask(client, "what did I work on yesterday?")
    assert (empty["status"], cited(empty)) == ("refused", [])
    assert empty["answer"] == "No conversation is from 2026-01-06."
    assert cited(ask(client, "what did we decide about Kubernetes last week?")) == []


def test_an_llm_summarises_an_overview_from_dated_sources(stocked, model_server):
    client = client_for(Runtime(Settings(**model_server.settings), stocked.database, embedder=stocked.embedder))
    model_server.chat.script("You dropped Redis [1] and chose cursors [2].")
    reply = ask(client, "what did I work on last month?")
    prompt = "\n".join(model_server.chat.requests[0].texts)
    assert 'date="2025-12-31"' in prompt and "Today is Wednesday, 2026-01-07" in prompt and "偏移量" not in prompt
    assert cited(reply) == ["new-cache", "paging"]
    assert "means 2025-12-01 to 2025-12-31" in prompt


def test_the_chat_where_something_was_said_is_found_at_its_turn(client):
    (reference, *_) = ask(client, "find the chat where we picked a colour for the logo")["references"]
    assert (reference["source_id"], reference["turn_index"]) == ("logo", 0)


def test_to_a_document_a_date_is_a_keyword(client):
    reply = ask(client, "Where was the December 2025 trade fair?")
    assert (cited(reply), "date_range" in reply) == (["fair"], False)


@pytest.mark.reference
@pytest.mark.parametrize("timezone", ["Asia/Shanghai", "America/Los_Angeles"])
def test_each_public_chat_is_listed_on_the_day_after_it(make_runtime, clock, timezone):
    from datetime import timedelta
    from zoneinfo import ZoneInfo

    from youju_ingest.readers import read_paths
    from youju_ingest.service import IngestService

    runtime = make_runtime()
    folders = [PUBLIC_CHATS / name for name in ("chatgpt", "claude-ai", "claude-code", "codex")]
    list(IngestService(runtime).write("chats", read_paths(folders)))
    client = client_for(runtime)
    dated = [one for one in client.get("/api/conversations").json()["conversations"] if one["last_message_at"]]
    assert len(dated) > 5
    for conversation in dated:
        held = datetime.fromisoformat(conversation["last_message_at"]).astimezone(ZoneInfo(timezone))
        clock.time = (held + timedelta(days=1)).isoformat()
        assert conversation["source_id"] in cited(ask(client, "What did we discuss yesterday?", timezone))


def test_to_conversations_without_dates_a_date_is_a_keyword_too(make_runtime):
    client = client_for(make_runtime())
    undated = [
        chat(month, "", None, "When was the trip?", f"We went camping in {month}.") for month in ("June", "July")
    ]
    client.post("/api/knowledge/chats/conversations", json={"conversations": undated}).raise_for_status()
    for month in ("June", "July"):
        found = client.post("/api/search", json={"query": f"camping in {month}"}).json()
        assert (found["results"][0]["source_id"], "date_range" in found) == (month, False)
