"""Codex CLI's rollouts, which hold most messages twice: as the model's input or output, and as an event."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from youju.sources import Conversation, Role
from youju_ingest.readers.chats.dialogue import (
    SUBAGENT,
    Dialogue,
    at,
    folder_name,
    joined,
    members,
    neighbour,
    parsed,
    string,
    texts,
)
from youju_ingest.readers.chats.injected import typed
from youju_ingest.readers.errors import NothingToIndexError
from youju_ingest.readers.files import File

_ROLES: dict[str, Role] = {
    "user": "user",
    "user_message": "user",
    "UserMessage": "user",
    "assistant": "assistant",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}


@dataclass(frozen=True, slots=True)
class _Said:
    role: Role
    text: str
    form: str
    time: object

    def is_copied_by(self, other: "_Said") -> bool:
        return (self.role, self.text) == (other.role, other.text) and self.form != other.form


def is_record(record: dict[str, Any]) -> bool:
    if record.get("type") in ("session_meta", "response_item", "event_msg"):
        return isinstance(record.get("payload"), dict)
    return record.get("type") == "message" and "role" in record and isinstance(record.get("content"), list)


def read(records: Iterable[Any], file: File) -> Conversation:
    dialogue = Dialogue()
    session: dict[str, Any] = {}
    log: list[_Said | int] = []
    for record in dialogue.objects(records):
        payload = members(record.get("payload")) or record
        if record.get("type") == "session_meta" or ("type" not in record and "id" in record):
            session = session or payload  # A fork repeats its parent's after its own.
        elif payload.get("type") == "thread_rolled_back" and isinstance(payload.get("num_turns"), int):
            log.append(payload["num_turns"])
        elif (said := _said(payload, record.get("timestamp"))) and said.text.strip():
            log.append(said)
    if at(session, "source", "subagent"):
        raise NothingToIndexError(SUBAGENT)
    for said in _replayed(log):
        dialogue.add(said.role, said.text, time=said.time)
    dialogue.require_messages()
    chat_id = string(session.get("id")) or file.id
    return dialogue.conversation(
        chat_id, _title(file, chat_id), folder_name(session.get("cwd")), session.get("timestamp")
    )


def _said(payload: dict[str, Any], time: object) -> _Said | None:
    match form := string(payload.get("type")):
        case "message":
            speaker, content = payload.get("role"), payload.get("content")
        case "item_completed":
            speaker, content = (
                at(payload, "item", "type"),
                at(payload, "item", "content") or at(payload, "item", "text"),
            )
        case _:
            speaker, content = form, payload.get("message")
    if not (role := _ROLES.get(string(speaker))):
        return None
    return _Said(role, joined(map(typed, texts(content)) if role == "user" else texts(content)), form, time)


def _replayed(log: list[_Said | int]) -> list[_Said]:
    """One copy of each message, less the turns that were rolled back. Only a prompt's event is free of context."""
    count = Counter((said.role, said.form != "message") for said in log if isinstance(said, _Said))
    from_events = {"user": count["user", True] > 0, "assistant": count["assistant", True] >= count["assistant", False]}
    kept: list[_Said] = []
    for entry in log:
        if isinstance(entry, int):
            prompts = [index for index, said in enumerate(kept) if said.role == "user"]
            if entry > 0 and prompts:
                del kept[prompts[-entry:][0] :]
        elif (entry.form != "message") == from_events[entry.role] and not (kept and kept[-1].is_copied_by(entry)):
            kept.append(entry)
    return kept


def _title(file: File, chat_id: str) -> str:
    folders = [file.folder, *file.folder.absolute().parents[:4]] if file.folder else []
    lines = (
        line for folder in folders for line in neighbour(folder / "session_index.jsonl").split("\n") if chat_id in line
    )
    names = [string(at(parsed(line), "thread_name")) for line in lines]
    return names[-1] if names else ""
