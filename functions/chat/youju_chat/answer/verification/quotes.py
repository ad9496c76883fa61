"""Finding the sentence of a source that a statement rests on."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from youju.errors import CancelledError, YoujuError
from youju_chat.answer.verification.sources import Source, SourceSentence

if TYPE_CHECKING:
    from youju.providers.base import Embedder

# These bound the work on a very long answer, whose later statements go without a quote.
_MOST_STATEMENTS = 100
_MOST_EMBEDDED = 120
_MOST_EMBEDDED_BYTES = 16_000
_CLEAR_OVERLAP = 0.5
_OVERLAP_WEIGHT = 0.3
_HEADING = re.compile(r"#{1,6}\s")


def find_quotes(wanted: Sequence[tuple[str, Sequence[Source]]], embedder: "Embedder | None") -> list[str | None]:
    """For each statement, the closest sentence of its sources.

    Shared words decide where there are many. The embedder joins in for a translation or a free paraphrase.
    """
    looked_at = [
        (statement, [excerpt for source in sources for excerpt in source.excerpts])
        for statement, sources in wanted[:_MOST_STATEMENTS]
    ]
    scores = [_overlaps(SourceSentence(statement), excerpts) for statement, excerpts in looked_at]
    unclear = [at for at, overlaps in enumerate(scores) if overlaps and max(overlaps) < _CLEAR_OVERLAP]
    if embedder and unclear:
        try:
            _add_meaning(embedder, [(*looked_at[at], scores[at]) for at in unclear])
        except CancelledError:
            raise
        except YoujuError:
            pass  # The answer is written, and is worth more than a better quote.
    quotes = [
        excerpts[row.index(max(row))].text if any(row) else None
        for (_, excerpts), row in zip(looked_at, scores, strict=True)
    ]
    return quotes + [None] * (len(wanted) - len(quotes))


def _overlaps(statement: SourceSentence, excerpts: Sequence[SourceSentence]) -> list[float]:
    """The share of the statement's terms that each excerpt holds. A term that many hold counts for less."""
    shared = [statement.terms & excerpt.terms for excerpt in excerpts]
    holders = Counter(term for terms in shared for term in terms)
    weights = {term: 1 / math.sqrt(holders[term] or 1) for term in statement.terms}
    whole = sum(weights.values()) or 1
    return [
        sum(weights[term] for term in terms) / whole / (2 if _HEADING.match(excerpt.text) else 1) if terms else 0.0
        for terms, excerpt in zip(shared, excerpts, strict=True)
    ]


def _add_meaning(embedder: "Embedder", unclear: Sequence[tuple[str, Sequence[SourceSentence], list[float]]]) -> None:
    texts: dict[str, None] = {}
    for statement, excerpts, scores in unclear:
        likeliest = sorted(zip(scores, excerpts, strict=True), key=lambda scored: -scored[0])
        texts |= dict.fromkeys([statement, *(excerpt.text for _, excerpt in likeliest[: _MOST_EMBEDDED // 2])])
    sizes = accumulate(len(text.encode(errors="replace")) for text in texts)
    chosen = [text for text, size in zip(texts, sizes, strict=True) if size <= _MOST_EMBEDDED_BYTES][:_MOST_EMBEDDED]
    vectors = dict(zip(chosen, embedder.embed_passages(chosen), strict=True)) if chosen else {}
    for statement, excerpts, scores in unclear:
        if statement in vectors:
            scores[:] = [
                _OVERLAP_WEIGHT * overlap + float(vectors[statement] @ vectors[each.text])
                if each.text in vectors
                else 0
                for overlap, each in zip(scores, excerpts, strict=True)
            ]
