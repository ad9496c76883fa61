"""What hosted embedders and rerankers share, whichever API carries them: batching, and checks on the reply."""

import logging
import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from time import monotonic
from typing import TypeVar

import numpy as np
from pydantic import AliasChoices, AliasPath, BaseModel, Field, FiniteFloat, PrivateAttr, model_validator

from youju import logs
from youju.deadline import Deadline
from youju.errors import ProviderUnavailableError
from youju.providers.base import Embedder, Prefixes, Reranker, Vectors
from youju.providers.hosted.service import NonsenseError, RejectedError
from youju.usage import estimate_tokens

T = TypeVar("T")

# Many hosted models stop at 512 tokens, and counts here are estimates. Cohere stops at 2,048 characters.
_MAX_TOKENS = 400
_MAX_CHARS = 2048
_SHORTEST_CUT_CHARS = 128
_TOO_LONG = re.compile(r"token|length|too (long|large)|长", re.IGNORECASE)
# Providers count their quotas by the minute.
_REST_SECONDS = 60
_LONGEST_REST_SECONDS = 900
_RERANK_SECONDS = 8


class Batches:
    """Finds the batch size that a provider accepts, and remembers it."""

    def __init__(self, size: int) -> None:
        self._size = size

    def map(self, send: Callable[[list[str]], Sequence[T]], texts: Sequence[str]) -> list[T]:
        pending = [text[:_MAX_CHARS] if text.strip() else "-" for text in texts]  # Providers reject an empty text.
        results: list[T] = []
        size = self._size
        while batch := pending[len(results) : len(results) + size]:
            try:
                results += send(batch)
            except RejectedError as error:
                if len(batch) > 1:
                    size = len(batch) // 2
                elif len(batch[0]) > _SHORTEST_CUT_CHARS and _TOO_LONG.search(error.detail):
                    pending[len(results)] = batch[0][: len(batch[0]) // 2]
                    size = self._size
                else:
                    raise
        self._size = size
        return results


def unit_vectors(rows: Sequence[Sequence[float]], count: int) -> list[Vectors]:
    if len(rows) != count:
        raise NonsenseError(f"{len(rows)} vectors for {count} texts")
    vectors = [np.array(row, dtype=np.float64) for row in rows]
    lengths = [math.hypot(*row) for row in rows]
    if not all(0 < length < math.inf for length in lengths):
        raise NonsenseError("a vector that is empty, zero or not finite")
    return [(vector / length).astype(np.float32) for vector, length in zip(vectors, lengths, strict=True)]


def in_order(indexed: Sequence[tuple[int, T]], count: int) -> list[T]:
    by_index = dict(indexed)
    if len(indexed) != count or by_index.keys() != set(range(count)):
        raise NonsenseError(f"{len(indexed)} results that do not match the {count} texts")
    return [by_index[index] for index in range(count)]


class _Score(BaseModel):
    index: int
    score: FiniteFloat = Field(validation_alias=AliasChoices("relevance_score", "relevanceScore", "score"))


class _Ranking(BaseModel):
    results: list[_Score] = Field(validation_alias=AliasChoices("results", "data", AliasPath("output", "results")))

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_list(cls, reply: object) -> object:
        return {"results": reply} if isinstance(reply, list) else reply


def scores(reply: bytes, count: int) -> list[float]:
    return in_order([(result.index, result.score) for result in _Ranking.model_validate_json(reply).results], count)


class HostedEmbedder(Embedder):
    _send: Callable[[bool, list[str]], list[Vectors]] = PrivateAttr()
    _batches: Batches = PrivateAttr()
    _prefixes: Prefixes = PrivateAttr()

    def __init__(
        self, model: str, send: Callable[[bool, list[str]], list[Vectors]], batch_size: int, prefixes: Prefixes
    ) -> None:
        """`send` takes whether the texts are queries, and the texts."""
        room = _MAX_TOKENS - estimate_tokens(prefixes.passage)
        super().__init__(model_name=prefixes.vector_space(model), max_tokens=room)
        self._prefixes = prefixes
        self._send = send
        self._batches = Batches(batch_size)

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return [estimate_tokens(text) for text in texts]

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        vectors = self._batches.map(partial(self._send, False), [self._prefixes.passage + text for text in texts])
        if len({len(vector) for vector in vectors}) > 1:
            raise ProviderUnavailableError(
                "The embedding provider sent vectors of different lengths. Check that it serves one model."
            )
        return np.array(vectors, dtype=np.float32)

    def embed_query(self, text: str) -> Vectors:
        return Batches(1).map(partial(self._send, True), [self._prefixes.query + text])[0]


class HostedReranker(Reranker):
    """A question can do without its reranker, so this one gives up early and then rests, failing at once meanwhile."""

    def __init__(self, model: str, send: Callable[[str, list[str]], list[float]]) -> None:
        """`send` takes the query and the passages."""
        self.model_name = model
        self._send = send
        self._batches = Batches(100)
        self._failure = ""
        self._rests_until = -math.inf

    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        if monotonic() < self._rests_until:
            raise self._resting()
        deadline = Deadline.current()
        try:
            with deadline.with_limit(min(_RERANK_SECONDS, deadline.remaining() / 3)).active():
                return self._batches.map(partial(self._send, query[:_MAX_CHARS]), passages)
        except ProviderUnavailableError as error:
            seconds = min(max(error.retry_after or 0, _REST_SECONDS), _LONGEST_REST_SECONDS)
            self._failure, self._rests_until = error.message, monotonic() + seconds
            logs.event("reranker_resting", logging.WARNING, seconds=seconds, cause=error.message)
            raise self._resting() from None

    def _resting(self) -> ProviderUnavailableError:
        seconds = math.ceil(self._rests_until - monotonic())
        return ProviderUnavailableError(f"{self._failure} The reranker rests for {seconds} s.", retry_after=seconds)
