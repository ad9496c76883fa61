"""Claude.ai's data export, and the single chats that browser extensions save."""

import re
from collections import Counter
from typing import Any

from youju.sources import Conversation, Role
from youju.text.outline import fenced
from youju_ingest.readers.chats.branches import visible_thread
from youju_ingest.readers.chats.dialogue import Dialogue, at, items, joined, seconds, string, texts, without_tags
from youju_ingest.readers.files import RecordIds, digest

_ROLES: dict[str, Role] = {"human": "user", "assistant": "assistant"}
_PLACEHOLDER = re.compile(r"(?:```\s*)?This block is not supported on your current device yet\.(?:\s*```)?\n*")
_ARTIFACT = re.compile(r"<antArtifact\b[^>]*>\n?(.*?)\n?(?:</antArtifact>|\Z)", re.DOTALL | re.IGNORECASE)


def is_chat(record: dict[str, Any]) -> bool:
    return "chat_messages" in record


def read(record: dict[str, Any], ids: RecordIds) -> Conversation:
    dialogue = Dialogue()
    messages = _in_order(
        list(dialogue.objects(items(record["chat_messages"]))), string(record.get("current_leaf_message_uuid"))
    )
    for message in messages:
        if role := _ROLES.get(string(message.get("sender"))):
            dialogue.add(role, _text(message, role), message.get("uuid"), message.get("created_at"))
    chat_id = string(record.get("uuid")) or ids.take(digest(str(record.get("created_at")), string(record.get("name"))))
    project = string(at(record, "project", "name") or record.get("project_uuid"))
    return dialogue.conversation(
        chat_id, record.get("name"), project, record.get("created_at"), record.get("updated_at")
    )


def _in_order(messages: list[dict[str, Any]], current: str) -> list[dict[str, Any]]:
    if all(seconds(message.get("created_at")) for message in messages):
        messages = _by_time(messages)
    by_id = {string(message.get("uuid")): message for message in messages}
    if len(by_id) < len(messages) or not any(
        string(message.get("parent_message_uuid")) in by_id for message in messages
    ):
        return messages
    # A chat begun before links were recorded has them only on its later messages.
    parents = {
        uuid: string(message.get("parent_message_uuid")) or previous
        for previous, (uuid, message) in zip(["", *by_id], by_id.items(), strict=False)
    }
    return [
        by_id[uuid] for uuid in visible_thread(parents, current, lambda uuid: seconds(by_id[uuid].get("created_at")))
    ]


def _by_time(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """On a tie a prompt comes before its reply, and several tied exchanges still alternate."""
    met: Counter[tuple[float, bool]] = Counter()

    def place(message: dict[str, Any]) -> tuple[float, int, bool]:
        time, is_reply = seconds(message.get("created_at")), message.get("sender") != "human"
        met[time, is_reply] += 1
        return time, met[time, is_reply], is_reply

    return sorted(messages, key=place)


def _text(message: dict[str, Any], role: Role) -> str:
    """The flat `text` mixes in reasoning, so it serves only where the blocks have neither words nor reasoning."""
    text = joined(texts(message.get("content")))
    if not text and all(at(block, "type") in ("text", "voice_note") for block in items(message.get("content"))):
        text = string(message.get("text"))
    if role == "user":
        return text
    text = without_tags(_PLACEHOLDER.sub("", text), "antThinking", "antthinking")
    return _ARTIFACT.sub(lambda artifact: fenced(artifact[1]), text)
