import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import conversation, jsonl, read, refusal, said, zipped
from tests.support.files.chats import alternating, chatgpt_chat, chatgpt_message, chatgpt_talk
from youju.sources import Conversation


def only(record):
    return conversation(json.dumps([record]), "conversations.json")


def test_chatgpt_keeps_only_what_both_sides_saw():
    voice = {"content_type": "audio_transcription", "text": "Which index?"}
    messages = [
        chatgpt_message("system", "You are helpful"),
        chatgpt_message("user", "About me", content_type="user_editable_context"),
        chatgpt_message("user", "Hidden", metadata={"is_visually_hidden_from_conversation": True}),
        chatgpt_message("user", {"content_type": "image_asset_pointer"}, voice, content_type="multimodal_text"),
        chatgpt_message("assistant", "Hmm", content_type="thoughts"),
        chatgpt_message("assistant", "{}", recipient="canmore.create_textdoc"),
        chatgpt_message("tool", "Output"),
        chatgpt_message(
            "assistant",
            'Use \ue200entity\ue202["software","pgvector",0]\ue201 now【6†source】. \ue200cite\ue202turn0search3\ue201',
            recipient=None,
            metadata={"content_references": [{"matched_text": " "}]},
        ),
    ]
    chat = only(chatgpt_chat("c1", messages, title="Indexes", create_time=1767225600.0, gizmo_id="g-p-1"))
    assert said(chat) == alternating("Which index?", "Use pgvector now.")
    assert (chat.id, chat.title, chat.project) == ("c1", "Indexes", "g-p-1")
    assert chat.created_at == datetime(2026, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(("current", "reply"), [("n1", "First"), (None, "Second"), ("gone", "Second")])
def test_chatgpt_follows_the_current_branch_or_else_the_newest(current, reply):
    record = chatgpt_chat("c", [chatgpt_message("user", "Ask", time=1), chatgpt_message("assistant", "First", time=2)])
    again = {"parent": "n0", "message": chatgpt_message("assistant", "Second", time=3)}
    assert said(
        only(record | {"mapping": {"again": again} | record["mapping"], "current_node": current})
    ) == alternating("Ask", reply)


def test_an_export_zip_gives_its_split_files_and_nothing_else():
    files = {
        "export/conversations-000.json": "\ufeff" + json.dumps([chatgpt_talk("a", "One", "1")]),
        "export/conversations-001.json": json.dumps({"version": 2, "conversations": [chatgpt_talk("b", "Two", "2")]}),
        "export/chat.html": "<html><body>Everything again",
        "export/user.json": '{"email": "ada@example.com"}',
        "export/design_chats/1.json": '{"other": "shape"}',
        "export/file-1.dat": "An upload",
    }
    assert [chat.id for chat in read(zipped(files), "export.zip")] == ["a", "b"]


def test_blank_and_unreadable_records_are_counted():
    records = [
        chatgpt_talk("a", "One", "1"),
        {"id": "b", "title": None, "mapping": None},
        None,
        chatgpt_talk("c", "Cut"),
    ]
    chat, blank, unreadable = read(json.dumps(records)[:-20], "conversations.json")
    assert (blank.status, blank.reason) == ("skipped", "No text was found in 1 of the file's conversations.")
    assert unreadable.status == "failed"
    assert unreadable.reason.startswith("2 of the file's records could not be read: record 3 ")
    assert chat.id == "a"


def test_an_export_without_chats_says_so():
    assert "No text" in refusal('[{"uuid": "u", "name": "", "chat_messages": []}]', "conversations.json", "skipped")
    assert "empty" in refusal("[]", "conversations.json")
    assert "No conversation was found" in refusal('[{"turns": ["a new layout"]}]', "conversations.json")


def claude_message(uuid, sender, second, text="", **fields):
    return {"uuid": uuid, "sender": sender, "created_at": f"2026-01-01T00:00:0{second}Z", "text": text, **fields}


def test_claude_sorts_by_time_and_leaves_out_reasoning():
    blocks = [{"type": "thinking", "thinking": "Hmm"}, {"type": "text", "text": "GIN."}, {"type": "tool_use"}]
    messages = [
        claude_message("4", "assistant", 2, "Hmm GIN.", content=blocks),
        claude_message("5", "assistant", 3, "Hmm", content=blocks[:1]),
        claude_message("3", "human", 2, "And for words?", attachments=[{"extracted_content": "A file"}]),
        claude_message(
            "2", "assistant", 1, '<antThinking>Hmm</antThinking>\n<antArtifact id="a">\nHNSW\n</antArtifact>'
        ),
        claude_message("1", "human", 1, "Which index?"),
    ]
    chat = only({"uuid": "u", "name": "", "chat_messages": messages})
    assert said(chat) == alternating("Which index?", "```\nHNSW\n```", "And for words?", "GIN.")
    assert chat.title == "Which index?"


@pytest.mark.parametrize(("leaf", "reply"), [("old", "First"), (None, "Second")])
def test_claude_follows_the_live_leaf_or_else_the_newest(leaf, reply):
    messages = [
        claude_message("new", "assistant", 3, "Second", parent_message_uuid="ask"),
        claude_message("ask", "human", 1, "Ask", parent_message_uuid="00000000-0000-4000-8000-000000000000"),
        claude_message("old", "assistant", 2, "First", parent_message_uuid="ask"),
    ]
    saved_by_browser = json.dumps({"uuid": "u", "chat_messages": messages, "current_leaf_message_uuid": leaf})
    assert said(conversation(saved_by_browser, "chat.json")) == alternating("Ask", reply)


OPENAI = [
    {"role": "system", "content": "Be brief"},
    {"role": "user", "content": [{"type": "text", "text": "Which index?"}, {"type": "image_url"}]},
    {"role": "assistant", "tool_calls": [{}]},
    {"role": "tool", "content": "Output"},
    {"role": "assistant", "content": [{"type": "text", "value": "<think>Hmm</think>HNSW."}]},
]
SHAREGPT = [
    {"from": "system", "value": "Be brief"},
    {"from": "human", "value": "Which index?"},
    {"from": "function_call", "value": "{}"},
    {"from": "observation", "value": "Output"},
    {"from": "gpt", "value": '<div class="markdown"><button>Copy code</button><p>HNSW.</p></div>'},
]


@pytest.mark.parametrize(
    "content",
    [
        jsonl({"messages": OPENAI}),
        json.dumps([{"messages": OPENAI}], indent=2),
        json.dumps(OPENAI),
        jsonl(*OPENAI),
        json.dumps([{"id": 1, "conversations": SHAREGPT, "tools": "[]"}]),
        json.dumps({"conversations": SHAREGPT}),
    ],
)
def test_lists_of_messages(content):
    assert said(conversation(content, "data.txt")) == alternating("Which index?", "HNSW.")


def test_chats_without_ids_stay_apart_and_keep_their_ids_as_they_grow_or_move():
    def ids(name, *chats):
        records = (
            {"messages": [{"role": role, "content": text} for role, text in alternating(*chat)]} for chat in chats
        )
        return [chat.id for chat in read(jsonl(*records), name)]

    before = ids("a.jsonl", ["Hi"], ["Hi", "Hello"])
    assert len({*before, *ids("b.jsonl", ["Hi"])}) == 3
    assert ids("a.jsonl", ["New"], ["Hi", "Hey"], ["Hi", "Hello", "More"])[1:] == before


def test_different_chats_under_one_id_are_both_kept():
    chats = read(json.dumps([chatgpt_talk("a", "One", "1"), chatgpt_talk("a", "Two", "2")]), "a.json")
    assert [chat.title for chat in chats] == ["One", "Two"]
    assert chats[0].id != chats[1].id


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []:
        yield value, key
        yield from places(value[key])


@given(st.data(), st.sampled_from([None, 7, -1e30, "", "root", "n1", [], {}, [[]], {"a": []}]))
def test_one_odd_value_never_costs_the_other_chats(data, odd):
    claude = {"uuid": "u", "created_at": "x", "chat_messages": [claude_message("1", "human", 1, "Ask", content=[])]}
    records = json.loads(json.dumps([chatgpt_talk("a", "Ask", "Reply"), claude, {"messages": OPENAI}]))
    every = list(places(records))
    parent, key = every[data.draw(st.integers(0, len(every) - 1))]
    parent[key] = odd
    items = read(json.dumps([*records, chatgpt_talk("last", "Still here")]), "a.json")
    assert "last" in [item.id for item in items if isinstance(item, Conversation)]
