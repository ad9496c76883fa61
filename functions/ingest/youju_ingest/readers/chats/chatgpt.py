"""ChatGPT's data export."""

import re
from typing import Any

from youju.sources import Conversation
from youju_ingest.readers.chats.branches import visible_thread
from youju_ingest.readers.chats.dialogue import Dialogue, at, items, joined, members, parsed, seconds, string
from youju_ingest.readers.files import RecordIds, digest

# The second spelling is the first, in an export that was once opened as Windows-1252.
_OLD_CITATION = re.compile(r" ?(?:【\d+(?::\d+)?†[^】]{0,200}】|ã€\x90[\d:]+â€\xa0.{0,200}?ã€‘)")
_MARKER = re.compile("( ?)\ue200([^\ue200-\ue202]*)\ue202?([^\ue200\ue201]*)\ue201")
_STRAY_MARK = re.compile("[\ue200-\ue206]")


def is_chat(record: dict[str, Any]) -> bool:
    nodes = members(record.get("mapping")).values()
    if any("message" in members(node) or "parent" in members(node) for node in nodes):
        return True
    if nodes or not record.keys().isdisjoint({"text", "content", "messages"}):
        return False
    return record.keys() >= {"title", "mapping"} or record.keys() >= {"conversation_id", "create_time"}


def read(record: dict[str, Any], ids: RecordIds) -> Conversation:
    nodes = members(record.get("mapping"))
    parents = {node_id: string(at(node, "parent")) for node_id, node in nodes.items()}
    thread = visible_thread(
        parents, string(record.get("current_node")), lambda node: seconds(at(nodes[node], "message", "create_time"))
    )
    dialogue = Dialogue()
    for node_id in thread:
        message = at(nodes[node_id], "message")
        role = at(message, "author", "role")
        if role in ("user", "assistant") and _is_visible(message):
            text = _without_markers(joined(map(_part, items(at(message, "content", "parts")))))
            dialogue.add(role, text, node_id, message.get("create_time"))
    own_id = string(record.get("conversation_id") or record.get("id"))
    gizmos = (string(record.get(key)) for key in ("gizmo_id", "conversation_template_id"))
    project = next((gizmo for gizmo in gizmos if gizmo.startswith("g-p-")), None)
    chat_id = own_id or ids.take(digest(str(record.get("create_time")), *thread[:1]))
    return dialogue.conversation(
        chat_id, record.get("title"), project, record.get("create_time"), record.get("update_time")
    )


def _is_visible(message: dict[str, Any]) -> bool:
    return (
        at(message, "content", "content_type") in ("text", "multimodal_text")
        and message.get("recipient") in ("all", None)
        and not at(message, "metadata", "is_visually_hidden_from_conversation")
    )


def _part(part: object) -> str:
    return string(at(part, "text") if at(part, "content_type") == "audio_transcription" else part)


def _without_markers(text: str) -> str:
    return _STRAY_MARK.sub("", _MARKER.sub(_shown, _OLD_CITATION.sub("", text)))


def _shown(marker: re.Match[str]) -> str:
    """Most markers are citations. Some stand for words of the sentence: an entity's name, or a link's text."""
    space, kind, arguments = marker.groups()
    if kind.endswith("entity"):
        return space + "".join(map(string, items(parsed(arguments))[1:2]))
    return space + arguments.partition("\ue202")[0] if kind in ("url", "link_title", "video") else ""
