"""Where coding tools keep their chat histories on macOS, Linux and Windows."""

import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal

from youju.errors import InvalidRequestError
from youju.sources import Unread
from youju_ingest.readers.reading import Folder, Reading, on_disk

Tool = Literal["cursor", "claude-code", "codex"]

# Folders, each with the patterns of the files to read in it.
_Places = list[tuple[Path, tuple[str, ...]]]


def read_history(tool: str) -> Reading:
    if tool not in _PLACES:
        raise InvalidRequestError(f'There is no history for "{tool}". Choose one of {", ".join(_PLACES)}.')
    places = _PLACES[tool](Path.home(), os.environ)
    paths = [path for folder, patterns in places for pattern in patterns for path in sorted(folder.glob(pattern))]
    # A session that was only just opened has an empty log.
    files = [file for file in map(on_disk, paths) if isinstance(file, Unread) or file.size]
    searched = ", ".join(dict.fromkeys(str(folder) for folder, _ in places))
    if_empty = f"No {tool} history was found in {searched}. If it is elsewhere, give its path in place of --from."
    return Reading([Folder(tool, files, if_empty, only_chats=True)])


def _cursor(home: Path, environment: Mapping[str, str]) -> _Places:
    """Databases come first, since they know a chat's title and project, which its transcript does not."""
    settings = {
        "darwin": home / "Library/Application Support",
        "linux": Path(environment.get("XDG_CONFIG_HOME") or home / ".config"),
        "win32": Path(environment.get("APPDATA") or home / "AppData/Roaming"),
    }
    # The folders of other systems count where they exist, as in a home that was copied from one.
    own = settings.get(sys.platform, settings["linux"])
    folders = [
        folder
        for folder in dict.fromkeys([own, *settings.values(), home / ".config"])
        if folder == own or (folder / "Cursor").is_dir()
    ]
    databases = ("globalStorage/state.vscdb", "workspaceStorage/*/state.vscdb")
    transcripts = tuple(f"*/agent-transcripts/{name}" for name in ("*/*.jsonl", "*.jsonl", "*/*.txt", "*.txt"))
    return [*((folder / "Cursor/User", databases) for folder in folders), (home / ".cursor/projects", transcripts)]


def _claude_code(home: Path, environment: Mapping[str, str]) -> _Places:
    return [(Path(environment.get("CLAUDE_CONFIG_DIR") or home / ".claude").expanduser() / "projects", ("*/*.jsonl",))]


def _codex(home: Path, environment: Mapping[str, str]) -> _Places:
    root = Path(environment.get("CODEX_HOME") or home / ".codex").expanduser()
    return [(root / folder, ("**/*.jsonl", "**/*.jsonl.zst")) for folder in ("sessions", "archived_sessions")]


_PLACES: dict[str, Callable[[Path, Mapping[str, str]], _Places]] = {
    "cursor": _cursor,
    "claude-code": _claude_code,
    "codex": _codex,
}
