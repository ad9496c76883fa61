"""Turning the scores of single nodes into one ranking of chunks and turns. Pure functions.

Scores are in points. One point is about a standard deviation of the cosines in a large base, but it is not computed
from one: a base of three passages has no distribution to speak of, and a rare keyword's z-score knows no bound.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from youju.db.candidates import Candidates, Match

# Points for a cosine of 1 over the selection's mean, and for every query term found once in a passage of mean length.
_VECTOR_POINTS = 10.0
_KEYWORD_POINTS = 6.0
_MIN_HEADROOM = 0.1
# By how much the idf of a term in no passage exceeds that of a term in one.
_IDF_OF_ABSENCE = math.log(3)
# Only a lead over the passage at this rank lends support, so that sheer size lends none.
_BASELINE_RANK = 32
_OTHER_VIEW_SUPPORT = 0.3
_NEIGHBOUR_SUPPORT = 0.3
_SOURCE_SUPPORT = 0.2
_POINTS_PER_LOGIT = 0.6
_RERANK_DEPTH = 10
_MIN_RERANK_DEPTH = 4
_RERANK_REACH = 4.0
# The points that are reported as a score of one half, and how gently the score rises.
_MIDDLE_POINTS, _POINTS_SCALE = 3.0, 4.0

Place = tuple[str, str, int]


@dataclass(frozen=True, slots=True)
class Finding:
    """A chunk or a turn with its best node. `stages` holds its score at each stage so far, `points` the latest.

    `focus` runs from 0 to 1 for what the question or its page names. A `rival` is about something else of that kind.
    """

    place: Place
    match: Match
    points: float
    stages: Mapping[str, float]
    focus: float = 0.0
    rival: bool = False

    @property
    def score(self) -> float:
        return sigmoid((self.points - _MIDDLE_POINTS) / _POINTS_SCALE)

    @property
    def label(self) -> str:
        metadata = self.match.metadata
        return " > ".join(filter(None, (metadata.get("title"), metadata.get("section"))))

    def scored(self, points: float, **stages: float) -> "Finding":
        return replace(self, points=points, stages={**self.stages, **stages})


def sigmoid(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


def place(match: Match) -> Place:
    """All the nodes of a turn share a place, and so make one result."""
    metadata = match.metadata
    return metadata["knowledge"], metadata["source_id"], metadata.get("turn_index", metadata.get("position", 0))


def by_points(findings: Sequence[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (-finding.points, finding.place))


def fuse(
    matches: Sequence[Match], statistics: Candidates, terms: Mapping[str, float], *, whole_turns: bool = True
) -> list[Finding]:
    """Add each node's vector and keyword points, then the support that it gets from the matches around it.

    What answers a question is often next to what resembles it, as the reply after "and how did that go?".
    """
    mean = statistics.mean_cosine
    per_cosine = _VECTOR_POINTS / max(1 - mean, _MIN_HEADROOM)
    per_bm25 = _KEYWORD_POINTS / (_attainable(statistics, terms) or 1)
    scored = sorted(
        (((match.cosine - mean) * per_cosine + match.bm25 * per_bm25, match) for match in matches),
        key=lambda pair: (-pair[0], pair[1].id),
    )
    baseline = max(0.0, scored[:_BASELINE_RANK][-1][0]) if scored else 0.0
    nodes: dict[Place, list[tuple[float, Match]]] = defaultdict(list)
    for points, match in scored:
        nodes[place(match)].append((points, match))
    leads: dict[Place, float] = {}
    sources: dict[tuple[str, str], list[Place]] = defaultdict(list)
    for at, ((points, _), *_) in nodes.items():
        leads[at] = max(0.0, points - baseline)
        sources[at[:2]].append(at)

    findings = []
    for at, ((points, match), *others) in nodes.items():
        knowledge, source, position = at
        kind = match.metadata["kind"]
        other_view = next((max(0.0, score - baseline) for score, node in others if node.metadata["kind"] != kind), 0.0)
        neighbour = max(leads.get((knowledge, source, position + step), 0.0) for step in (-1, 1))
        elsewhere = next((leads[other] for other in sources[at[:2]] if other != at), 0.0)
        support = _OTHER_VIEW_SUPPORT * other_view + _SOURCE_SUPPORT * elsewhere
        if kind != "chunk":
            support += _NEIGHBOUR_SUPPORT * neighbour
        stages = {"vector": match.cosine, "keyword": match.bm25, "fused": points, "support": support}
        findings.append(Finding(at, match, points + support, stages))
        if not whole_turns:
            findings += _other_messages(findings[-1], others)
    return by_points(findings)


def _other_messages(best: Finding, others: Sequence[tuple[float, Match]]) -> list[Finding]:
    seen = {best.match.metadata["message_ids"][0]} if others else set()
    findings = []
    for points, match in others:
        if (message_id := match.metadata["message_ids"][0]) not in seen:
            seen.add(message_id)
            stages = {"vector": match.cosine, "keyword": match.bm25, "fused": points}
            findings.append(Finding(best.place, match, points, stages))
    return findings


def _attainable(statistics: Candidates, terms: Mapping[str, float]) -> float:
    """The BM25 score of a passage that has every term once.

    Terms that the base lacks count as its rarest, so a stray match means little to a question in another language.
    """
    idf, frequencies = statistics.idf, statistics.frequencies
    return sum(weight * (idf[term] - (0 if frequencies[term] else _IDF_OF_ABSENCE)) for term, weight in terms.items())


def contenders(findings: Sequence[Finding]) -> int:
    """How many of the leading findings are worth the reranker's time: those within reach of the first."""
    within_reach = sum(finding.points > findings[0].points - _RERANK_REACH for finding in findings[:_RERANK_DEPTH])
    return min(len(findings), max(within_reach, _MIN_RERANK_DEPTH))


def rerank(findings: Sequence[Finding], logits: Sequence[float]) -> list[Finding]:
    """Add the reranker's opinion of the leading findings. The rest keep their order, behind them."""
    judged = [
        finding.scored(finding.points + _POINTS_PER_LOGIT * logit, rerank=logit)
        for finding, logit in zip(findings, logits, strict=False)
    ]
    lowest = _POINTS_PER_LOGIT * min(logits, default=0.0)
    return by_points(judged) + [finding.scored(finding.points + lowest) for finding in findings[len(judged) :]]
