import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from tests.support.files import conversation, refusal, said, write_tree
from tests.support.files.chats import CHAT, alternating, bubbles, composer_rows, cursor_database, put_rows
from youju_ingest.readers import read_paths

TALK = ("Which index?", "HNSW.")
PANEL = "workbench.panel.aichat.view.aichat.chatdata"
RICH_TEXT = json.dumps(
    {"root": {"children": [{"type": "paragraph", "children": [{"text": "Which "}, {"text": "index?"}]}]}}
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "User #1?" / "globalStorage" / "state.vscdb"


def test_bubbles_follow_their_headers_without_tools_or_reasoning(path):
    listed = [
        {"type": 1, "text": "", "richText": RICH_TEXT, "createdAt": "2026-01-02T00:00:09Z"},
        {"type": 2, "text": "", "capabilityType": 30, "thinking": {"text": "Hmm"}},
        {"type": 2, "text": "ran", "capabilityType": 15, "toolFormerData": {"result": "out"}},
        None,
        {"type": 2, "text": "HNSW.", "createdAt": "2026-01-02T00:00:01Z"},
    ]
    rows = composer_rows(CHAT, listed, name="Indexes", createdAt=1767225600000, text="An unsent draft")
    rows[f"bubbleId:{CHAT}:b4"] = json.dumps(listed[4]).encode()
    rows |= {"composerData:null": None, "composerData:blank": b"", "checkpointId:x": "not JSON"}
    chat = conversation(cursor_database(path, rows).read_bytes(), "upload")
    assert said(chat) == alternating(*TALK)
    assert (chat.id, chat.title, chat.unreadable_records) == (CHAT, "Indexes", 1)
    assert chat.created_at == datetime(2026, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    "rows",
    [
        {"composerData:c": {"conversation": bubbles(*TALK)}},
        {
            "composerData:c": {
                "fullConversationHeadersOnly": [{"bubbleId": "q", "type": 1}, {"bubbleId": "a", "type": 2}],
                "conversationMap": {"a": {"text": TALK[1]}, "q": {"text": TALK[0]}},
            }
        },
        {
            "composerData:c": {"fullConversationHeadersOnly": []},
            "bubbleId:c:a": {"type": 2, "text": TALK[1], "createdAt": "2026-01-02T00:00:02Z"},
            "bubbleId:c:q": {"type": 1, "text": TALK[0], "createdAt": "2026-01-02T00:00:01Z"},
        },
    ],
    ids=["inline", "conversationMap", "no headers"],
)
def test_older_and_incomplete_layouts(path, rows):
    [chat] = read_paths([cursor_database(path, rows)])
    assert said(chat) == alternating(*TALK)


def test_a_workspace_holds_composers_and_panel_tabs_and_a_chat_in_both_is_kept_once(tmp_path):
    def tab(tab_id, prompt, reply):
        return {
            "tabId": tab_id,
            "chatTitle": "Tab",
            "bubbles": [{"type": "user", **prompt}, {"type": "ai", **reply}, {"type": "user"}],
        }

    tabs = [
        tab("copy", {"text": TALK[0]}, {"text": TALK[1]}),
        tab("delegate", {"delegate": {"a": "Why?"}}, {"rawText": "Speed."}),
        tab("init", {"initText": RICH_TEXT}, {"text": "GIN."}),
    ]
    composers = [{"composerId": "inline", "conversation": bubbles(*TALK)}, {"composerId": "elsewhere"}]
    items = {"composer.composerData": {"allComposers": composers}, PANEL: {"tabs": tabs}}
    write_tree(tmp_path, {"workspace.json": '{"folder": "file:///c%3A/code/%E5%95%86%E5%BA%97"}'})
    chats = list(read_paths([cursor_database(tmp_path / "state.vscdb", items=items)]))
    assert {chat.id: said(chat) for chat in chats} == {
        "inline": alternating(*TALK),
        "delegate": alternating("Why?", "Speed."),
        "init": alternating("Which index?", "GIN."),
    }
    assert {chat.project for chat in chats} == {"商店"}


def test_each_chats_project_is_found_wherever_its_version_keeps_it(path):
    fields = {"uri": {"uri": {"fsPath": "d:\\code\\direct"}}, "hash": {"id": "h1"}, "folderless": {"id": "1700000000"}}
    rows = {"messageRequestContext:context:x": {"projectLayouts": [json.dumps({"rootPath": "from-context"})]}}
    for name in [*fields, "header", "table", "listed", "pane", "context"]:
        rows |= composer_rows(name, bubbles(*TALK), workspaceIdentifier=fields.get(name))
    header = {"composerId": "header", "workspaceIdentifier": {"uri": {"fsPath": "/code/from-header/"}}}
    cursor_database(path, rows, {"composer.composerHeaders": {"allComposers": [header]}})
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("CREATE TABLE composerHeaders (composerId, workspaceId, isSubagent, value)")
        connection.execute("INSERT INTO composerHeaders VALUES ('table', 'h2', 0, '{}')")
    workspaces = write_tree(
        path.parents[1] / "workspaceStorage",
        {
            "h1/workspace.json": '{"folder": "vscode-remote://ssh-remote%2Bhost/srv/my%20shop"}',
            "h1/state.vscdb": "damaged " * 100,
            "h2/workspace.json": '{"workspace": "file:///code/all.code-workspace"}',
        },
    )
    listings = {
        "composer.composerData": {"allComposers": [{"composerId": "listed"}]},
        "workbench.panel.composerChatViewPane.1": {"workbench.panel.aichat.view.pane": {}},
    }
    cursor_database(workspaces / "h2/state.vscdb", items=listings)
    assert {chat.id: chat.project for chat in read_paths([path])} == {
        "uri": "direct",
        "hash": "my shop",
        "folderless": None,
        "header": "from-header",
        "table": "all",
        "listed": "all",
        "pane": "all",
        "context": "from-context",
    }


def test_subagents_are_left_out(path):
    rows = {}
    for name in ("task-1", "child", "flagged"):
        rows |= composer_rows(name, bubbles("Search the code", "Found it"))
    rows |= composer_rows("parent", bubbles(*TALK), subComposerIds=["child"])
    items = {"composer.composerHeaders": {"allComposers": [{"composerId": "flagged", "isSubagent": True}]}}
    assert [chat.id for chat in read_paths([cursor_database(path, rows, items)])] == ["parent"]


def test_a_live_database_is_read_with_its_log_and_is_free_while_chats_are_indexed(path):
    cursor_database(path, composer_rows("old", bubbles(*TALK)))
    with closing(sqlite3.connect(path, timeout=0)) as cursor:
        put_rows(cursor, "cursorDiskKV", composer_rows("only-in-log", bubbles("New?", "Yes.")))
        cursor.execute("BEGIN IMMEDIATE")
        chats = iter(read_paths([path]))
        assert next(chats).id == "old"
        cursor.commit()
        busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        assert not busy
        assert next(chats).id == "only-in-log"


def test_a_closed_database_is_left_exactly_as_it_was(path):
    before = cursor_database(path, composer_rows(CHAT, bubbles(*TALK))).read_bytes()
    assert len(list(read_paths([path]))) == 1
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: before}


def test_damaged_rows_are_counted(path):
    rows = (
        composer_rows(CHAT, bubbles(*TALK)) | composer_rows("lost", [None]) | {"composerData:cut": '{"composerId": "c'}
    )
    chat, report = read_paths([cursor_database(path, rows)])
    assert report.reason.startswith("2 of the database's chat records could not be read")
    assert chat.id == CHAT


def test_a_database_without_chats_says_why(path, tmp_path):
    content = cursor_database(path, {}, {"cursorAuth/accessToken": "secret"}).read_bytes()
    assert "globalStorage" in refusal(content, "state.vscdb", "skipped")
    assert "truncated" in refusal(content[:5000], "state.vscdb")
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE orders (id)")
    assert "not Cursor's" in refusal((tmp_path / "other.db").read_bytes(), "other.db", "skipped")
