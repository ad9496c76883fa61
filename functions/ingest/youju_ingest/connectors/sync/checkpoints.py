"""Spreading one huge source over several tries, each of which gets at least one step further.

A source is written whole or not at all. So the slow part, its vectors, is saved in the database until all are there.
"""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np
from pydantic import PrivateAttr

from youju.db.sources.origins import Lease
from youju.providers.base import Embedder, Vectors
from youju_ingest.connectors.s3.invocation import OutOfTimeError


class CheckpointingEmbedder(Embedder):
    _inner: Embedder = PrivateAttr()
    _lease: Lease = PrivateAttr()
    _is_ending: Callable[[], bool] = PrivateAttr()
    _has_advanced: bool = PrivateAttr(False)

    def __init__(self, inner: Embedder, lease: Lease, is_ending: Callable[[], bool]) -> None:
        super().__init__(model_name=inner.model_name, max_tokens=inner.max_tokens)
        self._inner, self._lease, self._is_ending = inner, lease, is_ending

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return self._inner.count_tokens(texts)

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        digests = [hashlib.sha256(f"{self.model_name}\n{text}".encode()).digest() for text in texts]
        vectors = self._lease.vectors(digests)
        if missing := {digest: text for digest, text in zip(digests, texts, strict=True) if digest not in vectors}:
            if self._has_advanced and self._is_ending():
                raise OutOfTimeError
            rows = self._inner.embed_passages(list(missing.values()))
            made = {digest: row.tobytes() for digest, row in zip(missing, rows, strict=True)}
            self._lease.save_vectors(made)
            vectors |= made
            self._has_advanced = True
        return np.array([np.frombuffer(vectors[digest], np.float32) for digest in digests], np.float32)
