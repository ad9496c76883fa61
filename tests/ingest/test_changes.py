"""What a second write makes of the first: dates, moved files, older copies, mended files."""

import json
from dataclasses import replace
from datetime import UTC, datetime

from tests.support.index import assert_consistent, candidates, conversation, write
from tests.support.service import add_documents
from youju.db.catalog import Catalog
from youju.db.sources.store import SourceStore
from youju.sources import Conversation, Document, Message, Unread
from youju_ingest.service import IngestService


def day(number):
    return datetime(2025, 3, number, tzinfo=UTC)


def timed(turns, **fields):
    chat = conversation(turns, **fields)
    messages = (replace(message, created_at=day(1 + index // 2)) for index, message in enumerate(chat.messages))
    return replace(chat, messages=tuple(messages))


def upload(client, name, content, /, **form):
    return client.post("/api/knowledge/docs/files", files={"file": (name, content)}, data=form)


def listed(client, **query):
    return client.get("/api/knowledge/docs/sources", params=query).json()


def test_a_new_date_embeds_nothing_and_a_touch_changes_nothing(runtime):
    def written(**dates):
        [outcome] = write(runtime, Document("a", "text", **dates))
        return outcome.status, outcome.embedded, candidates(runtime, "text").matches[0].metadata["created_at"][:10]

    assert written(modified_at=day(5)) == ("added", 1, "2025-03-05")
    assert written(modified_at=day(9)) == ("unchanged", 0, "2025-03-05")
    assert written(modified_at=day(2)) == ("unchanged", 0, "2025-03-02")
    assert written(url="https://example.com/a") == ("updated", 0, "2025-03-02")
    assert written(created_at=day(20), modified_at=day(1)) == ("updated", 0, "2025-03-20")


def test_times_added_to_a_chat_embed_nothing_and_outlast_a_reindex(runtime, make_runtime):
    write(runtime, conversation(2))
    assert [(outcome.status, outcome.embedded) for outcome in write(runtime, timed(2))] == [("updated", 0)]
    write(runtime, dated := Document("a", "text", created_at=day(3)))
    other = make_runtime(type(runtime.embedder)(model_name="other"))
    IngestService(other).reindex()
    assert [outcome.status for outcome in write(other, timed(2), dated)] == ["unchanged"] * 2
    days = {match.metadata.get("turn_index"): match.metadata["created_at"] for match in candidates(other, "x").matches}
    assert days == {0: day(1).isoformat(), 1: day(2).isoformat(), None: day(3).isoformat()}


def test_a_message_without_a_time_takes_that_of_its_turn(runtime):
    said = [("user", None), ("assistant", day(1)), ("assistant", None), ("user", None), ("assistant", day(4))]
    write(runtime, Conversation("c", tuple(Message(str(n), role, "x", time) for n, (role, time) in enumerate(said))))
    messages = Catalog(runtime.database).source("docs", "c").messages
    assert [message.created_at.day for message in messages] == [1, 1, 1, 4, 4]


def test_a_moved_file_reuses_its_vectors(runtime):
    write(runtime, Document("old/a.md", "some text", "A"))
    assert write(runtime, Document("new/a.md", "some text", "A"))[0].embedded == 0
    write(runtime, Document("old/b.txt", "named after its file", "b"))
    assert write(runtime, Document("old/c.txt", "named after its file", "c"))[0].embedded == 0


def test_an_older_copy_from_a_file_replaces_nothing(runtime):
    for name, make in {"timed": timed, "untimed": conversation}.items():
        write(runtime, make(3, source_id=name), origin="new.json")
        [older] = write(runtime, make(2, source_id=name, keep_newer=True), origin="old.json")
        assert (older.status, older.nodes) == ("unchanged", 9) and "later copy" in older.warning
        assert Catalog(runtime.database).delete_origin("docs", "old.json") == 0
        assert write(runtime, timed(2, source_id=name, keep_newer=True))[0].status == "unchanged"
        assert write(runtime, make(4, source_id=name, keep_newer=True))[0].status == "updated"
        assert write(runtime, make(1, source_id=name))[0].status == "updated"
    rewound = timed(1, source_id="rewound", keep_newer=True, modified_at=day(20))
    write(runtime, longer := timed(3, source_id="rewound", keep_newer=True))
    assert [outcome.status for outcome in write(runtime, rewound, longer)] == ["updated", "unchanged"]


def test_an_older_copy_loses_to_a_newer_one_that_is_written_at_the_same_time(runtime, monkeypatch):
    write(runtime, timed(3))
    monkeypatch.setattr(SourceStore, "known", lambda *_: {})
    assert write(runtime, timed(2, keep_newer=True))[0].status == "unchanged"
    assert len(Catalog(runtime.database).source("docs", "chat").messages) == 6
    assert_consistent(runtime.database)


def test_a_mended_file_loses_its_failure(client, runtime):
    def lines(*records):
        return "\n".join(record if isinstance(record, str) else json.dumps(record) for record in records)

    chat = {"id": "0" * 8 + "-0000" * 3 + "-" + "0" * 12, "messages": [{"role": "user", "content": "hello"}]}
    for name, record in {"docs.jsonl": {"id": "a", "text": "hello"}, "chats.jsonl": chat}.items():
        for _ in range(2):
            upload(client, name, lines(record, '{"broken": }'))
            assert [source["id"] for source in listed(client)["sources"] if source["error"]] == [name]
        upload(client, name, lines(record))
        assert not any(source["error"] for source in listed(client)["sources"])
    write(runtime, Unread("a.zip", "failed", "Cut."), Unread("a.zip2", "failed", "Cut."))
    write(runtime, Document("a.zip/readme.md", "text"))
    assert [source["id"] for source in listed(client)["sources"] if source["error"]] == ["a.zip2"]
    assert_consistent(runtime.database)


def test_documents_are_redacted(runtime):
    secret = Document("env", "token = ghp_" + "a1B2" * 9)
    assert write(runtime, secret)[0].redactions == 1
    assert "ghp_" not in Catalog(runtime.database).source("docs", "env").text


def test_an_upload_keeps_its_name_and_may_be_told_not_to_create_its_base(client):
    assert upload(client, "a.txt", "text", create="false").json()["error"]["code"] == "knowledge_not_found"
    assert upload(client, 'the "a".txt', "text").json()["sources"][0]["id"] == 'the "a".txt'
    assert upload(client, "a.txt", "text", create="false", name="x/%22.txt").json()["sources"][0]["id"] == "x/%22.txt"


def test_sources_are_filtered_sorted_paged_and_deleted_by_path(client, runtime):
    def ids(**query):
        found, cursor = [], ""
        while cursor is not None:
            page = listed(client, limit=1, cursor=cursor, **query)
            found, cursor = found + [source["id"] for source in page["sources"]], page["next_cursor"]
        return found

    add_documents(client, "docs", {"id": "b/1", "title": "apple", "text": "x", "created_at": "2025-03-01"})
    write(runtime, Unread("c", "failed", "Cut."))
    write(runtime, Document("a", "x", "Zebra 100%", warning="Page 2 could not be read."))
    assert (ids(), ids(sort="title")) == (["a", "b/1", "c"], ["b/1", "c", "a"])
    assert (ids(sort="updated"), ids(sort="status")) == (["a", "c", "b/1"], ["c", "a", "b/1"])
    assert (ids(q="APP"), ids(q="%"), ids(q="B/")) == (["b/1"], ["a"], ["b/1"])
    assert client.get("/api/knowledge/docs/sources/a").json()["syntax"] == "markdown"
    first, second, _ = listed(client)["sources"]
    assert first["warning"] and datetime.fromisoformat(second["created_at"]) == day(1)
    assert listed(client, cursor="nonsense")["error"]["code"] == "invalid_request"
    assert Catalog(runtime.database).delete_path("docs", "b/") == 1 and ids() == ["a", "c"]
