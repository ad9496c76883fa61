"""A folder on this machine."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from youju.db.connection import Database
from youju.db.sources.connectors import ConnectorRecord
from youju.db.sources.origins import ItemState, Origins
from youju.sources import Source, Unread
from youju_ingest.connectors.base import Connector, Item, SyncError, linked
from youju_ingest.connectors.globs import Globs
from youju_ingest.readers.files import File, decoded_path, path_name, siblings_under, source_id
from youju_ingest.readers.formats import unopened
from youju_ingest.readers.reading import Reading
from youju_ingest.readers.selection import Disk


class FolderConnector(Connector):
    def __init__(self, record: ConnectorRecord, database: Database) -> None:
        self._record = record
        self._database = database
        self._root = Path(record.spec.target)
        self._disk = Disk(self._root)
        self._globs = Globs(record.spec.include, record.spec.exclude)

    def items(self, known: Mapping[str, ItemState]) -> Iterator[Item]:
        self.total = len(self._files)
        for path, file in self._files.items():
            yield Item(path, file_version(file), source_id(f"{self._record.name}/{path}"))
        for place, error in self._disk.refusals.items():
            if place == self._root or not self._globs.exclude(f"{os.path.relpath(place, self._root)}/"):
                raise SyncError(
                    f"{place} cannot be read: {error.strerror}. Check the path and its permissions.",
                    "folder_unreadable",
                )
        if not self._files:
            raise SyncError(
                f"{self._root} has no files to read. Check that it is mounted, and the patterns.", "no_files"
            )

    def open(self, item: Item) -> Iterable[Source | Unread]:
        try:
            file = File.on_disk(self._files[item.path], f"{self._record.name}/{item.path}")
        except OSError as error:
            return [unopened(item.file_id, error)]
        file.siblings = siblings_under(self._root, self._record.name, self._globs.exclude)
        return linked(Reading([file]), self._record.spec.base_url, item.path)

    def follows(self, path: str) -> bool:
        return self._globs.admit(path)

    def inherited(self) -> Mapping[str, Sequence[str]]:
        """What `youju ingest` made of this folder, except of files that are still there but not followed."""
        by_path = defaultdict(list)
        for id_, path in ingested_under(self._database, self._record.knowledge, self._root).items():
            if file := next((file for file in _possible_files(path) if file in self._files), None):
                by_path[file].append(id_)
            elif is_gone(self._root, path) and any(map(self._globs.admit, _possible_files(path))):
                by_path[path].append(id_)
        return by_path

    @cached_property
    def _files(self) -> dict[str, Path]:
        start = len(os.fsencode(self._root / "x")) - 1
        named = ((decoded_path(os.fsencode(file.as_posix())[start:]), file) for file in self._disk.files())
        return {path: file for path, file in named if self._globs.admit(path)}


def file_version(file: Path) -> str:
    """The change time also rises when a tool keeps the old date, and when permissions are mended."""
    try:
        status = file.stat()
    except OSError:
        return ""
    version = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    # SQLite keeps its latest changes beside the database.
    return f"{version} {file_version(Path(f'{file}-wal'))}" if file.suffix == ".vscdb" else version


def ingested_under(database: Database, knowledge: str, folder: Path) -> dict[str, str]:
    """The ids that `youju ingest` has given to documents in a folder, each with its part after the folder's name."""
    if not (name := path_name(folder)):
        return {}
    ids = Origins(database).unowned_documents(knowledge, f"{name}/")
    return {id_: id_.removeprefix(f"{name}/") for id_ in ids}


def is_gone(folder: Path, path: str) -> bool:
    return not any(os.path.isfile(folder / file) for file in _possible_files(path))  # noqa: PTH113 (never raises)


def _possible_files(path: str) -> Iterator[str]:
    """An id may go on past its file's name, to a record or a member of an archive, and leaves out a `.gz`."""
    for end in re.finditer(r"[#/]|\Z", path):
        yield from (path[: end.start()] + suffix for suffix in ("", ".gz", ".zst"))
