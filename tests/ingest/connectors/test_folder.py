"""The loop, by way of the simplest connector."""

import json
import os
import shutil
from datetime import UTC, datetime

import pytest

from tests.support.aws import Clock
from tests.support.files import write_tree, zipped
from tests.support.files.chats import CHAT, bubbles, chatgpt_talk, composer_rows, cursor_database
from youju.deadline import Deadline
from youju.errors import InvalidRequestError
from youju.sources import Document, Unread
from youju_ingest.connectors import folder as folder_connector
from youju_ingest.connectors.s3.invocation import Invocation
from youju_ingest.connectors.sync.runner import Runner
from youju_ingest.readers import ocr, read_paths
from youju_ingest.readers.files import path_name
from youju_ingest.readers.reading import Reading
from youju_ingest.service import IngestService

FILES = {
    "hr/leave.md": "# Leave\n\nEveryone has 20 days.",
    "hr/报销.txt": "差旅报销上限为 800 元。",
    "notes.jsonl": '{"id": "a", "text": "Alpha."}\n{"id": "b", "text": "Beta."}',
}
IDS = ["docs/hr/leave.md", "docs/hr/报销.txt", "docs/notes.jsonl#a", "docs/notes.jsonl#b"]


@pytest.fixture
def docs(tmp_path):
    write_tree(tmp_path / "docs", FILES)
    return tmp_path / "docs"


def counts(info):
    assert info.status == "ok", info.error
    names = ("added", "updated", "unchanged", "deleted", "taken_over", "failed", "embedded")
    return {name: getattr(info, name) for name in names if getattr(info, name)}


def ingest(base, *paths):
    return list(IngestService(base.runtime).write("kb", read_paths(paths)))


def test_the_base_follows_additions_edits_and_deletions(base, docs):
    assert counts(base.follow(docs)) == {"added": 4, "embedded": 4}
    assert base.ids == IDS
    write_tree(docs, {"hr/leave.md": "# Leave\n\nEveryone has 25 days.", "new.md": "New."})
    write_tree(docs, {"notes.jsonl": '{"id": "a", "text": "Alpha."}\n{"id": "c", "text": "Gamma."}'})
    (docs / "hr/报销.txt").unlink()
    assert counts(base.sync()) == {"added": 2, "updated": 1, "unchanged": 1, "deleted": 2, "embedded": 3}
    assert base.ids == ["docs/hr/leave.md", "docs/new.md", "docs/notes.jsonl#a", "docs/notes.jsonl#c"]
    assert "25 days" in base.source("docs/hr/leave.md").text


def test_unchanged_files_are_not_opened(base, docs, monkeypatch):
    base.follow(docs)
    monkeypatch.setattr(folder_connector, "Reading", None)
    assert counts(base.sync()) == {"unchanged": 4}


def test_a_touch_embeds_nothing_and_an_edit_under_the_old_date_is_seen(base, docs):
    leave, march = docs / "hr/leave.md", datetime(2024, 3, 1, tzinfo=UTC)
    os.utime(leave, (march.timestamp(), march.timestamp()))
    base.follow(docs)
    assert base.source("docs/hr/leave.md").info.created_at == march
    leave.write_text(leave.read_text().replace("20", "25"))
    os.utime(leave, (march.timestamp(), march.timestamp()))
    assert base.sync().updated == 1
    leave.touch()
    assert counts(base.sync()) == {"unchanged": 4}


def test_a_moved_file_reuses_its_vectors(base, docs):
    base.follow(docs)
    (docs / "hr").rename(docs / "people")
    assert counts(base.sync()) == {"added": 2, "unchanged": 2, "deleted": 2}


def test_what_was_ingested_before_is_taken_over(base, docs):
    write_tree(
        docs, {"gone.md": "Soon gone.", "pack.zip": zipped({"in.md": "Packed."}), "left/out.md": "Not followed."}
    )
    ingest(base, docs)
    (docs / "gone.md").unlink()
    assert counts(base.follow(docs, exclude=["left"])) == {"added": 5, "deleted": 1, "taken_over": 5}
    assert set(base.ids) == {*IDS, "docs/pack.zip/in.md", f"{path_name(docs)}/left/out.md"}
    ingest(base, docs / "hr")
    assert counts(base.sync()) == {"unchanged": 5, "taken_over": 2}


