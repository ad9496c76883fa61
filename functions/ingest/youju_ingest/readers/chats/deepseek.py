"""DeepSeek's data export."""

import re
from typing import Any

from youju.sources import Conversation, Role
from youju_ingest.readers.chats.branches import visible_thread
from youju_ingest.readers.chats.dialogue import Dialogue, at, items, joined, members, seconds, string
from youju_ingest.readers.files import RecordIds, digest

_SPOKEN: dict[str, Role] = {"REQUEST": "user", "RESPONSE": "assistant"}
_CITATION = re.compile(r"\[(?:citation|reference):\d+\]")


def is_chat(record: dict[str, Any]) -> bool:
    return any("fragments" in members(at(node, "message")) for node in members(record.get("mapping")).values())


def read(record: dict[str, Any], ids: RecordIds) -> Conversation:
    """The export does not say which branch was shown, so the latest is taken."""
    nodes = members(record.get("mapping"))
    parents = {node_id: string(at(node, "parent")) for node_id, node in nodes.items()}
    dialogue = Dialogue()
    for node_id in visible_thread(parents, "", lambda node: seconds(at(nodes[node], "message", "inserted_at"))):
        message = members(at(nodes[node_id], "message"))
        for kind, role in _SPOKEN.items():
            text = joined(
                string(at(one, "content")) for one in items(message.get("fragments")) if at(one, "type") == kind
            )
            dialogue.add(role, _CITATION.sub("", text), node_id, message.get("inserted_at"))
    began = record.get("inserted_at")
    chat_id = string(record.get("id")) or ids.take(digest(str(began)))
    return dialogue.conversation(chat_id, record.get("title"), None, began, record.get("updated_at"))
