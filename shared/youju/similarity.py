"""Comparing questions on one scale, whatever the embedder."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

import numpy as np

from youju.text.coverage import Coverage
from youju.text.terms import normalise

if TYPE_CHECKING:
    from youju.providers.base import Embedder, Vectors

# The closeness from which two questions may ask the same. A translation lies further off than a paraphrase.
_PARAPHRASE, _TRANSLATION = 0.72, 0.69

# A cosine with these is near 0 under one embedder and near 0.7 under another, and a small base cannot tell which.
_UNRELATED = (
    "The old ferry left the harbour shortly after the rain had stopped.",
    "Fold the egg whites gently into the batter before baking.",
    "The committee postponed its vote on the museum's new wing.",
    "傍晚的山谷里传来几声鸟叫，村民陆续回家了。",
    "这首曲子的第二乐章以大提琴独奏开始。",
    "考古队在河床下发现了几块陶器碎片。",
)
_NEAR_COPY = 0.65
_COMPARED_CHARS = 500
_TOKEN = re.compile(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+")
_FIGURE = re.compile(r"\d+")

_embedded: dict[tuple[str, int, tuple[str, ...]], "Vectors"] = {}


def cosines(embedder: "Embedder", vector: "Sequence[float] | Vectors", texts: tuple[str, ...]) -> "Vectors":
    """With a few fixed texts, which are embedded once."""
    key = (embedder.model_name, len(vector), texts)
    if key not in _embedded:
        _embedded[key] = np.asarray(embedder.embed_passages(texts))
    found: Vectors = _embedded[key] @ np.asarray(vector, np.float32)
    return found


def unrelated_cosine(embedder: "Embedder", vector: "Sequence[float] | Vectors") -> float:
    """What a vector shares with text on another subject."""
    return float(cosines(embedder, vector, _UNRELATED).mean())


def closeness(cosine: float, unrelated: float) -> float:
    """How far a cosine has come from that of unrelated text towards 1."""
    return (cosine - unrelated) / max(1 - unrelated, 1e-6)


def nearest_closeness(embedder: "Embedder", vector: "Vectors", texts: tuple[str, ...]) -> float:
    """To the nearest of a few fixed texts."""
    return closeness(float(cosines(embedder, vector, texts).max()), unrelated_cosine(embedder, vector))


def is_same_question(asked: str, known: str, near: float, also_known: str = "") -> bool:
    """`near` is their closeness. `also_known` holds other wordings of `known`."""
    figures, known_figures = (set(_FIGURE.findall(normalise(text))) for text in (asked, known))
    least = _TRANSLATION if Coverage(asked).is_foreign_to(known) else _PARAPHRASE
    return near >= least and figures == known_figures and not is_lookalike(asked, known, also_known)


def is_lookalike(asked: str, known: str, also_known: str = "") -> bool:
    """Whether `asked` copies `known` but for a new word, or with two words exchanged. Embedders barely notice either.

    Words that are only added at either end, as greetings are, make no lookalike.
    """
    new, old = (_TOKEN.findall(normalise(text[:_COMPARED_CHARS]).casefold()) for text in (asked, known))
    comparison = SequenceMatcher(None, old, new, autojunk=False)
    edits = [edit for edit in comparison.get_opcodes() if edit[0] != "equal"]
    if sorted(new) == sorted(old):
        # Words that only moved, as in 发票怎么开, are deleted in one place and inserted in another.
        return len(edits) > 2 or any(kind == "replace" for kind, *_ in edits)
    for _, old_start, old_end, start, end in edits if comparison.ratio() >= _NEAR_COPY else ():
        added = Coverage(_spelled(new[start:end]))
        is_inside = old_start > 0 and old_end < len(old)
        if added and not added.of(known, also_known) and (is_inside or Coverage(_spelled(old[old_start:old_end]))):
            return True
    return False


def _spelled(tokens: Sequence[str]) -> str:
    return "".join(f" {token} " if token.isascii() else token for token in tokens)
