"""Giving nodes their vectors, without embedding any text twice."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from llama_index.core.schema import BaseNode

from youju import logs
from youju.db.index import wire
from youju.db.index.node_rows import NodeRow, digest, passage
from youju.deadline import Deadline
from youju.errors import ProviderUnavailableError
from youju.providers.base import Embedder

_TEXTS_PER_CALL = 256


def embed_sources(
    embedder: Embedder, sources: Sequence[Sequence[BaseNode]], find: Callable[[list[bytes]], Mapping[bytes, bytes]]
) -> list[tuple[list[NodeRow], int]]:
    """Each source's rows, and how many texts were embedded for it. `find` gives stored vectors by passage digest."""
    passages = [[(digest(text.encode()), text) for text in map(passage, nodes)] for nodes in sources]
    stored = find(list({key for texts in passages for key, _ in texts}))
    missing: dict[bytes, str] = {}
    listed = []
    for nodes, texts in zip(sources, passages, strict=True):
        before = len(missing)
        missing.update((key, text) for key, text in texts if key not in stored)
        listed.append((zip(nodes, (key for key, _ in texts), strict=True), len(missing) - before))
    # Texts of like length go together, so that a model pads them least.
    order = sorted(missing, key=lambda key: len(missing[key]))
    vectors = {**stored, **dict(zip(order, embed(embedder, [missing[key] for key in order]), strict=True))}
    return [([NodeRow.of(node, vectors[key], key) for node, key in keyed], embedded) for keyed, embedded in listed]


def embed(embedder: Embedder, texts: Sequence[str]) -> list[bytes]:
    packed: list[bytes] = []
    for start in range(0, len(texts), _TEXTS_PER_CALL):
        Deadline.current().raise_if_cancelled()
        with logs.stage("embed"):
            vectors = embedder.embed_passages(texts[start : start + _TEXTS_PER_CALL])
        if not np.isfinite(vectors).all():
            raise ProviderUnavailableError(f'"{embedder.model_name}" returned vectors that are not numbers. Check it.')
        packed += map(wire.halfvec, vectors)
    return packed
