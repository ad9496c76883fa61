"""The project of each Cursor chat. No one place has it in every version, so five are tried in turn."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from youju_ingest.readers.chats.cursor.database import CursorDatabase, open_database
from youju_ingest.readers.chats.dialogue import at, folder_name, items, members, neighbour, parsed, string

_PANE_KEY = "workbench.panel.aichat.view."


class Projects:
    def __init__(self, database: CursorDatabase, folder: Path | None, headers: Mapping[str, dict[str, Any]]) -> None:
        self._database = database
        self._headers = headers
        self._workspaces = folder.absolute().parent / "workspaceStorage" if folder else None
        self.of_workspace = workspace_name(folder) if folder else None

    def of(self, chat_id: str, chat: dict[str, Any]) -> str | None:
        header = self._headers.get(chat_id, {})
        return (
            self._identified(chat.get("workspaceIdentifier"))
            or self._identified(header.get("workspaceIdentifier"))
            or self._identified({"id": header.get("workspaceId")})
            or self.of_workspace
            or self._listed_by_workspaces.get(chat_id)
            or self._from_request_context(chat_id)
        )

    def _identified(self, identifier: object) -> str | None:
        uri = at(identifier, "uri") or at(identifier, "configPath")
        if name := _name(at(uri, "fsPath") or at(uri, "path") or unquote(string(at(uri, "external") or uri))):
            return name
        workspace = folder_name(at(identifier, "id"))
        return workspace_name(self._workspaces / workspace) if workspace and self._workspaces else None

    @cached_property
    def _listed_by_workspaces(self) -> dict[str, str]:
        projects: dict[str, str] = {}
        for path in sorted(self._workspaces.glob("*/state.vscdb")) if self._workspaces else []:
            if name := workspace_name(path.parent):
                # A damaged workspace is reported when it is read itself, and costs other chats only their project.
                with suppress(sqlite3.Error, OSError), open_database(path) as database:
                    projects.update(dict.fromkeys(_chat_ids(database), name))
        return projects

    def _from_request_context(self, chat_id: str) -> str | None:
        for key in self._database.keys("cursorDiskKV", f"messageRequestContext:{chat_id}:"):
            for layout in items(at(self._database.json("cursorDiskKV", key), "projectLayouts")):
                if name := folder_name(at(parsed(layout) if isinstance(layout, str) else layout, "rootPath")):
                    return name
        return None


def _chat_ids(database: CursorDatabase) -> Iterator[str]:
    listing = database.json("ItemTable", "composer.composerData")
    yield from (string(at(chat, "composerId")) for chat in items(at(listing, "allComposers")))
    yield from map(string, items(at(listing, "selectedComposerIds")))
    for key in database.keys("ItemTable", "workbench.panel.composerChatViewPane"):
        yield from (view.removeprefix(_PANE_KEY) for view in members(database.json("ItemTable", key)))


def workspace_name(folder: Path) -> str | None:
    workspace = parsed(neighbour(folder / "workspace.json"))
    return _name(unquote(string(at(workspace, "folder") or at(workspace, "workspace"))))


def _name(path: object) -> str | None:
    return (folder_name(path) or "").removesuffix(".code-workspace") or None
