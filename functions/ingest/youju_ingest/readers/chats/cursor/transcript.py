"""Cursor's agent transcripts, as JSON Lines or as text."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from youju.sources import Conversation
from youju_ingest.readers.chats.dialogue import SUBAGENT, UUID, Dialogue, at, joined, texts, without_tags
from youju_ingest.readers.chats.injected import typed_in_cursor
from youju_ingest.readers.errors import NothingToIndexError
from youju_ingest.readers.files import File

_ROLE_LINE = re.compile(r"^(user|assistant):[ \t]*$", re.MULTILINE)
# A role line inside a prompt is the user's own text, such as a key in pasted YAML.
_BLOCK_START = re.compile(
    r"^<user_query>(?:(?!\n<user_query>)[\s\S])*?</user_query>|^(user|assistant):[ \t]*$", re.MULTILINE
)
_MARKER = re.compile(r"^(?=\[(?:Tool call|Tool result|Thinking)\])", re.MULTILINE)
_TIMESTAMP = re.compile(r"<timestamp>\s*\w+, (.+? [AP]M) \(UTC(?:([+-])(\d+)(?::(\d+))?)?\)")


def is_record(record: dict[str, Any]) -> bool:
    return record.get("role") in ("user", "assistant") and at(record, "message", "content") is not None


def read_records(records: Iterable[Any], file: File) -> Conversation:
    dialogue = Dialogue()
    blocks = (
        (record.get("role"), joined(texts(at(record, "message", "content")))) for record in dialogue.objects(records)
    )
    return _conversation(file, dialogue, blocks)


def recognises(head: str) -> bool:
    roles = set(_ROLE_LINE.findall(head))
    return ("user" in roles and "<user_query>" in head and head.lstrip().startswith("user:")) or (
        len(roles) == 2 and any(_ROLE_LINE.match(line) for line in head.strip().split("\n")[:3])
    )


def read(file: File) -> Conversation:
    text = file.text()
    starts = [start for start in _BLOCK_START.finditer(text) if start[1]]
    ends = [*(start.start() for start in starts[1:]), len(text)]
    blocks = ((start[1], text[start.end() : end]) for start, end in zip(starts, ends, strict=True))
    return _conversation(file, Dialogue(), ((role, body if role == "user" else _spoken(body)) for role, body in blocks))


def _spoken(block: str) -> str:
    """A tool call runs to the next marker. Reasoning has no end mark, so only its own line can be dropped."""
    parts = _MARKER.split(without_tags(block, "think"))
    return joined(_after_marker(part) if _MARKER.match(part) else part for part in parts)


def _after_marker(part: str) -> str:
    if part.startswith("[Tool call]"):
        return ""
    rest = part.partition("\n\n" if part.startswith("[Tool result]") else "\n")[2]
    return re.sub(r"\A(?:[ \t].*\n?|\n)+", "", rest)


def _conversation(file: File, dialogue: Dialogue, blocks: Iterable[tuple[object, str]]) -> Conversation:
    if file.name.parent.name == "subagents":
        raise NothingToIndexError(SUBAGENT)
    for role, text in blocks:
        if role == "user":
            dialogue.add("user", typed_in_cursor(text), time=_time(text))
        elif role == "assistant":
            dialogue.add("assistant", re.sub(r"(?m)^\[REDACTED\]$|\[REDACTED\]\s*\Z", "", without_tags(text, "think")))
    dialogue.require_messages()
    folders = file.name.parts[:-1]
    in_place = "agent-transcripts" in folders
    slug = folders[folders.index("agent-transcripts") - 1] if "agent-transcripts" in folders[1:] else ""
    project = None if slug == "empty-window" or slug.isdigit() else slug
    chat_id = file.name.stem if in_place or UUID.fullmatch(file.name.stem) else file.id
    return dialogue.conversation(chat_id, project=project)


def _time(prompt: str) -> datetime | None:
    if stamp := _TIMESTAMP.search(prompt):
        local, sign, hours, minutes = stamp.groups("0")
        with suppress(ValueError, OverflowError):
            offset = timedelta(hours=int(hours), minutes=int(minutes))
            return datetime.strptime(local, "%b %d, %Y, %I:%M %p") - (-offset if sign == "-" else offset)
    return None
