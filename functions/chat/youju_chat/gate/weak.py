"""Whether a search has found nothing but its nearest passages."""

from collections.abc import Sequence

from youju_chat.gate.scoring import Gate
from youju_chat.types.hits import Hit
from youju_chat.types.query import Query

# Far below what an answer needs: one word in another language than its passage's gets little more.
_LEAST_EVIDENCE = 0.15


def is_weak(query: Query, hits: Sequence[Hit]) -> bool:
    """Not where the first result has every word, or was put first for its time."""
    if not hits or hits[0].scores.get("period", 0) > abs(hits[0].raw_score) / 2:
        return False
    has_every_word = hits[0].coverage(query.query_str).of(hits[0].wording) > 0.99
    weighed = Gate(threshold=_LEAST_EVIDENCE).process([*hits], query)
    return not has_every_word and all(hit.evidence < _LEAST_EVIDENCE for hit in weighed)
