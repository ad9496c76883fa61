import gzip
import json
import os
import re
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import document, read, refusal, write_tree, zipped
from tests.support.files.chats import chatgpt_talk
from youju.sources import Conversation, Document, Message
from youju.text.names import identifier
from youju_ingest.readers import limits, read_paths
from youju_ingest.readers.selection import Listing, Rules, select

BINARY = b"\x89PNG\r\n\x1a\n" + bytes(64) + bytes(range(256))
PROJECT = {
    ".gitignore": "\ufeffbuild/\r\n*.log\r\n!keep.log\r\n!\r\n/top.md\r\n",
    ".git/config": "x",
    ".env": "x",
    "README.md": "Read me",
    "build/out.md": "x",
    "debug.log": "x",
    "docs/.gitignore": "draft*\n!debug.log",
    "docs/README.md": "Docs",
    "docs/debug.log": "Wanted again",
    "docs/draft.md": "x",
    "docs/top.md": "Only ignored at the top",
    "docs/~$manual.docx": "x",
    "keep.log": "Kept",
    "node_modules/a/index.js": "x",
    "package-lock.json": "{}",
    "top.md": "x",
    "venv/pyvenv.cfg": "x",
}
WANTED = ["README.md", "docs/README.md", "docs/debug.log", "docs/top.md", "keep.log"]


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def ids(items):
    return [item.id for item in items]


def test_folders_and_archives_leave_out_ignored_and_hidden_files(home):
    assert ids(read_paths([write_tree(home / "shop", PROJECT)])) == [f"~/shop/{name}" for name in WANTED]
    assert ids(read(zipped(PROJECT), "shop.zip")) == [f"shop.zip/{name}" for name in WANTED]


def test_the_repositorys_gitignore_holds_in_a_subfolder_unless_that_is_what_it_ignores(home):
    write_tree(home, PROJECT | {"docs/trace.log": "x"})
    assert "~/docs/trace.log" not in ids(read_paths([home / "docs"]))
    assert ids(read_paths([home / "build", home / "debug.log"])) == ["~/build/out.md", "~/debug.log"]


def test_a_file_has_one_id_however_it_is_reached(home, monkeypatch):
    write_tree(home, {"a/docs/README.md": "A", "b/docs/README.md": "B"})
    monkeypatch.chdir(home / "a")
    here = type(home)(".")
    paths = [here / "docs", here / "docs/README.md", home / "a", here / "../b/docs/README.md"]
    assert ids(read_paths(paths)) == ["~/a/docs/README.md", "~/b/docs/README.md"]


@given(st.text(st.characters(), max_size=30), st.sampled_from([1, 40]))
def test_any_name_gives_a_valid_id_of_its_own(name, repeats):
    first, second = (read("Some text", f"{start}{name * repeats}")[0].id for start in ("", "a"))
    assert identifier(first) != identifier(second)


def test_binaries_make_one_line_and_a_bad_file_stops_nothing(home):
    files = {f"img/{number}.png": BINARY for number in range(50)} | {"a.pdf": "%PDF-1.4 cut", "b.md": "Text"}
    failed, read_on, skipped = read_paths([write_tree(home / "shop", files)])
    assert (failed.status, read_on.text) == ("failed", "Text")
    assert (skipped.id, skipped.status) == ("~/shop", "skipped")
    assert skipped.reason.startswith("50 files (img/0.png, ")


def test_links_out_of_a_folder_and_pipes_are_left_alone(home):
    root = write_tree(home, {"docs/a.md": "Inside", "private.md": "Outside"}) / "docs"
    (root / "out.md").symlink_to(home / "private.md")
    (root / "loop").symlink_to(root)
    os.mkfifo(root / "pipe")
    assert ids(read_paths([root])) == ["~/docs/a.md"]
    assert "pipe" in next(iter(read_paths([root / "pipe"]))).reason


def test_missing_and_empty_paths_say_why(home):
    (home / "empty").mkdir()
    missing, empty = read_paths([home / "nope.md", home / "empty"])
    assert missing.status == "failed"
    assert "No such file" in missing.reason
    assert "empty" in empty.reason


def test_progress_rises_with_the_items_to_the_total(home):
    chats = json.dumps([chatgpt_talk(f"c{number}", f"Question {number}", "Answer") for number in range(20)])
    reading = read_paths([write_tree(home, {"a.md": "Text", "chats.json": chats})])
    progress = [reading.bytes_read / reading.total_bytes for _ in reading]
    assert progress == sorted(progress)
    assert 0.4 < progress[11] < 0.7
    assert reading.bytes_read == reading.total_bytes == len(chats) + 4


