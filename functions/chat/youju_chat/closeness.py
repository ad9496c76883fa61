"""Cosines on one scale for every embedder.

Unrelated texts have a cosine near 0 under one model and near 0.7 under another. So a question is first compared with
sentences about nothing in particular, and closeness is how far a cosine has come from there towards 1.
"""

from functools import cached_property

from youju.providers.base import Embedder, Vectors

_UNRELATED = (
    "The old ferry left the harbour shortly after the rain had stopped.",
    "Fold the egg whites gently into the batter before baking.",
    "The committee postponed its vote on the museum's new wing.",
    "傍晚的山谷里传来几声鸟叫，村民陆续回家了。",
    "这首曲子的第二乐章以大提琴独奏开始。",
    "考古队在河床下发现了几块陶器碎片。",
)
_unrelated_vectors: dict[tuple[str, int], Vectors] = {}


class Closeness:
    def __init__(self, embedder: Embedder, question: Vectors) -> None:
        self._embedder = embedder
        self._question = question

    def __call__(self, cosine: float) -> float:
        return (cosine - self._unrelated) / max(1 - self._unrelated, 1e-6)

    @cached_property
    def _unrelated(self) -> float:
        space = (self._embedder.model_name, len(self._question))
        if space not in _unrelated_vectors:
            _unrelated_vectors[space] = self._embedder.embed_passages(_UNRELATED)
        return float((_unrelated_vectors[space] @ self._question).mean())
