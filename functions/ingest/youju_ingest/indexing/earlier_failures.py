"""Failures that a write makes good.

A file that fails is listed under its own id. Once mended it may give sources under others: records, chats, members.
"""

from collections.abc import Iterable, Iterator

from youju.sources import Source, Unread


class EarlierFailures:
    def __init__(self, failed_before: set[str]) -> None:
        self._failed = failed_before
        self._read: set[str] = set()

    @property
    def resolved(self) -> list[str]:
        return sorted(self._read & self._failed)

    def watch(self, items: Iterable[Source | Unread]) -> Iterator[Source | Unread]:
        for item in items:
            if isinstance(item, Unread) and item.status == "failed":
                self._failed.discard(item.id)
            if self._failed:
                parts = (item.id if isinstance(item, Unread) else item.file_id or item.id).split("/")
                self._read |= self._failed.intersection("/".join(parts[: end + 1]) for end in range(len(parts)))
            yield item
