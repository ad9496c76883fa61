import itertools
import threading
import time
from dataclasses import replace
from datetime import datetime

import pytest

from tests.support.index import assert_consistent, candidates, conversation, in_bases, texts, write
from youju.db.catalog import Catalog, KnowledgeInfo
from youju.db.sources.store import SourceStore
from youju.deadline import Deadline
from youju.errors import CancelledError, InvalidRequestError, KnowledgeNotFoundError, SourceNotFoundError
from youju.sources import Conversation, Document, Message, Unread
from youju_ingest import service
from youju_ingest.indexing import admission
from youju_ingest.service import IngestService

MANUAL = Document("manual", "# Power\n\nIt draws 200 W.\n\n# Warranty\n\nTwo years.", "X200")


@pytest.fixture
def catalog(database):
    yield Catalog(database)
    assert_consistent(database)


def summary(outcomes):
    return [(outcome.status, outcome.embedded) for outcome in outcomes]


def test_repeating_a_write_embeds_nothing(runtime, catalog):
    assert summary(write(runtime, MANUAL, conversation(2))) == [("added", 2), ("added", 6)]
    embedded = runtime.embedder.embedded
    again = write(runtime, MANUAL, conversation(2))
    assert [(outcome.status, outcome.nodes) for outcome in again] == [("unchanged", 2), ("unchanged", 6)]
    assert runtime.embedder.embedded == embedded
    assert catalog.knowledge() == [KnowledgeInfo("docs", 2, 8)]


def test_an_edit_replaces_the_source_and_embeds_only_what_changed(runtime, catalog):
    write(runtime, MANUAL)
    edited = replace(MANUAL, text="# Size\n\nSmall.\n\n" + MANUAL.text.replace("Two", "Three"))
    assert summary(write(runtime, edited)) == [("updated", 2)]
    assert not any("Two" in text for text in texts(runtime))
    assert catalog.source("docs", "manual").text == edited.text


def test_a_grown_conversation_embeds_only_its_new_turns_even_in_another_project(runtime, catalog):
    write(runtime, conversation(3, project="old"))
    assert summary(write(runtime, conversation(4, project="old"))) == [("updated", 3)]
    assert summary(write(runtime, conversation(5, project="new"))) == [("updated", 3)]
    assert {match.metadata["project"] for match in candidates(runtime, "question").matches} == {"new"}
    assert [message.turn_index for message in catalog.source("docs", "chat").messages] == sorted([*range(5)] * 2)


def test_a_change_of_metadata_strategy_or_recipe_is_an_update_that_embeds_nothing(runtime, catalog, monkeypatch):
    write(runtime, MANUAL, conversation(2))
    assert summary(write(runtime, replace(MANUAL, metadata={"product_id": "X200"}))) == [("updated", 0)]
    assert summary(write(runtime, conversation(2), strategy="turn")) == [("updated", 0)]
    assert catalog.source("docs", "chat").info.nodes == 2
    monkeypatch.setattr(admission, "CHUNKER_VERSION", admission.CHUNKER_VERSION + 1)
    assert summary(write(runtime, conversation(2), strategy="turn")) == [("updated", 0)]


def test_a_document_may_replace_a_conversation(runtime, catalog):
    write(runtime, conversation(2, "same"))
    write(runtime, Document("same", "Now a document."))
    stored = catalog.source("docs", "same")
    assert (stored.info.kind, stored.messages, texts(runtime)) == ("document", [], ["Now a document."])


def test_the_later_of_two_items_with_one_id_wins(runtime, catalog):
    outcomes = write(runtime, Document("a", "first"), Document("b", "other"), *[Document("a", "second")] * 2)
    assert [outcome.status for outcome in outcomes] == ["added", "added", "updated", "unchanged"]
    assert texts(runtime) == ["other", "second"]


@pytest.mark.parametrize(
    "empty",
    [Document("a", " \n\x00"), Conversation("a", ()), Conversation("a", (Message("0", "user", " "),))],
)
def test_an_empty_source_is_skipped_and_replaces_nothing(runtime, catalog, empty):
    write(runtime, Document("a", "kept"))
    [outcome] = write(runtime, empty)
    assert outcome.status == "skipped"
    assert "no text" in outcome.error
    assert texts(runtime) == ["kept"]


def test_a_failed_upload_shows_its_reason_and_leaves_the_old_version_searchable(runtime, catalog):
    write(runtime, Document("a.pdf", "old"))
    write(runtime, Unread("a.pdf", "failed", "It is encrypted."), Unread("b.pdf", "failed", "It is scanned."))
    listed = [(info.status, info.error, info.nodes) for info in catalog.sources("docs")[0]]
    assert listed == [("failed", "It is encrypted.", 1), ("failed", "It is scanned.", 0)]
    assert texts(runtime) == ["old"]
    mended = write(runtime, Document("a.pdf", "old"), Document("b.pdf", "new"))
    assert summary(mended) == [("unchanged", 0), ("added", 1)]
    assert {(info.status, info.error) for info in catalog.sources("docs")[0]} == {("indexed", None)}


def test_text_that_postgres_refuses_is_cleaned_and_a_bad_id_fails_alone(runtime, catalog):
    awkward = Document("a/b", "x\x00y \ud800 \\u0000", "t\x00", "u\x00", {"k\x00": ["\udfff", float("nan")]})
    chat = Conversation("c", (Message("m\x00", "user", "tab\t\\N\x00"),), "\ud800", "p\x00")
    outcomes = write(runtime, Document("no\x00", "a"), Unread("x" * 600, "failed", "b"), awkward, chat)
    assert [outcome.status for outcome in outcomes] == ["failed", "failed", "added", "added"]
    stored = catalog.source("docs", "a/b")
    assert (stored.text, stored.metadata) == ("xy \ufffd \\u0000", {"k": ["\ufffd", "nan"]})
    assert catalog.source("docs", "c").messages[0].content == "tab\t\\N"


