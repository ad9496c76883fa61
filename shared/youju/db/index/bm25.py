"""BM25 as an inner product: a node stores each term's saturated frequency, and a query brings each term's idf."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from youju.db.index import lexemes

_K1 = 1.2
_B = 0.75
_MOST_COMBINED_TERMS = 8


@dataclass(frozen=True, slots=True)
class Term:
    """A query term. `share` is the part of the selected bases' nodes that hold it."""

    text: str
    weight: float
    share: float


def idf(frequency: int, nodes: int) -> float:
    return math.log(1 + (nodes - frequency + 0.5) / (frequency + 0.5))


def saturated(counts: NDArray[np.float32], relative_length: float) -> NDArray[np.float32]:
    return counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * relative_length))


def shortlist(terms: Sequence[Term], share: float, effort: float) -> list[str]:
    """Tsqueries that together find about that share of the nodes: those whose terms weigh most.

    Scoring every node that holds any term takes time in proportion to the corpus. So rare terms admit a node on their
    own, for up to half of the share, and common ones only in combinations that are heavy enough. The index examines
    every node that holds a combination's rarest term, so those terms together may reach only the share `effort`.
    """
    common = sorted(terms, key=lambda term: term.share)
    rare, spent = [], 0.0
    while common and spent + common[0].share <= share / 2:
        spent += common[0].share
        rare.append(lexemes.quoted(common.pop(0).text))
    common = sorted(common, key=lambda term: -term.weight)[:_MOST_COMBINED_TERMS]
    leaders = max(1, sum(total <= effort for total in accumulate(term.share for term in common)))
    combinations = _weighing(common, _threshold(common, share - spent))[:leaders] if common else []
    return [query for query in (lexemes.any_of(rare), *combinations) if query]


def _threshold(terms: Sequence[Term], share: float) -> float:
    """The weight that about that share of the nodes reach, found by listing every combination of the terms."""
    held = (np.arange(1, 2 ** len(terms))[:, None] >> np.arange(len(terms))) & 1
    shares = np.array([term.share for term in terms])
    weights = held @ np.array([term.weight for term in terms])
    heaviest = np.argsort(-weights)
    admitted = np.where(held, shares, 1 - shares).prod(axis=1)[heaviest].cumsum()
    within = int(np.searchsorted(admitted, share))
    if within == 0 or (within < len(admitted) and admitted[within - 1] < share / 8):
        within += 1
    return float(weights[heaviest[within - 1]]) * (1 - 1e-9)


def _weighing(terms: Sequence[Term], threshold: float) -> list[str]:
    """Tsqueries for the nodes whose terms weigh at least the threshold, one for each term that can lead the way."""
    options, left = [], sum(term.weight for term in terms)
    for position, term in enumerate(terms):
        if left < threshold:
            break
        others = _weighing(terms[position + 1 :], threshold - term.weight) if term.weight < threshold else []
        options.append(lexemes.all_of([lexemes.quoted(term.text), lexemes.any_of(others)]))
        left -= term.weight
    return options
