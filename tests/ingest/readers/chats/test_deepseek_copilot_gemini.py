import json
from datetime import UTC, datetime

import pytest

from tests.support.files import conversation, jsonl, read, refusal, said, write_tree, zipped
from youju_ingest.connectors.histories import read_history

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
TALK = [("user", "Which index?"), ("assistant", "HNSW.")]


def node(parent, minute, **fragments):
    parts = [{"type": kind, "content": text} for kind, text in fragments.items()]
    return {"parent": parent, "message": {"inserted_at": f"2026-03-02T20:0{minute}:00+08:00", "fragments": parts}}


def test_deepseeks_export_gives_the_latest_branch_without_reasoning_or_the_account():
    mapping = {
        "root": {"parent": None, "message": None},
        "1": node("root", 0, FILE="", REQUEST="Which index?"),
        "3": node("1", 2, THINK="Hmm.", SEARCH="pages", RESPONSE="HNSW[citation:2]."),
        "2": node("1", 1, RESPONSE="None."),
    }
    chats = [{"id": "d1", "title": "Index", "inserted_at": "2026-03-02T20:00:00+08:00", "mapping": mapping}]
    chat = conversation(zipped({"conversations.json": json.dumps(chats), "user.json": '{"mobile": "130"}'}), "a.zip")
    assert (chat.id, chat.title, chat.created_at, said(chat)) == ("d1", "Index", NOON, TALK)


def request(text, *response):
    return {"timestamp": NOON.timestamp() * 1000, "message": {"text": text}, "response": list(response)}


SESSION = {"sessionId": "s1", "customTitle": "Index", "requests": [request("Which index?", {"value": "HNSW."})]}


def test_a_copilot_reply_is_whole_around_references_tools_and_edits():
    parts = [
        {"kind": "thinking", "value": "Hmm."},
        {"value": "Look at "},
        {"kind": "inlineReference", "inlineReference": {"path": "/src/db.py"}},
        {"value": " and "},
        {"kind": "inlineReference", "inlineReference": {"name": "search", "location": {}}},
        {"value": "."},
        {"kind": "toolInvocationSerialized", "toolId": "readFile"},
        {"value": "\n```\n"},
        {"kind": "codeblockUri"},
        {"kind": "textEditGroup"},
        {"value": "\n```\n"},
        {"kind": "markdownContent", "content": {"value": "Done:\n```py\nx = 1\n```"}},
    ]
    chat = conversation(json.dumps(SESSION | {"requests": [request("Where?", *parts)]}, indent=2), "s1.json")
    assert said(chat)[1] == ("assistant", "Look at `db.py` and `search`.\n\nDone:\n```py\nx = 1\n```")
    assert (chat.id, chat.title, chat.messages[0].created_at) == ("s1", "Index", NOON)


def test_a_copilot_log_is_replayed():
    log = jsonl(
        {"kind": 0, "v": {"sessionId": "s1", "customTitle": "Old", "requests": []}},
        {"kind": 2, "k": ["requests"], "v": [{"message": {"text": "Which?"}}, request("Undone")]},
        {"kind": 2, "k": ["requests"], "i": 1},
        {"kind": 1, "k": ["requests", 0, "message", "text"], "v": "Which index?"},
        {"kind": 2, "k": ["requests", 0, "response"], "v": [{"value": "None."}]},
        {"kind": 2, "k": ["requests", 0, "response"], "i": 0, "v": [{"value": "HNSW."}]},
        {"kind": 3, "k": ["customTitle"]},
        {"kind": 1, "k": ["requests", 7, "result"], "v": {}},
    )
    chat = conversation(log + '{"kind": 2, "k": ["requ', "s1.jsonl")
    assert (said(chat), chat.title, chat.unreadable_records) == (TALK, "Which index?", 2)


def test_a_copilot_session_in_which_nothing_was_said_is_skipped():
    assert "no prompt" in refusal(json.dumps(SESSION | {"requests": []}), "s1.json", "skipped")


def test_copilots_history_is_found_in_each_editor(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.delenv(name, raising=False)
    files = {
        "Code/User/workspaceStorage/h1/workspace.json": '{"folder": "file:///home/ada/my%20shop"}',
        "Code/User/workspaceStorage/h1/chatSessions/s1.json": json.dumps(SESSION),
        "Code/User/workspaceStorage/h1/chatSessions/s1.jsonl": jsonl({"kind": 0, "v": SESSION}),
        "VSCodium/User/globalStorage/emptyWindowChatSessions/s2.json": json.dumps(SESSION | {"sessionId": "s2"}),
    }
    write_tree(tmp_path / ".config", files)
    assert sorted((chat.id, chat.project) for chat in read_history("copilot")) == [("s1", "my shop"), ("s2", None)]


def activity(title, time, reply=None, **more):
    answer = {"safeHtmlItem": [{"html": f"<p>{reply}</p>"}]} if reply else {}
    return {"header": "Gemini 应用", "title": title, "time": f"2026-03-02T{time}:00.000Z", **answer, **more}


@pytest.mark.parametrize("label", ["Prompted ", "Prompted\xa0", "已提示 ", "发送的消息：", "Has dicho: "])
def test_geminis_activity_is_divided_at_pauses_in_any_language(label):
    entries = [
        activity(f"{label}Note: later", "15:00", "Yes."),
        activity(f"{label}And why?", "12:20"),
        activity("Gave feedback", "12:01"),
        activity(f"{label}Which index?", "12:00", "HNSW."),
    ]
    takeout = {"Takeout/我的活动/Gemini/我的活动.json": json.dumps(entries), "Takeout/archive_browser.html": "<p>Ada"}
    first, second = read(zipped(takeout), "takeout.zip")
    assert (said(first), first.created_at) == ([*TALK, ("user", "And why?")], NOON)
    assert said(second) == [("user", "Note: later"), ("assistant", "Yes.")]


def test_a_gemini_chat_with_an_address_is_one_across_pauses_and_keeps_its_id():
    def entry(words, time, chat):
        return activity(f"Prompted {words}", time, "Yes.", titleUrl=f"https://gemini.google.com/app/{chat}")

    entries = [entry("Three", "19:00", "a1"), entry("Two", "12:01", "b2"), entry("One", "12:00", "a1")]
    chats = {chat.id: [text for _, text in said(chat)[::2]] for chat in read(json.dumps(entries), "MyActivity.json")}
    assert chats == {"gemini-a1": ["One", "Three"], "gemini-b2": ["Two"]}
