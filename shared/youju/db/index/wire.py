"""PostgreSQL's binary forms of the index's types, which are far cheaper to make and to parse than their text."""

import struct
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from psycopg.adapt import Dumper
from psycopg.pq import Format

_SLOTS = 1_000_000_000
"""The most dimensions that a sparsevec can have."""


class PackedDumper(Dumper):
    """Sends bytes with no type, so that the server reads them as the type that the statement casts them to."""

    format = Format.BINARY

    def dump(self, obj: bytes) -> bytes:
        return obj


def halfvec(vector: ArrayLike) -> bytes:
    """At unit length, so that an inner product is a cosine."""
    values = np.asarray(vector, np.float32)
    return _packed(values / (float(np.linalg.norm(values)) or 1.0))


def mean(vectors: Iterable[bytes], weights: list[float]) -> bytes:
    """Left short, so that an inner product is the mean of the cosines. At unit length it would be nearer everything."""
    return _packed(np.average([floats(packed) for packed in vectors], axis=0, weights=weights))


def _packed(values: NDArray[np.floating]) -> bytes:
    return struct.pack("!HH", len(values), 0) + values.astype(">f2").tobytes()


def dimension(packed: bytes) -> int:
    return int.from_bytes(packed[:2])


def floats(packed: bytes) -> list[float]:
    return np.frombuffer(packed, ">f2", offset=4).tolist()  # type: ignore[no-any-return]


def slots(terms: Iterable[bytes]) -> NDArray[np.int64]:
    """Each term's place in a sparsevec."""
    return np.fromiter(map(zlib.crc32, terms), np.int64) % _SLOTS


def sparsevec(places: NDArray[np.int64], weights: ArrayLike) -> bytes:
    """Of two terms that share a slot, the first keeps it."""
    ordered, first = np.unique(places, return_index=True)
    values = np.asarray(weights, ">f4")[first]
    return struct.pack("!iii", _SLOTS, len(ordered), 0) + ordered.astype(">i4").tobytes() + values.tobytes()


def tsvector(lexemes: list[bytes]) -> bytes:
    """Distinct lexemes, without positions."""
    return struct.pack("!i", len(lexemes)) + b"\0\0\0".join([*lexemes, b""])
