"""Claude Code's session logs."""

from collections.abc import Iterable
from typing import Any

from youju.sources import Conversation
from youju_ingest.readers.chats.dialogue import SUBAGENT, UUID, Dialogue, at, folder_name, joined, string, texts
from youju_ingest.readers.chats.injected import typed
from youju_ingest.readers.errors import NothingToIndexError
from youju_ingest.readers.files import File

_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle"}
_NOT_SPOKEN = ("isMeta", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly")


def is_record(record: dict[str, Any]) -> bool:
    kind = string(record.get("type"))
    if kind in ("user", "assistant"):
        return "message" in record and ("sessionId" in record or "uuid" in record)
    return kind in ("file-history-snapshot", "queue-operation", *_TITLES) or (
        kind == "summary" and "leafUuid" in record
    )


def read(records: Iterable[Any], file: File) -> Conversation:
    dialogue = Dialogue()
    titles: dict[str, str] = {}
    summaries: dict[str, str] = {}
    seen: set[str] = set()
    session = folder = time = ""
    has_sidechain = False
    for record in dialogue.objects(records):
        kind, uuid = string(record.get("type")), string(record.get("uuid"))
        if record.get("isSidechain"):
            has_sidechain = True
        elif kind in _TITLES:
            titles[kind] = string(record.get(_TITLES[kind]))
        elif kind == "summary":
            summaries[string(record.get("leafUuid"))] = string(record.get("summary"))
        elif not uuid or uuid not in seen:
            seen.add(uuid)
            # A resumed session can open with lines of the one before it, so the last id is its own.
            session = string(record.get("sessionId")) or session
            folder, time = folder or string(record.get("cwd")), time or string(record.get("timestamp"))
            _add(dialogue, record)
    if has_sidechain and not dialogue.messages:
        raise NothingToIndexError(SUBAGENT)
    dialogue.require_messages()
    title = titles.get("custom-title") or titles.get("ai-title") or _own_summary(summaries, seen)
    return dialogue.conversation(session or file.id, title, folder_name(folder), time)


def _add(dialogue: Dialogue, record: dict[str, Any]) -> None:
    if any(map(record.get, _NOT_SPOKEN)) or at(record, "message", "model") == "<synthetic>":
        return
    parts = texts(at(record, "message", "content"))
    uuid, time = record.get("uuid"), record.get("timestamp")
    match record.get("type"):
        case "assistant":
            dialogue.add("assistant", joined(part for part in parts if part != "(no content)"), uuid, time)
        case "user":
            dialogue.add("user", joined(map(typed, parts)), uuid, time)
        case "attachment" if at(record, "attachment", "type") == "queued_command":
            dialogue.add("user", joined(map(typed, texts(at(record, "attachment", "prompt")))), uuid, time)


def _own_summary(summaries: dict[str, str], uuids: set[str]) -> str:
    """A log can also hold the summaries of other sessions, which name a message that is not in it."""
    own = [
        summary
        for leaf, summary in summaries.items()
        if leaf in uuids or (len(summaries) == 1 and not UUID.fullmatch(leaf))
    ]
    return own[-1] if own else ""
