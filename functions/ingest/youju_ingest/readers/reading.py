"""One pass over everything that a user gave, with its progress."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from youju.sources import Conversation, Document, Unread
from youju_ingest.readers.chats.copies import FullestCopies
from youju_ingest.readers.files import File, Item, Siblings, path_name, source_id
from youju_ingest.readers.formats import read_file, summarised, unopened

# Scanning a chat file is quick beside indexing its chats, so most of its bytes count as they are handed out.
_SCANNING_SHARE = 0.1


@dataclass(frozen=True, slots=True)
class Folder:
    """Files that were found rather than named. `if_empty` is the report when there are none.

    In a tool's history, `only_chats` keeps a log in an unknown layout from being indexed as a document.
    """

    id: str
    files: Sequence[File | Unread]
    if_empty: str
    only_chats: bool = False


class Reading:
    """Yields documents as they are read, then the conversations, each once, and last what was left out of them.

    `bytes_read` rises to `total_bytes` as the items are consumed.
    """

    def __init__(self, inputs: Sequence[File | Folder | Unread], *, newest_first: bool = False) -> None:
        self._inputs = inputs
        self._newest_first = newest_first
        files = (file for given in inputs for file in (given.files if isinstance(given, Folder) else [given]))
        self.total_bytes = sum(file.size for file in files if isinstance(file, File))
        self.bytes_read = 0
        self._done = 0.0

    def __iter__(self) -> Iterator[Item]:
        self.bytes_read, self._done = 0, 0.0
        remarks = []
        with FullestCopies() as copies:
            for item in self._items():
                if isinstance(item, Conversation):
                    copies.add(item)
                elif isinstance(item, Unread) and (
                    item.kind == "conversation" or (item.status == "skipped" and copies)
                ):
                    remarks.append(item)
                else:
                    yield item
            for conversation, share in copies.fullest(newest_first=self._newest_first):
                yield conversation
                self._advance((self.total_bytes - self._done) * share)
        self.bytes_read = self.total_bytes
        yield from remarks

    def _items(self) -> Iterator[Item]:
        seen: set[str] = set()
        for given in self._inputs:
            if isinstance(given, Folder):
                if not given.files or any(file.id not in seen for file in given.files):
                    items = self._read(given.files, seen)
                    yield from summarised(
                        map(_chat_only, items) if given.only_chats else items, given.id, given.if_empty
                    )
            else:
                yield from self._read([given], seen)

    def _read(self, files: Iterable[File | Unread], seen: set[str]) -> Iterator[Item]:
        for file in files:
            if file.id in seen:
                continue
            seen.add(file.id)
            if isinstance(file, Unread):
                yield file
                continue
            weight = 1.0
            for item in read_file(file):
                if isinstance(item, Conversation):
                    weight = _SCANNING_SHARE
                yield item
                self._advance(file.position * weight)
            self._done += file.size * weight
            self._advance(0)

    def _advance(self, beyond_done: float) -> None:
        self.bytes_read = max(self.bytes_read, min(self.total_bytes, int(self._done + beyond_done)))


def _chat_only(item: Item) -> Item:
    return (
        Unread(item.id, "skipped", "The file is not a chat in a known layout.") if isinstance(item, Document) else item
    )


def on_disk(path: Path, siblings: Siblings | None = None) -> File | Unread:
    try:
        file = File.on_disk(path)
    except OSError as error:
        return unopened(path_id(path), error)
    file.siblings = siblings
    return file


def path_id(path: Path) -> str:
    return source_id(path_name(path))