def test_the_longest_id_and_address_fit_their_indexes(runtime, catalog):
    wide = "".join(chr(0x20000 + number * 37) for number in range(512))
    assert summary(write(runtime, Document(wide, "text", url=f"https://a.example/{wide * 9}"))) == [("added", 1)]


@pytest.mark.parametrize("redacts", [True, False])
def test_credentials_are_removed_unless_that_is_switched_off(make_runtime, catalog, redacts):
    runtime = make_runtime(redact_credentials=redacts)
    chat = Conversation("c", (Message("0", "user", "use postgresql://app:s3cr3tPassw0rd@db/app"),))
    assert write(runtime, chat)[0].redactions == redacts
    assert ("s3cr3t" in "".join([*texts(runtime), catalog.source("docs", "c").messages[0].content])) != redacts


@pytest.mark.parametrize("commit_seconds", [0, 0.3])
def test_an_endless_write_reads_lazily_and_resumes_where_it_was_stopped(runtime, catalog, monkeypatch, commit_seconds):
    """However slow the database, only the batches being committed, one in line and one in hand are read ahead."""
    batch, commit = 20, SourceStore.commit
    for limit in ("_SMALLEST_BATCH_CHARS", "_LARGEST_BATCH_CHARS"):
        monkeypatch.setattr(service, limit, batch * service._CHARS_PER_SOURCE)
    monkeypatch.setattr(
        SourceStore, "commit", lambda *given, **options: time.sleep(commit_seconds) or commit(*given, **options)
    )
    numbers = itertools.count()
    writing = IngestService(runtime).write("docs", (Document(f"d{n}", f"note {n}") for n in numbers))
    assert [outcome.id for outcome in itertools.islice(writing, 50)] == [f"d{n}" for n in range(50)]
    writing.close()
    assert next(numbers) <= 50 + (service._COMMITS_AT_ONCE + 2) * batch
    stored = catalog.knowledge()[0].sources
    outcomes = write(runtime, *(Document(f"d{n}", f"note {n}") for n in range(stored + 5)))
    assert summary(outcomes) == [("unchanged", 0)] * stored + [("added", 1)] * 5


def test_sources_follow_the_file_that_they_came_from(runtime, catalog):
    write(runtime, Document("a", "one"), Document("b", "two"), Document("c", "three"))
    write(runtime, Document("a", "one"), Document("b", "2"), Unread("d", "failed", "Cut."), origin="all.zip")
    assert catalog.delete_origin("docs", "all.zip", keep=["b"]) == 2
    assert catalog.delete_origin("absent", "all.zip") == 0
    assert texts(runtime) == ["2", "three"]


def test_what_is_deleted_is_never_found_again(runtime, catalog):
    for knowledge in ("a", "b"):
        write(runtime, Document("x", f"x in {knowledge}"), Document("y", f"y in {knowledge}"), knowledge=knowledge)
    catalog.delete_source("a", "x")
    catalog.delete("b")
    assert (texts(runtime), texts(runtime, in_bases("b"))) == (["y in a"], [])
    with pytest.raises(SourceNotFoundError):
        catalog.delete_source("a", "x")
    with pytest.raises(KnowledgeNotFoundError, match='"b"'):
        catalog.require(["a", "b"])


def test_sources_are_listed_in_pages(runtime, catalog):
    ids = sorted(["a", "B", "手册/1", "手册/2", "z z"])
    write(runtime, *(Document(source_id, "text") for source_id in ids))
    listed, cursor = [], None
    for _ in range(3):
        page, cursor = catalog.sources("docs", cursor, limit=2)
        listed += [info.id for info in page]
    assert (listed, cursor) == (ids, None)
    with pytest.raises(InvalidRequestError, match="cursor"):
        catalog.sources("docs", "00")


def test_turns_are_fetched_together(runtime, catalog):
    write(runtime, conversation(3))
    turns = catalog.turn_messages([("docs", "chat", 2), ("docs", "chat", 0), ("docs", "gone", 0)])
    assert [[message.id for message in messages] for messages in turns.values()] == [
        ["user-2", "assistant-2"],
        ["user-0", "assistant-0"],
        [],
    ]


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("2026-01-19T08:00", "2026-01-19T08:00Z"),
        ("2026-01-19T23:00+23:00", "2026-01-19T00:00Z"),
        ("0001-01-01T00:00+08:00", None),
    ],
)
def test_any_time_of_creation_is_accepted(runtime, catalog, given, stored):
    write(runtime, conversation(1, created_at=datetime.fromisoformat(given)))
    assert catalog.source("docs", "chat").info.created_at == (stored and datetime.fromisoformat(stored))


def test_reading_goes_on_beside_embedding_and_ctrl_c_stops_both(runtime, catalog, monkeypatch):
    embedding, cancelled = threading.Event(), threading.Event()

    def embed_until_cancelled(*_):
        with Deadline.current().on_cancel(cancelled.set):
            embedding.set()
            cancelled.wait(60)
        raise CancelledError

    def items():
        yield Document("long", "A long first file. " * 2000)
        assert embedding.wait(60)
        raise KeyboardInterrupt

    monkeypatch.setattr(type(runtime.embedder), "embed_passages", embed_until_cancelled)
    with pytest.raises(KeyboardInterrupt):
        list(IngestService(runtime).write("docs", items()))
    assert cancelled.is_set() and not catalog.knowledge()
