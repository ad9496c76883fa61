"""Where coding tools keep their chat histories on macOS, Linux and Windows."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from youju.db.sources.origins import ItemState
from youju.errors import InvalidRequestError
from youju.sources import Source, Unread
from youju_ingest.connectors.base import Connector, Item, SyncError
from youju_ingest.connectors.folder import file_version
from youju_ingest.readers.files import File, digest
from youju_ingest.readers.reading import Folder, Reading, on_disk

# Folders, each with the patterns of the files to read in it.
_Places = list[tuple[Path, tuple[str, ...]]]


def read_history(tool: str) -> Reading:
    return Reading([_history(tool)], newest_first=True)


def history_folders(tool: str) -> list[Path]:
    return [folder for folder, _ in _places(tool)]


class HistoryConnector(Connector):
    """Each log is an item, the newest first. Cursor spreads one chat over several files, so all of them are one."""

    restores_sources = False

    def __init__(self, tool: str) -> None:
        self._history = _history(tool)
        files = self._history.files
        logs = {file.id: [file] for file in sorted(files, key=_changed, reverse=True)}
        self._items = {tool: files} if tool == "cursor" and files else logs
        self.total = len(self._items)

    def items(self, known: Mapping[str, ItemState]) -> Iterator[Item]:
        if not self._items:
            raise SyncError(self._history.if_empty)
        for path, files in self._items.items():
            versions = (file_version(file.path) if isinstance(file, File) and file.path else "" for file in files)
            yield Item(path, digest(*versions))

    def open(self, item: Item) -> Iterable[Source | Unread]:
        return Reading([replace(self._history, files=self._items[item.path])], newest_first=True)


def _changed(file: File | Unread) -> float:
    return file.modified.timestamp() if isinstance(file, File) and file.modified else 0.0


def _places(tool: str) -> _Places:
    if tool not in _PLACES:
        raise InvalidRequestError(f'There is no history for "{tool}". Choose one of {", ".join(_PLACES)}.')
    return _PLACES[tool](Path.home())


def _history(tool: str) -> Folder:
    places = _places(tool)
    paths = [path for folder, patterns in places for pattern in patterns for path in sorted(folder.glob(pattern))]
    # A session that was only just opened has an empty log.
    files = [file for file in map(on_disk, paths) if isinstance(file, Unread) or file.size]
    searched = ", ".join(dict.fromkeys(str(folder) for folder, _ in places))
    if_empty = f"No {tool} history was found in {searched}. If it is elsewhere, give its path in place of --from."
    return Folder(tool, files, if_empty, only_chats=True)


def _user_folders(editor: str, home: Path) -> list[Path]:
    """Where VS Code, or an editor built on it, keeps its user's data."""
    settings = {
        "darwin": home / "Library/Application Support",
        "linux": Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config"),
        "win32": Path(os.environ.get("APPDATA") or home / "AppData/Roaming"),
    }
    # The folders of other systems count where they exist, as in a home that was copied from one.
    own = settings.get(sys.platform, settings["linux"])
    return [
        folder / editor / "User"
        for folder in dict.fromkeys([own, *settings.values(), home / ".config"])
        if folder == own or (folder / editor).is_dir()
    ]


def _cursor(home: Path) -> _Places:
    """Databases come first, since they know a chat's title and project, which its transcript does not."""
    folders = _user_folders("Cursor", home)
    databases = ("globalStorage/state.vscdb", "workspaceStorage/*/state.vscdb")
    transcripts = tuple(f"*/agent-transcripts/{name}" for name in ("*/*.jsonl", "*.jsonl", "*/*.txt", "*.txt"))
    return [*((folder, databases) for folder in folders), (home / ".cursor/projects", transcripts)]


def _claude_code(home: Path) -> _Places:
    return [(Path(os.environ.get("CLAUDE_CONFIG_DIR") or home / ".claude").expanduser() / "projects", ("*/*.jsonl",))]


def _codex(home: Path) -> _Places:
    root = Path(os.environ.get("CODEX_HOME") or home / ".codex").expanduser()
    return [(root / folder, ("**/*.jsonl", "**/*.jsonl.zst")) for folder in ("sessions", "archived_sessions")]


def _copilot(home: Path) -> _Places:
    folders = ("workspaceStorage/*/chatSessions", "globalStorage/emptyWindowChatSessions")
    sessions = tuple(f"{folder}/*.{suffix}" for folder in folders for suffix in ("jsonl", "json"))
    editors = ("Code", "Code - Insiders", "VSCodium")
    return [(folder, sessions) for editor in editors for folder in _user_folders(editor, home)]


_PLACES: dict[str, Callable[[Path], _Places]] = {
    "cursor": _cursor,
    "claude-code": _claude_code,
    "codex": _codex,
    "copilot": _copilot,
}
