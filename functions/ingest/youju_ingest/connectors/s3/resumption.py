"""Spreading one file over several invocations, each of which gets at least one step further.

A file of many sources goes on after the last one written. A source is written whole or not at all, so for a huge
one the slow part, its vectors, is parked in the database until all of them are there.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from pydantic import PrivateAttr

from youju.db.objects import HeldObject
from youju.providers.base import Embedder, Vectors
from youju.sources import Source, Unread
from youju_ingest.connectors.s3.invocation import Invocation, OutOfTimeError


class Remainder:
    """A file's items from `start` on, while there is time. `ids` and `unreadable` cover the earlier ones too."""

    def __init__(self, items: Iterable[Source | Unread], start: int, invocation: Invocation) -> None:
        self._items = items
        self._start = start
        self._invocation = invocation
        self.ids: set[str] = set()
        self.unreadable: set[str] = set()
        self.exhausted = False

    def __iter__(self) -> Iterator[Source | Unread]:
        for position, item in enumerate(self._items):
            if position > self._start and self._invocation.is_ending():
                return
            if not isinstance(item, Unread):
                self.ids.add(item.id)
            elif item.status == "failed":
                self.ids.add(item.id)
                self.unreadable.add(item.id)
            if position >= self._start:
                yield item
        self.exhausted = True


class ParkingEmbedder(Embedder):
    _inner: Embedder = PrivateAttr()
    _held: HeldObject = PrivateAttr()
    _invocation: Invocation = PrivateAttr()
    _has_advanced: bool = PrivateAttr(False)

    def __init__(self, inner: Embedder, held: HeldObject, invocation: Invocation) -> None:
        super().__init__(model_name=inner.model_name, max_tokens=inner.max_tokens)
        self._inner, self._held, self._invocation = inner, held, invocation

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return self._inner.count_tokens(texts)

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        digests = [hashlib.sha256(f"{self.model_name}\n{text}".encode()).digest() for text in texts]
        vectors = self._held.vectors(digests)
        if missing := {digest: text for digest, text in zip(digests, texts, strict=True) if digest not in vectors}:
            if self._has_advanced and self._invocation.is_ending():
                raise OutOfTimeError
            rows = self._inner.embed_passages(list(missing.values()))
            made = {digest: row.tobytes() for digest, row in zip(missing, rows, strict=True)}
            self._held.park(made)
            vectors |= made
            self._has_advanced = True
        return np.array([np.frombuffer(vectors[digest], np.float32) for digest in digests], np.float32)
