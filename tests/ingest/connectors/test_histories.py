import sys

import pytest
import zstandard

from tests.support.files import jsonl, write_tree
from tests.support.files.chats import (
    CHAT,
    bubbles,
    claude_code_line,
    codex_item,
    codex_line,
    composer_rows,
    cursor_database,
    transcript_lines,
)
from youju.errors import InvalidRequestError
from youju_ingest.connectors.histories import read_history

TALK = ("Which index?", "HNSW.")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "APPDATA", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.mark.parametrize(
    ("platform", "folder", "variable"),
    [
        ("darwin", "Library/Application Support", None),
        ("linux", ".config", None),
        ("linux", "moved", "XDG_CONFIG_HOME"),
        ("win32", "AppData/Roaming", None),
        ("win32", "moved", "APPDATA"),
    ],
)
def test_cursor_is_found_on_each_system(home, monkeypatch, platform, folder, variable):
    user = home / folder / "Cursor/User"
    cursor_database(user / "globalStorage/state.vscdb", composer_rows("global", bubbles(*TALK)))
    inline = {"allComposers": [{"composerId": "old", "conversation": bubbles("Old?", "Yes.")}]}
    cursor_database(user / "workspaceStorage/h1/state.vscdb", items={"composer.composerData": inline})
    if variable:
        monkeypatch.setenv(variable, str(home / folder))
    with monkeypatch.context() as system:
        system.setattr(sys, "platform", platform)
        reading = read_history("cursor")
    assert [chat.id for chat in reading] == ["global", "old"]


@pytest.mark.parametrize("fuller", ["database", "transcript"])
def test_a_chat_in_the_database_and_in_transcripts_is_kept_once(home, fuller):
    texts = {"database": TALK, "transcript": TALK} | {fuller: (*TALK, "Why?", "Speed.")}
    rows = composer_rows(
        CHAT, bubbles(*texts["database"]), name="Indexes", workspaceIdentifier={"uri": {"fsPath": "/x/shop"}}
    )
    cursor_database(home / ".config/Cursor/User/globalStorage/state.vscdb", rows)
    transcripts = {
        f"x-shop/agent-transcripts/{CHAT}/{CHAT}.jsonl": jsonl(*transcript_lines(*texts["transcript"])),
        f"x-shop/agent-transcripts/{CHAT}/subagents/s.jsonl": jsonl(*transcript_lines("Search", "Found")),
        f"x-shop/agent-transcripts/{CHAT}.txt": "user:\nWhich index?\nassistant:\nHNSW.",
        "empty-window/agent-transcripts/alone.jsonl": jsonl(*transcript_lines("Alone?", "Yes.")),
    }
    write_tree(home / ".cursor/projects", transcripts)
    assert [(chat.id, chat.title, chat.project, len(chat.messages)) for chat in read_history("cursor")] == [
        (CHAT, "Indexes", "shop", 4),
        ("alone", "Alone?", None, 2),
    ]


@pytest.mark.parametrize("moved", [False, True])
def test_claude_code_is_found(home, monkeypatch, moved):
    if moved:
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "moved"))
    subagent = jsonl(claude_code_line("user", "Search", isSidechain=True))
    files = {
        f"projects/-shop/{CHAT}.jsonl": jsonl(claude_code_line("user", "Which index?")),
        "projects/-shop/agent-1.jsonl": subagent,
        "projects/-shop/agent-2.jsonl": subagent,
        "projects/-shop/just-opened.jsonl": "",
        "projects/-shop/unknown.jsonl": jsonl({"type": "a-new-kind-of-status", "text": "x"}),
        "history.jsonl": jsonl({"display": "Which index?"}),
    }
    write_tree(home / ("moved" if moved else ".claude"), files)
    chat, *reports = read_history("claude-code")
    assert {report.status for report in reports} == {"skipped"}
    assert reports[0].reason.startswith("2 files")
    assert (chat.id, chat.title) == (CHAT, "Which index?")


@pytest.mark.parametrize("moved", [False, True])
def test_codex_is_found_with_its_titles_and_archives(home, monkeypatch, moved):
    if moved:
        monkeypatch.setenv("CODEX_HOME", str(home / "moved"))
    first, second = (jsonl(codex_line("session_meta", id=name), codex_item("user", "Ask")) for name in ("s1", "s2"))
    files = {
        "sessions/2026/03/01/rollout-1.jsonl.zst": zstandard.compress(first.encode()),
        "archived_sessions/rollout-2.jsonl": second,
        "session_index.jsonl": jsonl({"id": "s1", "thread_name": "Old"}, {"id": "s1", "thread_name": "Renamed"}),
    }
    write_tree(home / ("moved" if moved else ".codex"), files)
    assert [(chat.id, chat.title) for chat in read_history("codex")] == [("s1", "Renamed"), ("s2", "Ask")]


@pytest.mark.parametrize("tool", ["cursor", "claude-code", "codex"])
def test_a_missing_history_says_where_it_was_looked_for(home, tool):
    [report] = read_history(tool)
    assert f"No {tool} history was found in {home}" in report.reason


def test_an_unknown_tool_is_refused():
    with pytest.raises(InvalidRequestError, match="cursor, claude-code, codex"):
        read_history("vim")
