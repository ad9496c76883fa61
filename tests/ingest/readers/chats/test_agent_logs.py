from datetime import UTC, datetime

import pytest
import zstandard

from tests.support.files import conversation, jsonl, refusal, said
from tests.support.files.chats import CHAT, alternating, claude_code_line, codex_item, codex_line, transcript_lines

TALK = alternating("Which index?", "HNSW.")


def text(words):
    return {"type": "text", "text": words}


def test_claude_code_keeps_only_what_was_typed_and_answered():
    injected = ["<local-command-stdout>x", "[Request interrupted by user]", "<bash-input>ls", "Stop hook feedback: x"]
    log = jsonl(
        {"type": "file-history-snapshot"},
        claude_code_line("user", "Caveat", isMeta=True, timestamp="2026-01-01T00:00:00Z", sessionId="the-one-resumed"),
        claude_code_line("user", "So far", isCompactSummary=True),
        *(claude_code_line("user", words) for words in injected),
        claude_code_line("user", "<command-name>/exit</command-name><command-args></command-args>"),
        claude_code_line("user", [text("<ide_selection>x</ide_selection>"), text("Which index?")], uuid="q"),
        claude_code_line("user", "Which index?", uuid="q"),
        claude_code_line("assistant", [{"type": "thinking", "thinking": "Hmm"}, {"type": "tool_use"}]),
        claude_code_line("user", [{"type": "tool_result", "content": [text("Output")]}]),
        claude_code_line("user", "Search the code", isSidechain=True),
        claude_code_line("assistant", [text("HNSW.")], cwd="/home/ada/shop/src"),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "And words?"}},
        claude_code_line(
            "user",
            "<command-message>x</command-message><command-name>/fix</command-name><command-args>it</command-args>",
        ),
        claude_code_line("user", "<system-reminder>\nx\n</system-reminder>\nThanks"),
    )
    chat = conversation(log + '{"type": "assistant", "mess', "any.jsonl")
    assert said(chat) == [*TALK, ("user", "And words?"), ("user", "/fix it"), ("user", "Thanks")]
    assert (chat.id, chat.project, chat.unreadable_records) == (CHAT, "shop", 1)
    assert chat.created_at == datetime(2026, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize("prompt", ["Hi", "It’s", "用哪种索引比较好？"])
def test_a_log_may_end_in_half_a_character(prompt):
    log = jsonl(claude_code_line("user", prompt)) + '{"type": "assistant", "message": {"content": "用'
    chat = conversation(log.encode()[:-1], "a.jsonl")
    assert (said(chat), chat.unreadable_records) == ([("user", prompt)], 1)


SUMMARIES = [{"type": "summary", "summary": name, "leafUuid": name} for name in ("own", "foreign")]


@pytest.mark.parametrize(
    ("records", "title"),
    [
        ([{"type": "custom-title", "customTitle": "Mine"}, {"type": "ai-title", "aiTitle": "Made"}], "Mine"),
        ([{"type": "ai-title", "aiTitle": "Made"}, *SUMMARIES], "Made"),
        (SUMMARIES, "own"),
        ([], "Please use the key…"),
    ],
)
def test_claude_code_titles(records, title):
    prompt = claude_code_line("user", "Please use the key sk-" + "a1" * 30, uuid="own")
    assert conversation(jsonl(*records, prompt), "a.jsonl").title == title


META = codex_line("session_meta", id=CHAT, cwd="C:\\code\\shop", timestamp="2026-03-01T08:00:00Z")
CONTEXT = [codex_item("developer", "Rules"), codex_item("user", "# AGENTS.md for shop", "<environment_context>x")]
PROMPT = codex_item("user", "# Context from my IDE setup:\n## My request for Codex:\nWhich index?")
WORK = [codex_line("response_item", type="reasoning", content=[text("Hmm")]), codex_line("compacted", message="So far")]
REPLY = codex_item("assistant", "HNSW.")


def event(kind, message):
    return codex_line("event_msg", type=kind, message=message)


def completed(kind, block_type, words):
    return codex_line(
        "event_msg", type="item_completed", item={"type": kind, "content": [{"type": block_type, "text": words}]}
    )


ROLLOUTS = {
    "events": [
        META,
        codex_item("user", "<new_context>"),
        PROMPT,
        event("user_message", "Which index?"),
        event("agent_message", "HNSW."),
        REPLY,
    ],
    "paginated": [
        META,
        *CONTEXT,
        PROMPT,
        completed("UserMessage", "text", "Which index?"),
        completed("AgentMessage", "Text", "HNSW."),
        REPLY,
    ],
    "items only": [META, *CONTEXT, PROMPT, *WORK, REPLY],
    "fork": [META, codex_line("session_meta", id="parent"), PROMPT, REPLY],
    "rolled back": [
        META,
        PROMPT,
        REPLY,
        codex_item("user", "Oops"),
        REPLY,
        codex_line("event_msg", type="thread_rolled_back", num_turns=1),
    ],
    "early": [META["payload"], {"record_type": "state"}, *(line["payload"] for line in [*CONTEXT, PROMPT, REPLY])],
}


@pytest.mark.parametrize("layout", ROLLOUTS)
def test_codex_gives_each_message_once(layout):
    chat = conversation(jsonl(*ROLLOUTS[layout]), "rollout.jsonl")
    assert (chat.id, chat.project, said(chat)) == (CHAT, "shop", TALK)


def test_a_packed_rollout_is_read_whole_or_not_at_all():
    packed = b"".join(zstandard.compress(jsonl(line).encode()) for line in ROLLOUTS["items only"])
    assert said(conversation(packed, "rollout.jsonl.zst")) == TALK
    assert "truncated" in refusal(packed[:-9], "rollout.jsonl.zst")


@pytest.mark.parametrize(
    ("records", "name"),
    [
        ([claude_code_line("user", "Search", isSidechain=True)], "agent-1.jsonl"),
        ([codex_line("session_meta", id="s", source={"subagent": "review"}), PROMPT], "rollout.jsonl"),
        (transcript_lines("Search", "Found"), "subagents/1.jsonl"),
    ],
)
def test_a_subagents_log_never_stands_for_the_user_or_its_parent(records, name):
    assert "subagent" in refusal(jsonl(*records), name, "skipped")


def test_a_log_without_messages_says_so():
    assert "no prompt or reply" in refusal(jsonl(META, *CONTEXT), "rollout.jsonl", "skipped")


def test_cursor_transcript_as_json_lines():
    prompt = "<timestamp>Tuesday, Jul 21, 2026, 1:11 PM (UTC+3)</timestamp>"
    prompt += "<attached_files>x</attached_files>\n<user_query>Which index?</user_query>"
    log = jsonl(
        {"role": "user", "message": {"content": prompt}},
        {"role": "assistant", "message": {"content": [text("[REDACTED]"), {"type": "tool_use"}]}},
        {"role": "assistant", "message": {"content": [text("HNSW.\n\n[REDACTED]")]}},
        {"type": "turn_ended"},
    )
    chat = conversation(log, "projects/Users-ada-shop/agent-transcripts/c1/c1.jsonl")
    assert (chat.id, chat.project, said(chat), chat.unreadable_records) == ("c1", "Users-ada-shop", TALK, 0)
    assert chat.created_at == datetime(2026, 7, 21, 10, 11, tzinfo=UTC)


TRANSCRIPT = """user:
<cursor_commands>x</cursor_commands>
<user_query>
Is this YAML right?
user:
  name: ada
</user_query>

assistant:
<think>Hmm</think>
Let me look.
[Tool call] Write
  path: a.py
  contents: first line

unindented line
[Tool result] Write

assistant:
[Thinking] Hmm again
It is right.

user:
Thanks
"""


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_cursor_transcript_as_text(encoding, ending):
    chat = conversation(TRANSCRIPT.replace("\n", ending).encode(encoding), f"{CHAT}.txt")
    assert chat.id == CHAT
    assert said(chat) == [
        ("user", "Is this YAML right?\nuser:\n  name: ada"),
        ("assistant", "Let me look."),
        ("assistant", "It is right."),
        ("user", "Thanks"),
    ]
