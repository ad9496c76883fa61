"""What a connector is: it lists items, and opens one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar
from urllib.parse import quote

from youju.db.sources.origins import ItemState
from youju.errors import YoujuError
from youju.sources import Document, Source, Unread


class SyncError(YoujuError):
    """The target could not be listed in full, so nothing may be deleted. `cause` is a code for the page to explain."""

    code, status = "sync_failed", 502

    def __init__(self, message: str, cause: str = "sync_failed") -> None:
        super().__init__(message)
        self.cause = cause


class HeldError(SyncError):
    """The sync would remove or overwrite `count` sources, which takes a person's word."""

    def __init__(self, message: str, cause: str, count: int) -> None:
        super().__init__(message, cause)
        self.count = count


@dataclass(frozen=True, slots=True)
class Item:
    """A file or a page. `version` changes whenever its content does, and is empty where that is unknown.

    `notes` come back to the connector with the next listing. `file_id` starts the ids of the documents in it.
    """

    path: str
    version: str
    file_id: str = ""
    notes: Mapping[str, Any] = field(default_factory=dict)


class Connector(ABC):
    keeps_chats: ClassVar[bool] = True
    """Tools drop their old chats, which is when a copy matters most."""
    restores_sources: ClassVar[bool] = True
    """Whether an item is read again because one of its sources is missing."""

    total = 0
    """How many items are known of so far."""
    bookmark: str | None = None
    """Stored after a complete sync, for the next one."""

    @abstractmethod
    def items(self, known: Mapping[str, ItemState]) -> Iterator[Item]:
        """Every item. Raises SyncError, at the latest after the last one, unless the list is complete."""

    @abstractmethod
    def open(self, item: Item) -> Iterable[Source | Unread]:
        """Called only for the item that was listed last."""

    def follows(self, path: str) -> bool:
        """False for an item that the settings leave out, whose removal is therefore meant."""
        return True

    def inherited(self) -> Mapping[str, Sequence[str]]:
        """Sources that came from these items by another way, by the item's path. The sync takes them over."""
        return {}


def linked(sources: Iterable[Source | Unread], base_url: str | None, path: str) -> Iterator[Source | Unread]:
    """Give the file's address to those of its documents that state none."""
    for source in sources:
        if base_url and isinstance(source, Document) and not source.url:
            yield replace(source, url=f"{base_url.rstrip('/')}/{quote(path, errors='replace')}")
        else:
            yield source
