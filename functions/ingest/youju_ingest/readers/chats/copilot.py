"""GitHub Copilot Chat in VS Code: a session saved whole, or the log of the changes that build it."""

import re
from collections.abc import Iterable
from typing import Any

from youju.sources import Conversation
from youju_ingest.readers.chats.copies import derived_id
from youju_ingest.readers.chats.cursor.projects import workspace_name
from youju_ingest.readers.chats.dialogue import Dialogue, at, folder_name, items, members, string
from youju_ingest.readers.files import File

_START, _SET, _APPEND, _DELETE = range(4)
# What stands for a part that is not text, and the fence that an edit to a file is shown in.
_GAP = "\0"
_GAPS = re.compile(r"(?<!\s)(?:\s*+(?:```++\w*+\s*+\0[\0\s]*+```++|\0))++\n*+")


def is_record(record: dict[str, Any]) -> bool:
    session = members(record.get("v")) if record.get("kind") == _START else record
    return isinstance(session.get("requests"), list) and ("sessionId" in session or "responderUsername" in session)


def read(records: Iterable[Any], file: File) -> Conversation:
    dialogue = Dialogue()
    session: dict[str, Any] = {}
    for record in dialogue.objects(records):
        if is_record(record):
            session = record.get("v", record)
        else:
            try:
                _apply(session, record)
            except (LookupError, TypeError, ValueError):
                dialogue.unreadable += 1
    for request in map(members, items(session.get("requests"))):
        time, prompt = request.get("timestamp"), request.get("message")
        dialogue.add("user", string(at(prompt, "text") or prompt), request.get("requestId"), time)
        reply = "".join(map(_shown, items(request.get("response"))))
        dialogue.add("assistant", _GAPS.sub("\n\n", reply), request.get("responseId"), time)
    dialogue.require_messages()
    first = dialogue.messages[0]
    chat_id = string(session.get("sessionId")) or derived_id(first.id, first.content)
    project = workspace_name(file.folder.parent) if file.folder and file.folder.name == "chatSessions" else None
    title = session.get("customTitle") or session.get("computedTitle")
    return dialogue.conversation(chat_id, title, project, session.get("creationDate"))


def _apply(session: dict[str, Any], change: dict[str, Any]) -> None:
    *path, key = change["k"]
    parent: Any = session
    for step in path:
        parent = parent[step]
    if change["kind"] == _SET:
        parent[key] = change.get("v")
    elif change["kind"] == _APPEND:
        values = items(parent.get(key) if isinstance(parent, dict) else parent[key])
        if (kept := change.get("i")) is not None:
            del values[kept:]
        values += items(change.get("v"))
        parent[key] = values
    elif change["kind"] == _DELETE:
        parent[key] = None  # In a list, the later items keep their places.


def _shown(part: object) -> str:
    """A reply is cut wherever a file is named, and wherever a tool ran."""
    match at(part, "kind"):
        case None:
            return string(at(part, "value"))
        case "markdownContent" | "markdownVuln":
            return string(at(part, "content", "value"))
        case "inlineReference":
            target = at(part, "inlineReference")
            path = at(target, "path") or at(target, "fsPath") or at(target, "uri", "path") or target
            name = string(at(part, "name") or at(target, "name")) or folder_name(path)
            return f"`{name}`" if name else ""
        case "codeblockUri" | "undoStop":
            return ""
    return _GAP
