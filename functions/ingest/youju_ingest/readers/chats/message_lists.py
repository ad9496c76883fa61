"""Chats as plain lists of messages: OpenAI's `messages` and ShareGPT's `conversations`."""

import re
from collections.abc import Iterable
from typing import Any

from youju.sources import Conversation, Role
from youju_ingest.readers.chats.dialogue import UUID, Dialogue, items, joined, members, string, texts, without_tags
from youju_ingest.readers.documents.html import to_markdown
from youju_ingest.readers.files import File, RecordIds, digest

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "bing", "bard", "model", "ai", "bot"), "assistant"),
}
_SILENT_ROLES = ("system", "developer", "tool", "function", "function_call", "observation")
_TIME_KEYS = ("created_at", "createdAt", "create_time", "timestamp")
_CHAT_KEYS = {"messages", "conversations", "id", "title", "project", "updated_at", *_TIME_KEYS}
_SCRAPED = re.compile(r"\s*<(?:div[\s>]|p>).*</(?:div|p|ol|ul|pre)>\s*", re.DOTALL)


def is_message(record: dict[str, Any]) -> bool:
    speaker = _speaker(record)
    return (speaker in _ROLES or speaker in _SILENT_ROLES) and not {"content", "value", "tool_calls"}.isdisjoint(record)


def is_chat(record: dict[str, Any]) -> bool:
    return bool(_messages(record)) or (has_empty_list(record) and record.keys() <= _CHAT_KEYS)


def has_empty_list(record: dict[str, Any]) -> bool:
    return [] in (record.get("messages"), record.get("conversations"))


def read(record: dict[str, Any], ids: RecordIds) -> Conversation:
    dialogue = _dialogue(_messages(record))
    own_id = "" if record.get("id") is None else str(record["id"])
    opening = digest(*(message.content for message in dialogue.messages[:1]))
    chat_id = own_id if UUID.fullmatch(own_id) else ids.take(own_id or opening)
    return dialogue.conversation(
        chat_id, record.get("title"), string(record.get("project")), _time(record), record.get("updated_at")
    )


def read_messages(records: Iterable[Any], file: File) -> Conversation:
    """A file that is one chat's messages and nothing else."""
    dialogue = _dialogue(records)
    dialogue.require_messages()
    return dialogue.conversation(file.id)


def _messages(record: dict[str, Any]) -> list[Any]:
    lists = (items(record.get(key)) for key in ("messages", "conversations", "conversation", "items"))
    return next((listed for listed in lists if any(is_message(members(item)) for item in listed[:20])), [])


def _time(record: dict[str, Any]) -> object:
    return next(filter(None, map(record.get, _TIME_KEYS)), None)


def _speaker(message: dict[str, Any]) -> str:
    return string(message.get("role") or message.get("from")).strip().lower()


def _dialogue(messages: Iterable[Any]) -> Dialogue:
    dialogue = Dialogue()
    for message in dialogue.objects(messages):
        text = joined(texts(message.get("content") or message.get("value")))
        role = _ROLES.get(_speaker(message))
        if role == "assistant":
            if "value" in message and _SCRAPED.fullmatch(text):
                text = to_markdown(re.sub(r">\s*Copy code\s*<", "><", text))
            text = without_tags(text, "think", "tool_call")
        if role:
            dialogue.add(role, text, message.get("id"), _time(message))
        elif _speaker(message) not in _SILENT_ROLES:
            dialogue.unreadable += 1
    return dialogue
