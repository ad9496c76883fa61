"""What every chat reader shares: collecting messages, and reading values from files that follow no schema."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from youju.sources import Conversation, Message, Role
from youju_ingest.readers.errors import NothingToIndexError
from youju_ingest.readers.files import source_id

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
SUBAGENT = "This is a subagent's log: a tool call within another chat, not a conversation with the user."

_TEXT_BLOCKS = ("text", "input_text", "output_text")


class Dialogue:
    """The messages of one chat so far."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.unreadable = 0
        self._ids: set[str] = set()

    def add(self, role: Role, text: str, own_id: object = None, time: object = None) -> None:
        if not text.replace("\x00", "").strip():
            return
        message_id = source_id(string(own_id) or f"m{len(self.messages)}")
        while message_id in self._ids:
            message_id = source_id(f"{message_id}~{len(self.messages)}")
        self._ids.add(message_id)
        self.messages.append(Message(message_id, role, text.strip(), moment(time)))

    def objects(self, records: Iterable[Any]) -> Iterator[dict[str, Any]]:
        """Yield the records that are objects, counting the others as unreadable."""
        for record in records:
            if isinstance(record, dict):
                yield record
            else:
                self.unreadable += 1

    def conversation(
        self, chat_id: str, title: object = "", project: str | None = None, time: object = None, changed: object = None
    ) -> Conversation:
        """`time` is when the chat began, and `changed` when its tool last changed it."""
        began = moment(time) or next((message.created_at for message in self.messages if message.created_at), None)
        name = " ".join(string(title).split())
        return Conversation(
            source_id(chat_id),
            tuple(self.messages),
            name,
            project or None,
            began,
            self.unreadable,
            moment(changed),
            keep_newer=True,
        )

    def require_messages(self) -> None:
        if not self.messages:
            unreadable = f" {self.unreadable:,} of its records could not be read." if self.unreadable else ""
            raise NothingToIndexError(
                f"The chat has no prompt or reply, only tool calls and status records.{unreadable}"
            )


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def members(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def at(value: object, *keys: str) -> Any:
    """The value under a path of keys, or None if anything on the way is missing or of another type."""
    for key in keys:
        value = members(value).get(key)
    return value


def parsed(text: str | bytes | None) -> Any:
    """The value of a JSON text, or None if it is not one."""
    try:
        return json.loads(text.decode(errors="replace") if isinstance(text, bytes) else string(text), strict=False)
    except (ValueError, RecursionError):
        return None


def neighbour(path: Path) -> str:
    """The text of a file that only adds a detail to a chat, and may well be missing."""
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""


def texts(content: object) -> list[str]:
    """The text of a message's content, which is a string or a list of typed blocks."""
    if isinstance(content, str):
        return [content]
    return [
        block if isinstance(block, str) else string(block.get("text") or block.get("value"))
        for block in items(content)
        if isinstance(block, str) or string(at(block, "type")).lower() in _TEXT_BLOCKS
    ]


def joined(parts: Iterable[str]) -> str:
    return "\n\n".join(part.strip("\n") for part in parts if part.strip())


def without_tags(text: str, *names: str) -> str:
    """Cut these elements with their content. One that is quoted as `<code>` or never closed is ordinary text."""
    for name in names:
        # Nothing past the last closing tag can match, and searching there takes quadratic time.
        head, closing, tail = text.rpartition(f"</{name}>")
        text = re.sub(rf"(?<!`)<{name}(?:\s[^<>]*)?>.*?</{name}>\n*", "", head + closing, flags=re.DOTALL) + tail
    return text


def moment(value: object) -> datetime | None:
    """A time from ISO text, epoch seconds or epoch milliseconds. UTC is assumed where no zone is given."""
    try:
        if isinstance(value, int | float):
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC) if value > 0 else None
        time = value if isinstance(value, datetime) else datetime.fromisoformat(string(value))
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        return None


def seconds(value: object) -> float:
    time = moment(value)
    return time.timestamp() if time else 0


def folder_name(path: object) -> str | None:
    """The last part of a path written on any system: a project's name."""
    return re.split(r"[/\\]", string(path).rstrip("/\\"))[-1] or None
