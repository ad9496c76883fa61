"""The chats of a Cursor database, in its three layouts: rows of bubbles, inline bubbles, and the 2024 chat panel."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from youju.sources import Conversation, Unread
from youju_ingest.readers.chats.cursor.database import CursorDatabase, Table, open_database
from youju_ingest.readers.chats.cursor.projects import Projects
from youju_ingest.readers.chats.dialogue import Dialogue, at, items, members, parsed, seconds, string, without_tags
from youju_ingest.readers.errors import NothingToIndexError, UnreadableError
from youju_ingest.readers.files import File, Item, RecordIds, digest

_NO_CHATS = (
    "This Cursor database holds no chat with any text. Cursor keeps current chats in globalStorage/state.vscdb, "
    "and the newest in its -wal file until it quits."
)
_TOOL_CALL, _REASONING = 15, 30


def read(file: File) -> Iterator[Item]:
    try:
        with file.local_path() as path, open_database(path) as database:
            if not database.is_cursors:
                raise NothingToIndexError(
                    "This SQLite database is not Cursor's state.vscdb, the only kind that is read."
                )
            chats = _Chats(database, file.folder, RecordIds(file))
            found = False
            for conversation in chats:
                if conversation.messages:
                    found = True
                    yield replace(conversation, file_id=file.id)
                elif conversation.unreadable_records:
                    chats.unreadable += 1
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise UnreadableError(
                "The database is locked by another program. Try again, or quit Cursor first.",
                "inaccessible",
                transient=True,
            ) from None
        raise UnreadableError(
            f"The database is damaged or truncated ({error}). Quit Cursor and copy it again.", "damaged"
        ) from None
    if chats.unreadable:
        reason = (
            f"{chats.unreadable:,} of the database's chat records could not be read: they are damaged or incomplete."
        )
        # Cursor's own leftovers cannot be mended, so they must not fail every later import.
        yield Unread(file.id, "skipped" if found else "failed", reason, "conversation")
    elif not found:
        raise NothingToIndexError(_NO_CHATS)


class _Chats:
    def __init__(self, database: CursorDatabase, folder: Path | None, ids: RecordIds) -> None:
        self.unreadable = 0
        self._database = database
        self._ids = ids
        listed = items(self._object("ItemTable", "composer.composerHeaders").get("allComposers"))
        self._headers = {string(at(header, "composerId")): members(header) for header in listed}
        for row in database.headers():
            chat_id, value = string(row.get("composerId")), row.get("value")
            details = members(parsed(value)) if isinstance(value, str | bytes) else {}
            self._headers[chat_id] = self._headers.get(chat_id, {}) | row | details
        self._projects = Projects(database, folder, self._headers)

    def __iter__(self) -> Iterator[Conversation]:
        yield from self._global_chats()
        inline = set()
        for chat in map(members, items(self._object("ItemTable", "composer.composerData").get("allComposers"))):
            if chat.get("conversation"):
                yield (conversation := self._composer(self._id(chat, "composerId"), chat))
                inline.add(_wording(conversation))
        panel = self._object("ItemTable", "workbench.panel.aichat.view.aichat.chatdata")
        for tab in map(members, items(panel.get("tabs"))):
            time = tab.get("lastSendTime")
            conversation = _dialogue(items(tab.get("bubbles"))).conversation(
                self._id(tab, "tabId"), tab.get("chatTitle"), self._projects.of_workspace, time, time
            )
            if _wording(conversation) not in inline:
                yield conversation

    def _global_chats(self) -> Iterator[Conversation]:
        chat_ids = [key.partition(":")[2] for key in self._database.keys("cursorDiskKV", "composerData:")]
        # A subagent's prompts are written by its parent, which may come later in the table.
        subagents = {chat_id for chat_id, header in self._headers.items() if header.get("isSubagent")}
        for chat_id in chat_ids:
            chat = self._database.json("cursorDiskKV", f"composerData:{chat_id}")
            subagents.update(map(string, items(at(chat, "subComposerIds")) + items(at(chat, "subagentComposerIds"))))
        for chat_id in chat_ids:
            if chat_id not in subagents and not chat_id.startswith("task-"):
                chat = self._object("cursorDiskKV", f"composerData:{chat_id}")
                if chat and not chat.get("isSubagent"):
                    yield self._composer(chat_id, chat)

    def _composer(self, chat_id: str, chat: dict[str, Any]) -> Conversation:
        dialogue = _dialogue(self._bubbles(chat_id, chat))
        title = chat.get("name") or at(self._headers.get(chat_id), "name")
        project = self._projects.of(chat_id, chat) if dialogue.messages else None
        times = [
            chat.get("createdAt"),
            *(message.created_at for message in dialogue.messages),
            chat.get("lastUpdatedAt"),
        ]
        return dialogue.conversation(chat_id, title, project, next(filter(seconds, times), None), times[-1])

    def _bubbles(self, chat_id: str, chat: dict[str, Any]) -> Iterable[Any]:
        inline = members(chat.get("conversationMap"))
        if headers := items(chat.get("fullConversationHeadersOnly")):
            return (self._bubble(chat_id, members(header), inline) for header in headers)
        if listed := items(chat.get("conversation")) or list(inline.values()):
            return listed
        keys = self._database.keys("cursorDiskKV", f"bubbleId:{chat_id}:")
        times = {key: seconds(at(self._database.json("cursorDiskKV", key), "createdAt")) for key in keys}
        in_order = sorted(keys, key=times.__getitem__) if all(times.values()) else keys
        return (self._database.json("cursorDiskKV", key) for key in in_order)

    def _bubble(self, chat_id: str, header: dict[str, Any], inline: dict[str, Any]) -> dict[str, Any] | None:
        bubble_id = string(header.get("bubbleId"))
        bubble = self._database.json("cursorDiskKV", f"bubbleId:{chat_id}:{bubble_id}") or inline.get(bubble_id)
        return header | bubble if isinstance(bubble, dict) else None

    def _object(self, table: Table, key: str) -> dict[str, Any]:
        """A NULL or empty value is how Cursor deletes. Anything else that is not an object is damage."""
        raw = self._database.value(table, key)
        value = parsed(raw)
        if raw and raw not in ("null", b"null") and not isinstance(value, dict):
            self.unreadable += 1
        return members(value)

    def _id(self, chat: dict[str, Any], key: str) -> str:
        return string(chat.get(key)) or self._ids.take(key)


def _dialogue(bubbles: Iterable[Any]) -> Dialogue:
    dialogue = Dialogue()
    for bubble in dialogue.objects(bubbles):
        bubble_id = bubble.get("bubbleId") or bubble.get("id")
        time = bubble.get("createdAt") or at(bubble, "timingInfo", "clientRpcSendTime")
        text = string(bubble.get("text")).strip()
        if bubble.get("type") in (1, "user"):
            text = (
                text
                or string(at(bubble, "delegate", "a"))
                or _rich_text(bubble.get("richText") or bubble.get("initText"))
            )
            dialogue.add("user", text, bubble_id, time)
        elif bubble.get("type") in (2, "ai") and _is_spoken(bubble):
            dialogue.add("assistant", without_tags(text or string(bubble.get("rawText")), "think"), bubble_id, time)
    return dialogue


def _is_spoken(bubble: dict[str, Any]) -> bool:
    return bubble.get("capabilityType") not in (_TOOL_CALL, _REASONING) and not bubble.get("isThought")


def _rich_text(value: object) -> str:
    """The words in the editor's own tree, which is stored as a JSON string."""
    tree = parsed(value) if isinstance(value, str) else value
    return _node_text(at(tree, "root")) if isinstance(tree, dict) else string(value)


def _node_text(node: object) -> str:
    text = string(at(node, "text")) + "".join(map(_node_text, items(at(node, "children"))))
    return f"{text}\n" if at(node, "type") in ("paragraph", "linebreak", "code") else text


def _wording(conversation: Conversation) -> str:
    return digest(*(message.content for message in conversation.messages))
