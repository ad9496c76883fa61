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
from youju.text.passages import Passage

_TEXTS_PER_CALL = 256

_Find = Callable[[list[bytes]], Mapping[bytes, bytes]]


def embed_sources(
    embedder: Embedder, sources: Sequence[Sequence[BaseNode]], find: _Find
) -> list[tuple[list[NodeRow], int]]:
    """Each source's rows, and how many vectors were made for it. `find` gives stored vectors by passage digest."""
    keyed = [[(_key(passage(node)), node) for node in nodes] for nodes in sources]
    vectors = dict(find(list({key for nodes in keyed for key, _ in nodes})))
    missing: dict[bytes, Mapping[str, float]] = {}
    counts = []
    for nodes in keyed:
        before = len(missing)
        missing.update((key, _blend(node)) for key, node in nodes if key not in vectors)
        counts.append(len(missing) - before)
    # Texts of like length go together, so that a model pads them least.
    texts = {text: _key(text) for blend in missing.values() for text in blend}
    new = sorted((text for text, key in texts.items() if key not in vectors), key=len)
    vectors.update(zip((texts[text] for text in new), embed(embedder, new), strict=True))
    for key, blend in missing.items():
        if key not in vectors:
            vectors[key] = wire.mean([vectors[texts[text]] for text in blend], list(blend.values()))
    rows = ([NodeRow.of(node, vectors[key], key) for key, node in nodes] for nodes in keyed)
    return list(zip(rows, counts, strict=True))


def _key(text: str) -> bytes:
    return digest(text.encode())


def _blend(node: BaseNode) -> Mapping[str, float]:
    return node.blend if isinstance(node, Passage) and node.blend else {passage(node): 1.0}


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