@pytest.mark.parametrize(
    ("name", "encoding"), [("产品/说明书.txt", "gbk"), ("產品/說明書.txt", "big5"), ("文档.txt", "utf-8")]
)
def test_names_in_a_code_page_are_decoded(name, encoding, home):
    raw = name.encode(encoding)
    stand_in = "x" * len(raw)
    assert ids(read(zipped({stand_in: "Text"}).replace(stand_in.encode(), raw), "a.zip")) == [f"a.zip/{name}"]


def test_an_archives_names_cannot_leave_it():
    assert ids(read(zipped({"../../a.md": "A", "/etc\\b.md": "B"}), "x.zip")) == ["x.zip/a.md", "x.zip/etc/b.md"]


def test_archives_nest_up_to_the_limit():
    content = zipped({"a.md": "Text"})
    for _ in range(limits.MAX_ARCHIVE_DEPTH - 1):
        content = zipped({"in.zip": content})
    assert document(content, "out.zip").id == "out.zip/in.zip/in.zip/a.md"
    assert "nested deeper" in read(zipped({"in.zip": content}), "out.zip")[0].reason


def test_what_unpacks_out_of_all_proportion_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", limits.MIB)
    bomb = zipped({"a.txt": bytes(4 * limits.MIB)})
    assert "too large when unpacked" in refusal(bomb, "a.zip")
    assert "too large when unpacked" in read(zipped({"in.zip": bomb}), "a.zip")[0].reason
    assert "too large when unpacked" in refusal(gzip.compress(bytes(4 * limits.MIB)), "a.gz")


def test_a_text_past_the_limit_is_refused(home):
    path = write_tree(home, {"a.txt": "Café, words and words.\n" * 10_000}) / "a.txt"
    os.truncate(path, limits.MAX_TEXT_BYTES + limits.MIB)
    assert "too large: 65 MiB, where the limit is 64 MiB" in next(iter(read_paths([path]))).reason


def test_an_encrypted_member_fails():
    content = bytearray(zipped({"a.txt": "Text"}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    assert "encrypted" in read(bytes(content), "a.zip")[0].reason


def test_a_packed_file_keeps_the_id_it_had():
    assert document(gzip.compress(b"Text"), "a.txt.gz").id == "a.txt"


def test_saved_sources_come_back_unchanged():
    page = Document("~/a.pdf", "One\fTwo\n", "A", None, {"year": 2026}, "plain", paged=True)
    chat = Conversation(
        "1", (Message("m", "user", " <think>x</think>"),), "T", "p", datetime(2026, 1, 2, tzinfo=UTC), 3
    )
    bundle = {"youju": 1, "documents": [asdict(page)], "conversations": [asdict(chat)]}
    assert read(json.dumps(bundle, default=datetime.isoformat), "any.json") == [page, chat]
    assert "documents.0.text" in refusal('{"youju": 1, "documents": [{"id": "a"}]}', "any.json")


def test_a_browser_that_walks_a_folder_level_by_level_gets_the_same_files(client):
    files = {f".notes/{name}": text for name, text in PROJECT.items()} | {".notes/credentials.json": "{}"}
    gitignores = {name: text for name, text in files.items() if name.endswith(".gitignore")}
    paths, opened = [".notes/"], set()
    while True:
        body = {"paths": paths, "gitignores": gitignores}
        chosen = client.post("/api/knowledge/kb/selection", json=body).json()["paths"]
        if not (folders := {path for path in chosen if path.endswith("/")} - opened):
            break
        opened |= folders
        paths += {found[0] for f in folders for name in files if (found := re.match(f"{f}[^/]+/?", name))}
    assert sorted(path.removeprefix(".notes/") for path in chosen if not path.endswith("/")) == WANTED
    assert ".notes/node_modules/" not in opened


def test_a_programs_artwork_is_left_out_but_not_other_pictures():
    def chosen(*names):
        return [str(path) for path in select(Listing(map(PurePosixPath, names), bytes), PurePosixPath(), Rules())]

    names = ["docs/scan.png", "src/assets/help.md", "src/assets/img/logo.PNG"]
    assert chosen(*names) == names
    assert chosen("go.mod", *names) == ["docs/scan.png", "go.mod", "src/assets/help.md"]
