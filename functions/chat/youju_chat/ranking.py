"""Turning the scores of single nodes into one ranking of chunks and turns. Pure functions.

Scores are in points. One point is about a standard deviation of the cosines in a large base, but it is not computed
from one: a base of three passages has no distribution to speak of, and a rare keyword's z-score knows no bound.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from youju.db.index.candidates import Candidates, Match
from youju.sources import Strategy
from youju_chat.findings import Finding, Place, by_points, place

# Points for a cosine of 1 over the selection's mean, and for every query term found once in a passage of mean length.
_VECTOR_POINTS = 10.0
_KEYWORD_POINTS = 6.0
_MIN_HEADROOM = 0.1
# By how much the idf of a term in no passage exceeds that of a term in one.
_IDF_OF_ABSENCE = math.log(3)
# Only a lead over the node at this rank lends support, so that sheer size lends none.
_BASELINE_RANK = 32
_OTHER_VIEW_SUPPORT = 0.3
_NEIGHBOUR_SUPPORT = 0.5
_SOURCE_SUPPORT = 0.2

Scored = tuple[float, Match]


def fuse(candidates: Candidates, terms: Mapping[str, float]) -> list[Scored]:
    """Each match with the sum of its vector and keyword points, the best first."""
    mean = candidates.mean_cosine
    per_cosine = _VECTOR_POINTS / max(1 - mean, _MIN_HEADROOM)
    per_bm25 = _KEYWORD_POINTS / (_attainable(candidates, terms) or 1)
    scored = [((match.cosine - mean) * per_cosine + match.bm25 * per_bm25, match) for match in candidates.matches]
    return sorted(scored, key=lambda pair: (-pair[0], pair[1].id))


def group(scored: Sequence[Scored], strategy: Strategy) -> list[Finding]:
    """One finding for each chunk and turn, with the support that it gets from the matches around it.

    A turn's own node and its messages' nodes support each other. So do the passages of one source, and above all
    neighbouring turns: the answer often comes just after the words that resemble the question.
    """
    baseline = max(0.0, scored[:_BASELINE_RANK][-1][0]) if scored else 0.0
    nodes: dict[Place, list[Scored]] = defaultdict(list)
    for pair in scored:
        nodes[place(pair[1])].append(pair)
    leads = {at: max(0.0, found[0][0] - baseline) for at, found in nodes.items()}
    sources: dict[tuple[str, str], list[Place]] = defaultdict(list)
    for at in nodes:
        sources[at[:2]].append(at)

    findings = []
    for at, found in nodes.items():
        knowledge, source, position = at
        kind = found[0][1].metadata["kind"]
        support = _SOURCE_SUPPORT * next((leads[other] for other in sources[knowledge, source] if other != at), 0.0)
        if kind != "chunk":
            other_view = next((points - baseline for points, match in found if match.metadata["kind"] != kind), 0.0)
            neighbour = max(leads.get((knowledge, source, position + step), 0.0) for step in (-1, 1))
            support += _OTHER_VIEW_SUPPORT * max(0.0, other_view) + _NEIGHBOUR_SUPPORT * neighbour
        shown = found[0][1].metadata.get("strategy", strategy) if strategy == "hybrid" else strategy
        for points, match in _best_of_each_message(found) if shown == "message" else found[:1]:
            stages = {"vector": match.cosine, "keyword": match.bm25, "fused": points, "support": support}
            findings.append(Finding(at, match, points + support, stages, strategy=shown))
    return by_points(findings)


def _best_of_each_message(found: Sequence[Scored]) -> Iterator[Scored]:
    seen = set()
    for points, match in found:
        if (ids := tuple(match.metadata.get("message_ids", ()))) not in seen:
            seen.add(ids)
            yield points, match


def _attainable(candidates: Candidates, terms: Mapping[str, float]) -> float:
    """The BM25 score of a passage that has every term once.

    Terms that the base lacks count as its rarest, so a stray match means little to a question in another language.
    """
    idf, frequencies = candidates.idf, candidates.frequencies
    return sum(weight * (idf[term] - (0 if frequencies[term] else _IDF_OF_ABSENCE)) for term, weight in terms.items())
