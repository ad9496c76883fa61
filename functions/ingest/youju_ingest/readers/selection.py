"""Which files of a folder or an archive are worth reading."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

_CLUTTER = re.compile(
    r"\.(?!specstory$|github$).*|~\$.*|__MACOSX|__pycache__|node_modules|Thumbs\.db|desktop\.ini"
    r"|.*(?:\.lock|-lock\.json|-lock\.yaml|\.min\.js|\.min\.css|\.js\.map|\.css\.map|\.svg|\.vscdb[-.]\w+)"
    r"|auth\.json|credentials\.json|archive_browser\.html"
)
EXPORTED_CHATS = re.compile(r"conversations(?:-\d+)?\.(?:json|zip)")
_EXPORT_SIGNS = {
    "chat.html",
    "export_manifest.json",
    "memories.json",
    "message_feedback.json",
    "projects.json",
    "shared_conversations.json",
    "user.json",
    "users.json",
}
_REST_OF_EXPORT = re.compile(r"chat\.html|file[-_].*|.*\.(?:json|dat|png|jpe?g|webp|gif|wav|mp[34])")
_CODE_SIGNS = {".git", "package.json", "pyproject.toml", "pom.xml", "build.gradle", "Cargo.toml", "go.mod"}
_ARTWORK_FOLDER = re.compile(r"assets|static|public|icons?|res|resources|.*\.(?:xcassets|iconset)", re.IGNORECASE)
_PICTURE = re.compile(r".*\.(?:png|jpe?g|webp|gif|bmp|ico|tiff?)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Rules:
    """What a folder inherits: the .gitignore files above it, and what it is part of.

    That may be a ChatGPT or Claude export, a program's source, or that program's artwork, which is not worth OCR.
    """

    ignores: tuple[tuple[PurePosixPath, GitIgnoreSpec], ...] = ()
    in_export: bool = False
    in_code: bool = False
    in_artwork: bool = False

    def with_gitignore(self, folder: PurePosixPath, content: bytes) -> "Rules":
        lines = filter(_is_pattern, content.decode("utf-8-sig", "replace").splitlines())
        return replace(self, ignores=(*self.ignores, (folder, GitIgnoreSpec.from_lines(lines))))

    def ignored(self, path: PurePosixPath, is_folder: bool) -> bool:
        for folder, spec in reversed(self.ignores):
            verdict = spec.check_file(f"{path.relative_to(folder)}{'/' if is_folder else ''}").include
            if verdict is not None:
                return verdict
        return False

    def excludes(self, path: PurePosixPath, is_folder: bool) -> bool:
        if self.in_export and _REST_OF_EXPORT.fullmatch(path.name) and not EXPORTED_CHATS.fullmatch(path.name):
            return True
        if self.in_artwork and _PICTURE.fullmatch(path.name):
            return True
        return bool(_CLUTTER.fullmatch(path.name)) or self.ignored(path, is_folder)


def select(tree: "Listing | Disk", folder: PurePosixPath, rules: Rules) -> Iterator[PurePosixPath]:
    entries = tree.entries(folder)
    if "pyvenv.cfg" in entries:
        return
    if entries.get(".gitignore") is False:
        rules = rules.with_gitignore(folder, tree.content(folder / ".gitignore"))
    if not _EXPORT_SIGNS.isdisjoint(entries) and any(map(EXPORTED_CHATS.fullmatch, entries)):
        rules = replace(rules, in_export=True)
    if rules.in_code and _ARTWORK_FOLDER.fullmatch(folder.name):
        rules = replace(rules, in_artwork=True)
    if not _CODE_SIGNS.isdisjoint(entries):
        rules = replace(rules, in_code=True)
    for name, is_folder in sorted(entries.items()):
        if not rules.excludes(folder / name, is_folder):
            yield from select(tree, folder / name, rules) if is_folder else [folder / name]


class Listing:
    """The tree of files that are known by their relative paths."""

    def __init__(self, files: Iterable[PurePosixPath], content: Callable[[PurePosixPath], bytes]) -> None:
        self.content = content
        self._folders: dict[PurePosixPath, dict[str, bool]] = defaultdict(dict)
        for path in files:
            self._folders[path.parent].setdefault(path.name, False)
            for folder in path.parents[:-1]:
                self._folders[folder.parent][folder.name] = True

    def entries(self, folder: PurePosixPath) -> Mapping[str, bool]:
        """The names in a folder, each with whether it is a folder itself."""
        return self._folders[folder]


class Disk:
    """The tree under a folder. Links that lead out of it are not followed, nor are links to folders."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.refusals: dict[Path, OSError] = {}

    def files(self) -> list[Path]:
        return [Path(file) for file in select(self, PurePosixPath(self._root.as_posix()), self._inherited())]

    def entries(self, folder: PurePosixPath) -> Mapping[str, bool]:
        try:
            with os.scandir(folder) as entries:
                return {entry.name: entry.is_dir() for entry in entries if self._belongs(entry)}
        except OSError as error:
            self.refusals[Path(folder)] = error
            return {}

    def content(self, file: PurePosixPath) -> bytes:
        try:
            return Path(file).read_bytes()
        except OSError as error:
            self.refusals[Path(file)] = error
            return b""

    def _belongs(self, entry: os.DirEntry[str]) -> bool:
        if entry.is_symlink():
            return Path(entry).is_file() and Path(entry).resolve().is_relative_to(self._root)
        return entry.is_file() or entry.is_dir()

    def _inherited(self) -> Rules:
        """The rules of the repository around the folder, unless they ignore the very folder that was asked for."""
        rules = Rules()
        folders = [self._root, *self._root.parents]
        top = next((index for index, folder in enumerate(folders) if (folder / ".git").exists()), 0)
        for folder in reversed(folders[1 : top + 1]):
            if (folder / ".gitignore").is_file():
                above = PurePosixPath(folder.as_posix())
                rules = rules.with_gitignore(above, self.content(above / ".gitignore"))
        root = PurePosixPath(self._root.as_posix())
        return Rules() if rules.ignored(root, True) or rules.ignored(root / "any", False) else rules


def _is_pattern(line: str) -> bool:
    """Git passes over a malformed line, where pathspec gives up on the file."""
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True