def test_an_ingested_source_outlives_a_take_over_that_cannot_read_its_file(base, docs):
    ingest(base, docs)
    (docs / "hr/leave.md").write_bytes(bytes(range(256)) * 4)
    assert base.follow(docs).failed == 1
    assert "20 days" in base.source(f"{path_name(docs)}/hr/leave.md").text


def test_a_new_connector_does_not_take_the_name_of_an_uploaded_folder(base, docs):
    list(IngestService(base.runtime).write("kb", [Document(IDS[0], "Uploaded.")]))
    assert (base.follow(docs).name, base.source(IDS[0]).text) == ("docs-2", "Uploaded.")


def test_only_its_own_sources_are_deleted(base, docs, tmp_path):
    write_tree(tmp_path / "other/docs", {"a.md": "Another folder of the same name."})
    assert base.follow(tmp_path / "other/docs").name == "docs"
    assert base.follow(docs).name == "docs-2"
    written = [Document("docs-2/by-hand", "Posted."), Document("docs-2/hr/leave.md", "Posted over it.")]
    list(IngestService(base.runtime).write("kb", written))
    shutil.rmtree(docs / "hr")
    assert base.sync().deleted == 1
    assert base.service.remove(base.record) == 2
    assert base.ids == ["docs-2/by-hand", "docs-2/hr/leave.md", "docs/a.md"]


@pytest.mark.parametrize("is_empty", [False, True])
def test_a_missing_or_empty_folder_deletes_nothing(base, docs, is_empty):
    first = base.follow(docs)
    shutil.rmtree(docs)
    if is_empty:
        write_tree(docs, {".DS_Store": "x"})
    info = base.sync()
    assert (info.status, info.last_synced_at, base.ids) == ("failed", first.last_synced_at, IDS)
    assert str(docs) in info.error and "Nothing was deleted" in info.error


