"""What cosine a question has with text that has nothing to do with it.

It is near 0 under one embedder and near 0.7 under another, and a small base has too few passages to tell.
"""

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


def unrelated_cosine(embedder: Embedder, question: Vectors) -> float:
    space = (embedder.model_name, len(question))
    if space not in _unrelated_vectors:
        _unrelated_vectors[space] = embedder.embed_passages(_UNRELATED)
    return float((_unrelated_vectors[space] @ question).mean())
