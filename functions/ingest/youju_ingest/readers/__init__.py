"""Files in, sources out: one set of readers for the command line, uploads and S3.

No file makes a reader raise. Whatever gives no source is reported as an `Unread`, and the rest goes on.
"""

import posixpath
from collections.abc import Iterable, Iterator
from itertools import chain, count
from pathlib import Path
from typing import IO

from youju.sources import Source, Unread
from youju_ingest.readers.files import File, path_name, siblings_under
from youju_ingest.readers.formats import unopened
from youju_ingest.readers.reading import Folder, Reading, on_disk, path_id
from youju_ingest.readers.selection import Disk

READER_VERSION = 3
"""Raise it when a file's text would come out differently. Whatever skips an unchanged file then reads it again."""


def read_stream(stream: IO[bytes], name: str) -> Iterator[Source | Unread]:
    """Read a seekable stream, which stays open. A single document's id is `name`."""
    return read_streams([(stream, name)])


def read_streams(
    named: Iterable[tuple[IO[bytes], str]], pictures: Iterable[tuple[IO[bytes], str]] = ()
) -> Iterator[Source | Unread]:
    """Read the files of one upload together. A browser sends no folders, so namesakes are numbered.

    `pictures` are no sources of their own, and serve only the pages that show them.
    """
    shown = {name: File.from_stream(stream, name) for stream, name in pictures}
    files: dict[str, File] = {}
    for stream, name in named:
        stem, suffix = posixpath.splitext(name)
        numbered = (f"{stem} ({number}){suffix}" for number in count(2))
        free = next(other for other in chain([name], numbered) if other not in files)
        files[free] = File.from_stream(stream, free)
        files[free].siblings = lambda wanted: files.get(wanted) or shown.get(wanted)
    return iter(Reading(list(files.values())))


def read_paths(paths: Iterable[Path], *, newest_first: bool = False) -> Reading:
    """Read files, and folders with all that is in them. Chats come in the order of their files, or the newest first."""
    return Reading([_input(path) for path in paths], newest_first=newest_first)


def _input(path: Path) -> File | Folder | Unread:
    try:
        if path.is_dir():
            return _folder(path.resolve())
        if path.exists() and not path.is_file():
            return Unread(
                path_id(path), "failed", "This is a pipe or a device. Save its content to a file and give that."
            )
    except OSError as error:
        return unopened(path_id(path), error)
    return on_disk(path, siblings_under(path.parent, posixpath.dirname(path_name(path))))


def _folder(root: Path) -> Folder:
    disk = Disk(root)
    siblings = siblings_under(root, path_name(root))
    files = [on_disk(path, siblings) for path in disk.files()]
    files += [unopened(path_id(path), error) for path, error in disk.refusals.items()]
    return Folder(path_id(root), files, "The folder is empty, or holds only hidden and ignored files.")