def test_an_unreadable_subfolder_deletes_nothing_but_changes_arrive(base, docs, monkeypatch):
    base.follow(docs)
    write_tree(docs, {"new.md": "New."})
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("hr"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert "Permission denied" in base.sync().error
    assert base.ids == sorted([*IDS, "docs/new.md"])


def test_a_damaged_file_keeps_its_sources_until_it_is_mended(base, docs):
    base.follow(docs)
    (docs / "notes.jsonl").write_bytes(bytes(range(256)) * 4)
    for _ in range(2):
        info = base.sync()
        assert counts(info) == {"unchanged": 2, "failed": 1}
        assert info.problems[0].startswith("notes.jsonl: ")
    assert set(base.ids) == {*IDS, "docs/notes.jsonl"}
    write_tree(docs, FILES)
    base.sync()
    assert base.ids == IDS


def test_a_source_deleted_by_hand_is_excluded_until_it_is_restored(base, docs):
    base.follow(docs)
    base.catalog.delete_source("kb", IDS[2])
    base.catalog.delete_path("kb", "docs/hr/")
    write_tree(docs, {"hr/leave.md": "Changed."})
    assert (base.sync().excluded_sources, base.ids) == (IDS[:3], IDS[3:])
    base.service.restore(base.service.get(base.record.id), [IDS[2]])
    assert (base.sync().excluded_sources, base.ids) == (IDS[:2], IDS[2:])
    base.service.restore(base.service.get(base.record.id))
    assert (base.sync().excluded_sources, base.ids) == ([], IDS)


def test_an_excluded_file_stays_out_when_it_moves_and_its_stored_copy_stays_in(base, docs):
    secret = "# Database\r\n\r\npostgresql://app:Pq7xLm29vv@db/app\r\n"
    write_tree(docs, {"hr/db.md": secret, "copy.md": secret})
    base.follow(docs)
    base.catalog.delete_source("kb", "docs/hr/db.md")
    (docs / "hr").rename(docs / "people")
    (docs / "copy.md").touch()
    assert base.sync().excluded_sources == ["docs/hr/db.md", "docs/people/db.md"]
    assert "docs/people/db.md" not in base.ids and "docs/copy.md" in base.ids
    base.service.restore(base.service.get(base.record.id), ["docs/people/db.md"])
    assert (base.sync().added, base.info.excluded_sources) == (1, ["docs/hr/db.md"])


@pytest.mark.parametrize(
    "passing",
    [Unread(IDS[0], "failed", "The worker was killed.", transient=True), Document(IDS[0], "A part.", transient=True)],
)
def test_a_file_that_failed_for_a_passing_cause_is_read_again(base, docs, monkeypatch, passing):
    with monkeypatch.context() as patch:
        patch.setattr(folder_connector, "Reading", lambda files: [passing] if files[0].id == IDS[0] else Reading(files))
        base.follow(docs)
    assert base.sync().failed == 0
    assert "20 days" in base.source(IDS[0]).text


def test_adding_again_keeps_the_settings_that_are_not_named(base, docs):
    base.follow(docs, exclude=["hr"], base_url="https://wiki.example")
    info = base.follow(docs, every="1h", exclude=None)
    assert (info.exclude, info.base_url, info.every, base.ids) == (["hr"], "https://wiki.example", "1h", IDS[2:])
    assert (base.follow(docs, exclude=[]).every, base.ids) == ("1h", IDS)


def test_patterns_and_links_can_be_changed_by_adding_again(base, docs):
    base.follow(docs, include=["*.md", "*.txt"], exclude=["./hr/leave.md"])
    assert base.ids == ["docs/hr/报销.txt"]
    assert counts(base.follow(docs, include=["hr/**"], exclude=[], base_url="https://wiki.example/d/"))["embedded"] == 1
    assert len(base.service.all("kb")) == 1
    assert base.source("docs/hr/报销.txt").info.url == "https://wiki.example/d/hr/%E6%8A%A5%E9%94%80.txt"


def test_a_name_goes_to_a_folder_that_has_moved_but_not_to_another(base, docs, tmp_path):
    base.follow(docs)
    shutil.copytree(docs, tmp_path / "manual")
    with pytest.raises(InvalidRequestError, match="another target"):
        base.add(tmp_path / "manual", name="docs")
    shutil.rmtree(docs)
    assert counts(base.follow(tmp_path / "manual", name="docs")) == {"unchanged": 4}


def test_a_cancelled_sync_deletes_nothing_and_the_next_goes_on(base, docs, stand_in_embedder, monkeypatch):
    base.follow(docs)
    shutil.rmtree(docs / "hr")
    write_tree(docs, {f"{number}.md": f"Note {number}. " * 30 for number in range(100)})
    embed, before = type(stand_in_embedder).embed_passages, stand_in_embedder.embedded

    def cancelling(*arguments):
        if stand_in_embedder.embedded > before:
            base.service.cancel(base.record)
            Deadline.current().sleep(60)
        return embed(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(type(stand_in_embedder), "embed_passages", cancelling)
        info = base.sync()
    assert (info.status, info.cancelled) == ("failed", True)
    assert info.added < 100 and set(base.ids) >= set(IDS)
    assert base.sync().added == 100 - info.added
    assert (len(base.ids), stand_in_embedder.embedded) == (102, 104)


def test_a_scan_that_comes_late_waits_for_the_next_invocation(base, docs, monkeypatch):
    def scanning(files):
        ocr.listener.get()(ocr.Progress(files[0].id, 0, 1, None))
        return Reading(files)

    monkeypatch.setattr(folder_connector, "Reading", scanning)
    base.add(docs)
    monkeypatch.setattr(Invocation, "is_late", lambda _: True)
    results = [Runner(base.runtime, Invocation(Clock())).run(base.record.id) for _ in FILES]
    assert (results, base.ids) == (["unfinished", "unfinished", "done"], IDS)


def test_chats_stay_when_their_file_goes_and_when_the_connector_does(base, docs):
    write_tree(docs, {"export.json": json.dumps([chatgpt_talk("c1", "Which queue?", "The simple one.")])})
    base.follow(docs)
    (docs / "export.json").unlink()
    base.sync()
    assert base.ids == ["c1", *IDS]
    base.service.remove(base.record)
    assert base.ids == ["c1"]


def test_a_tools_history_is_kept_current_and_loses_nothing(base, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.delenv(name, raising=False)
    assert "No cursor history" in base.follow("cursor", is_tool=True).error
    path = tmp_path / ".config/Cursor/User/globalStorage/state.vscdb"
    cursor_database(
        path, composer_rows(CHAT, bubbles("Which index?", "HNSW.")) | composer_rows("old", bubbles("A?", "B."))
    )
    assert (base.sync().added, base.info.every) == (2, "15m")
    assert counts(base.sync()) == {"unchanged": 2}
    path.unlink()
    cursor_database(path, composer_rows(CHAT, bubbles("Which index?", "HNSW.", "Why that?", "Speed.")))
    assert base.sync().updated == 1
    assert set(base.ids) == {CHAT, "old"}
