from datetime import UTC, datetime

import pytest

from tests.support.service import add_documents, bearer, client_for
from tests.support.shop import KETTLE, failure
from youju.db.keys import Keys
from youju.db.sources.conversations import Conversations


def chat(source_id, project, *times, **fields):
    said = [{"role": role, "content": role, "created_at": time} for time in times for role in ("user", "assistant")]
    return {"id": source_id, "title": f"On {source_id}", "project": project, "messages": said, **fields}


@pytest.fixture
def client(make_runtime, model_server):
    client = client_for(make_runtime(**model_server.settings_for("embedding"), timezone="UTC"))
    bases = {
        "work": [
            chat("long", "shop", "2025-11-30T10:00Z", "2025-12-31T20:00Z", "2026-02-01T00:00Z"),
            chat("undated", None, None),
            chat("began", "blog", None, created_at="2026-01-15T00:00Z"),
        ],
        "私人": [chat("trip", "travel", "2026-01-15T00:00Z")],
    }
    for name, chats in bases.items():
        assert client.post(f"/api/knowledge/{name}/conversations", json={"conversations": chats}).is_success
    add_documents(client, "work", KETTLE)
    return client


def listed(client, headers=None, **query):
    return client.get("/api/conversations", params=query, headers=headers)


def ids(client, **query):
    found, cursor = [], ""
    while cursor is not None:
        page = listed(client, limit=1, cursor=cursor, **query).json()
        found, cursor = found + [each["source_id"] for each in page["conversations"]], page["next_cursor"]
    return found


def test_conversations_come_latest_first_and_by_their_messages_times(client, database):
    assert ids(client) == ["long", "began", "trip", "undated"]
    assert listed(client).json()["conversations"][0] == {
        "knowledge": "work",
        "source_id": "long",
        "title": "On long",
        "project": "shop",
        "created_at": "2025-11-30T10:00:00Z",
        "last_message_at": "2026-02-01T00:00:00Z",
        "turns": 3,
    }
    assert ids(client, after="2026-01-01", before="2026-02-01") == ["began", "trip"]
    assert ids(client, after="2026-01-01", before="2026-01-02", timezone="Asia/Shanghai") == ["long"]
    assert ids(client, before="2025-12-01") == ids(client, after="2026-02-01T08:00:00 08:00") == ["long"]
    assert ids(client, knowledge="私人") == ids(client, knowledge="work,私人", project="travel") == ["trip"]
    [active], _ = Conversations(database).list(
        None, after=datetime(2025, 12, 1, tzinfo=UTC), before=datetime(2026, 1, 1, tzinfo=UTC)
    )
    assert (active.turn_indexes, active.active_at.day) == ([1], 31)


def test_mistakes_are_named_and_a_key_sees_only_its_bases(client, database):
    for query in ({"after": "soon"}, {"timezone": "Mars"}, {"cursor": "x"}):
        assert failure(listed(client, **query)) == (422, "invalid_request")
    assert failure(listed(client, knowledge="none")) == (404, "knowledge_not_found")
    key = bearer(Keys(database).create("work", "chat", knowledge=["work"])[0])
    page = listed(client, key, project="travel").json()
    assert (page["conversations"], page["projects"]) == ([], ["shop", "blog"])
    assert '"shop", "blog"' in page["notice"]
    assert failure(listed(client, key, knowledge="私人")) == (403, "forbidden")


def test_the_command_shows_the_same_in_the_users_zone(client, youju):
    assert youju("chats", "--json").succeeded().json == listed(client).json()
    lines = youju("chats", "-k", "work", "--after", "2026-01-20", YOUJU_TIMEZONE="Asia/Shanghai").out.splitlines()
    assert [line.split() for line in lines[1:]] == [["2026-02-01", "08:00", "On", "long", "shop", "3", "work", "long"]]
    youju("chats", "--project", "Shop").failed_with('"shop"')
    youju("chats", "--after", "soon").failed_with("2026-11-01")
