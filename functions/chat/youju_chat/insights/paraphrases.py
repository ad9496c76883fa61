"""Whether two questions ask the same: a logistic regression over what the models say and how the wordings differ.

A question that only looks like another keeps its frame and swaps a word, which the models barely notice. So the
models' scores count for a match, and a shared frame around different words counts against it.
"""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import TYPE_CHECKING

from youju.text.terms import index_terms, is_character, normalise, subject_matter
from youju_chat.insights.conflicts import conflict
from youju_chat.insights.space import Space

if TYPE_CHECKING:
    from youju.providers.base import Embedder, Reranker, Vectors

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
"""Written by `python -m tests.benchmarks.quality.curated --fit`."""

_WEIGHTS: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
_HAN = re.compile("[\u4e00-\u9fff]")
_TOKEN = re.compile(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+")
# Search has no use for these, but they tell "Where is it?" from "When is it?".
_INTERROGATIVE = re.compile(r"\b(?:when|where|why|who)\b|为什么|多久|多少|谁", re.IGNORECASE)
_CAPITALISED = re.compile(r"(?<=[a-z\d] )[A-Z][A-Za-z]+")
_LONGEST_CHARS = 500
_ANSWER_CHARS = 300
_MOST_EXTRA_TERMS = 4
_UNLIKELY = 0.2


@dataclass(frozen=True, slots=True)
class Wording:
    text: str
    vector: "Vectors"


def probability(
    asked: Wording, known: Wording, embedder: "Embedder", reranker: "Reranker | None" = None, answer: str = ""
) -> float:
    """That `asked` means what `known` does. The reranker judges by the `answer` to `known`."""
    if max(len(asked.text), len(known.text)) > _LONGEST_CHARS:
        return 0
    signals = features(asked, known, embedder)
    alone = _logistic(_WEIGHTS["alone"], signals)
    if alone < _UNLIKELY or conflict(asked.text, known.text):
        return 0
    if reranker is None:
        return alone
    return _logistic(_WEIGHTS["reranked"], signals | relevance(asked.text, known.text, answer, reranker))


def features(asked: Wording, known: Wording, embedder: "Embedder") -> dict[str, float]:
    space = Space.of(embedder, len(asked.vector))
    signals = {
        "bias": 1,
        "similarity": space.similarity(asked.vector, known.vector),
        "opposition": space.opposition(asked.vector, known.vector),
        "other name": _names_another(asked.text, known.text) or _names_another(known.text, asked.text),
    }
    if bool(_HAN.search(asked.text)) != bool(_HAN.search(known.text)):
        return signals | {"translated": 1}
    terms, known_terms = _terms(asked.text), _terms(known.text)
    extra = _size(term for term in terms if not _is_among(term, known_terms))
    lacking = _size(term for term in known_terms if not _is_among(term, terms))
    tokens, known_tokens = (_TOKEN.findall(normalise(each.text).lower()) for each in (asked, known))
    frames = SequenceMatcher(None, tokens, known_tokens)
    edits = sum(kind != "equal" for kind, *_ in frames.get_opcodes())
    return signals | {
        "same terms": extra + lacking < 1,
        "shared frame": frames.ratio() if extra + lacking >= 1 else 0,
        "substitution": extra > 0 and lacking > 0,
        "one edit": edits == 1 and extra > 0 and extra + lacking >= 1,
        "extra terms": min(extra, _MOST_EXTRA_TERMS) / _MOST_EXTRA_TERMS,
        "lacking terms": lacking / (_size(known_terms) or 1),
    }


def relevance(asked: str, known: str, answer: str, reranker: "Reranker") -> dict[str, float]:
    """How much worse the answer suits the asked question than its own. A difference is free of the scale's offset."""
    passage = [f"{known} {answer[:_ANSWER_CHARS]}"]
    lead = reranker.score(asked, passage)[0] - reranker.score(known, passage)[0]
    return {"relevance": max(-10, min(lead, 2)) / 5}


def _terms(text: str) -> set[str]:
    found = {term for term in index_terms(subject_matter(text)) if is_character(term) or not _HAN.match(term)}
    return found | set(_INTERROGATIVE.findall(text.lower()))


def _names_another(text: str, other: str) -> bool:
    """Whether `text` has a name that `other` lacks: a capitalised word in mid-sentence, or a Latin one in Chinese."""
    names = text if _HAN.search(text) else "" if _HAN.search(other) else " ".join(_CAPITALISED.findall(text))
    return any(term.isascii() and term.isalpha() for term in set(index_terms(names)) - set(index_terms(other)))


def _size(terms: Iterable[str]) -> float:
    """In words, of which a Chinese character is about half."""
    return sum(0.5 if is_character(term) else 1 for term in terms)


def _is_among(term: str, others: set[str]) -> bool:
    """A long word may have lost or gained a letter."""
    return term in others or any(
        len(longer) > 5 and any(longer[:at] + longer[at + 1 :] == shorter for at in range(1, len(longer)))
        for other in others
        for longer, shorter in ((term, other), (other, term))
        if len(longer) == len(shorter) + 1
    )


def _logistic(weights: dict[str, float], signals: dict[str, float]) -> float:
    return 1 / (1 + math.exp(-sum(weight * signals.get(name, 0) for name, weight in weights.items())))
