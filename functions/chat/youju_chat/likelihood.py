"""How likely a passage is to hold the answer, from 0 to 1. One half means "just enough" on either route.

`coverage` is the share of the question's words that the passage has. `foreign` says that they differ in language.
"""

import math

from youju_chat.findings import sigmoid

# Two languages share no words, which says nothing either way.
_UNKNOWN_COVERAGE = 0.5

_LOGITS_PER_COVERAGE = 4.0
_ENOUGH_LOGITS = 0.85
_LOGIT_SLOPE = 0.6
# The reranker credits a passage for naming the product, whatever is asked about it.
_PRODUCT_NAME_LOGITS = 1.0
# It also underrates terse questions and answers, so nearly all the words are evidence on their own.
_NEARLY_ALL_WORDS = 0.78
_COVERAGE_PER_LOGIT = 0.025

_COVERAGE_PER_CLOSENESS = 0.5
_ENOUGH_COVERAGE = 0.76
_COVERAGE_SLOPE = 7.0
# A weak embedder must not outvote the words.
_LEAST_CLOSENESS = 0.3
# The fewer the passages, the less likely is a match by chance, and the more likely a word that none happens to use.
_SMALL_BASE_COVERAGE = 0.2
_SMALL_BASE_ROWS = 200


def by_reranker(logit: float, coverage: float, *, foreign: bool, product_named: bool) -> float:
    logit -= _PRODUCT_NAME_LOGITS * product_named
    assumed = max(coverage, _UNKNOWN_COVERAGE) if foreign else coverage
    by_model = _LOGIT_SLOPE * (logit + _LOGITS_PER_COVERAGE * assumed - _ENOUGH_LOGITS)
    by_words = _COVERAGE_SLOPE * (coverage + _COVERAGE_PER_LOGIT * min(logit, 0.0) - _NEARLY_ALL_WORDS)
    return sigmoid(max(by_model, by_words))


def by_likeness(closeness: float, coverage: float, *, foreign: bool, rows: int) -> float:
    """Without a reranker. `closeness` runs from 0, for the cosine of unrelated text, to 1."""
    if foreign:
        coverage = max(coverage, _UNKNOWN_COVERAGE)
    else:
        closeness = max(closeness, _LEAST_CLOSENESS)
        coverage += _SMALL_BASE_COVERAGE * max(0.0, 1 - math.log(max(rows, 1), _SMALL_BASE_ROWS))
    return sigmoid(_COVERAGE_SLOPE * (coverage + _COVERAGE_PER_CLOSENESS * closeness - _ENOUGH_COVERAGE))
