"""Nodes as rows of the index, and their way into it by binary COPY."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Self

import numpy as np
from llama_index.core.schema import BaseNode, MetadataMode
from numpy.typing import NDArray

from youju.db.index import bm25, lexemes, wire
from youju.db.index.locked_base import LockedBase
from youju.text.terms import index_terms

_MOST_TERMS = 16_000
"""The most entries that a sparsevec can have."""

_STORED_APART = {"id_", "text", "metadata", "embedding", "class_name"}

_COLUMNS = {
    "source": "int8",
    "knowledge": "int4",
    "length": "int4",
    "embedding": "bytea",
    "weights": "bytea",
    "lexemes": "bytea",
    "id": "text",
    "digest": "bytea",
    "passage_digest": "bytea",
    "text": "text",
    "metadata": "text",
    "attributes": "text",
}
"""How the driver is to send each column. Those that `wire` has packed pass through it as bytes."""


def digest(content: bytes) -> bytes:
    return sha256(content).digest()[:16]


def passage(node: BaseNode) -> str:
    """The text that a node's vector stands for."""
    return node.get_content(MetadataMode.EMBED)


@dataclass(frozen=True, slots=True)
class NodeRow:
    """`lexemes` is one string, to keep a large source small in memory. The terms that `counts` counts come first."""

    id: str
    text: str
    metadata: str
    attributes: str
    embedding: bytes
    lexemes: bytes
    counts: NDArray[np.float32]
    length: int
    passage_digest: bytes
    digest: bytes

    @classmethod
    def of(
        cls, node: BaseNode, embedding: bytes, passage_digest: bytes, attributes: Mapping[str, Any] | None = None
    ) -> Self:
        terms = index_terms(node.get_content(MetadataMode.LLM))
        counted: Mapping[str, int] = Counter(terms)
        if len(counted) > _MOST_TERMS:
            counted = dict(Counter(terms).most_common(_MOST_TERMS))
        counts = np.fromiter(counted.values(), np.float32)
        listed = "\n".join([*counted, *lexemes.of_metadata(node.metadata)]).encode()
        fields = (node.node_id, node.get_content(), _json(node.metadata), _json(attributes or {}))
        whole = digest(b"\0".join([*map(str.encode, fields), embedding, listed, counts.tobytes()]))
        return cls(*fields, embedding, listed, counts, len(terms), passage_digest, whole)

    @classmethod
    def whole(cls, node: BaseNode, embedding: bytes) -> Self:
        """For a node that must come back with all its fields, such as its relationships."""
        attributes = node.model_dump(mode="json", exclude_defaults=True, exclude=_STORED_APART)
        return cls.of(node, embedding, digest(passage(node).encode()), attributes)

    def split_lexemes(self) -> list[bytes]:
        return self.lexemes.split(b"\n") if self.lexemes else []


def replace(base: LockedBase, sources: Mapping[int, Sequence[NodeRow]]) -> set[int]:
    """Make these the nodes of the sources with these keys, and return the keys of those that had nodes before.

    A node that is stored just so is left in place.
    """
    query = "SELECT source, digest, id FROM nodes WHERE source = ANY(%b::bigint[])"
    found = base.connection.execute(query, (list(sources),), binary=True).fetchall()
    stored = {whole: node_id for _, whole, node_id in found}
    new = [(key, row) for key, rows in sources.items() for row in rows if stored.pop(row.digest, None) is None]
    if stored:
        delete(base, list(stored.values()))
    insert(base, new)
    return {key for key, _, _ in found}


def delete(base: LockedBase, ids: list[str]) -> set[int]:
    """Return the sources that lost a node."""
    return base.delete_nodes("id = ANY(%(ids)b) AND knowledge + 0 = %(base)s", {"ids": ids, "base": base.key})


def insert(base: LockedBase, rows: Sequence[tuple[int, NodeRow]]) -> None:
    """Add nodes, each to the source with the given key.

    A node's length is judged against its base's average at this moment, so that no later write has to revisit it.
    """
    if not rows:
        return
    for _, row in rows:
        base.count_node(row.split_lexemes(), row.length)
    average_length = base.average_length
    own = lexemes.of_base(base.key).encode()
    with base.connection.cursor().copy(f"COPY nodes ({', '.join(_COLUMNS)}) FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(list(_COLUMNS.values()))
        for source, row in rows:
            listed = row.split_lexemes()
            weights = bm25.saturated(row.counts, row.length / average_length)
            copy.write_row(
                (
                    source,
                    base.key,
                    row.length,
                    row.embedding,
                    wire.sparsevec(wire.slots(listed[: len(weights)]), weights),
                    wire.tsvector([*listed, own]),
                    row.id,
                    row.digest,
                    row.passage_digest,
                    row.text,
                    row.metadata,
                    row.attributes,
                )
            )


_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
