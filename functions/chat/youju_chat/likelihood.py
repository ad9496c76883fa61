"""How likely a passage is to hold the answer, from 0 to 1. One half means "just enough" on either route.

The reranked route's weights come from a coarse grid search. docs/quality.md says on what.
"""

import math
from dataclasses import dataclass

from youju_chat.findings import sigmoid

# Two languages share no words, which says nothing either way.
_UNKNOWN_COVERAGE = 0.5
# A weak embedder must not outvote the words.
_LEAST_CLOSENESS = 0.3

_LOGITS_PER_COVERAGE = 7.0
_LOGITS_PER_CLOSENESS = 5.0
_ENOUGH_LOGITS = 6.0
_LOGIT_SLOPE = 0.6
# The reranker rewards every name that question and passage share, so a short question scores low even when answered.
_FULL_QUESTION_WORDS = 6
_LOGITS_PER_MISSING_WORD = 0.5
# It also underrates terse answers, so nearly all the words are evidence on their own.
_NEARLY_ALL_WORDS = 0.78
_COVERAGE_PER_LOGIT = 0.025

_COVERAGE_PER_CLOSENESS = 0.5
_ENOUGH_COVERAGE = 0.76
_COVERAGE_SLOPE = 7.0
# The fewer the passages, the less likely is a match by chance, and the more likely a word that none happens to use.
_SMALL_BASE_COVERAGE = 0.2
_SMALL_BASE_ROWS = 200


@dataclass(frozen=True, slots=True)
class Resemblance:
    """`coverage` is the share of the question's words that the passage has. `foreign`: they differ in language.

    `closeness` runs from 0, for the cosine of unrelated text, to 1.
    """

    coverage: float
    closeness: float
    foreign: bool

    @property
    def assumed(self) -> tuple[float, float]:
        """The coverage and the closeness to go by."""
        if self.foreign:
            return max(self.coverage, _UNKNOWN_COVERAGE), self.closeness
        return self.coverage, max(self.closeness, _LEAST_CLOSENESS)


def by_reranker(logit: float, resemblance: Resemblance, *, words: float, product_named: bool) -> float:
    coverage, closeness = resemblance.assumed
    brevity = 0 if product_named else max(0, _FULL_QUESTION_WORDS - words)
    logits = (
        logit + _LOGITS_PER_COVERAGE * coverage + _LOGITS_PER_CLOSENESS * closeness + _LOGITS_PER_MISSING_WORD * brevity
    )
    by_words = resemblance.coverage + _COVERAGE_PER_LOGIT * min(logit, 0.0) - _NEARLY_ALL_WORDS
    return sigmoid(max(_LOGIT_SLOPE * (logits - _ENOUGH_LOGITS), _COVERAGE_SLOPE * by_words))


def by_likeness(resemblance: Resemblance, *, rows: int) -> float:
    """Without a reranker."""
    coverage, closeness = resemblance.assumed
    if not resemblance.foreign:
        coverage += _SMALL_BASE_COVERAGE * max(0.0, 1 - math.log(max(rows, 1), _SMALL_BASE_ROWS))
    return sigmoid(_COVERAGE_SLOPE * (coverage + _COVERAGE_PER_CLOSENESS * closeness - _ENOUGH_COVERAGE))
