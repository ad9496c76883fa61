"""Turning the scores of single nodes into one ranking of chunks and turns. Pure functions.

A raw score of 1 is about a standard deviation of the cosines in a large base, but it is not computed
from one: a base of three passages has no distribution to speak of, and a rare keyword's z-score knows no bound.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from youju.db.index.candidates import Candidates, Match
from youju.sources import Strategy
from youju_chat.types.hits import NOTES, Hit, Place, place

# For a cosine of 1 over the selection's mean, and for every query term found once in a passage of mean length.
_VECTOR_WEIGHT = 10.0
_KEYWORD_WEIGHT = 6.0
_MIN_HEADROOM = 0.1
# By how much the idf of a term in no passage exceeds that of a term in one.
_IDF_OF_ABSENCE = math.log(3)
# Only a lead over the node at this rank lends support, so that sheer size lends none.
_BASELINE_RANK = 32
_OTHER_VIEW_SUPPORT = 0.3
_NEIGHBOUR_SUPPORT = 0.5
_SOURCE_SUPPORT = 0.2

_SHOWN_TO_MODELS = ("source_id", "title", "section", "page", "project", "created_at")


class _Fused(NamedTuple):
    raw_score: float
    match: Match


def fuse(results: Sequence[Candidates], terms: Mapping[str, float], strategy: Strategy, **notes: Any) -> Iterator[Hit]:
    """One hit for each chunk and turn, with the support that it gets from the matches around it, the best first.

    A turn's own node and its messages' nodes support each other. So do the passages of one source, and above all
    neighbouring turns: the answer often comes just after the words that resemble the question.
    All results are scored on the scale of the first.
    """
    fused = _weighted_sums(results, terms)
    baseline = max(0.0, fused[:_BASELINE_RANK][-1].raw_score) if fused else 0.0
    places: dict[Place, list[_Fused]] = defaultdict(list)
    for one in fused:
        places[place(one.match.metadata)].append(one)
    leads = {at: max(0.0, found[0].raw_score - baseline) for at, found in places.items()}
    sources: dict[tuple[str, str], list[Place]] = defaultdict(list)
    for at in places:
        sources[at[:2]].append(at)

    ranked: list[tuple[Place, _Fused, float, Strategy]] = []
    for at, found in places.items():
        knowledge, source, position = at
        metadata = found[0].match.metadata
        support = _SOURCE_SUPPORT * next((leads[other] for other in sources[knowledge, source] if other != at), 0.0)
        if (kind := metadata.get("kind", "chunk")) != "chunk":
            other_view = next((one.raw_score - baseline for one in found if one.match.metadata["kind"] != kind), 0.0)
            neighbour = max(leads.get((knowledge, source, position + step), 0.0) for step in (-1, 1))
            support += _OTHER_VIEW_SUPPORT * max(0.0, other_view) + _NEIGHBOUR_SUPPORT * neighbour
        shown = metadata.get("strategy", strategy) if strategy == "hybrid" else strategy
        # Nodes that were added through LlamaIndex have no position, and each stands for itself.
        each = found if "position" not in metadata else _each_message(found) if shown == "message" else found[:1]
        ranked += ((at, one, support, shown) for one in each)
    ranked.sort(key=lambda row: (-(row[1].raw_score + row[2]), row[0]))
    return (_hit(one, support, strategy=shown, **notes) for _, one, support, shown in ranked)


def _weighted_sums(results: Sequence[Candidates], terms: Mapping[str, float]) -> list[_Fused]:
    mean = results[0].mean_cosine
    per_cosine = _VECTOR_WEIGHT / max(1 - mean, _MIN_HEADROOM)
    per_bm25 = _KEYWORD_WEIGHT / (_attainable(results[0], terms) or 1)
    fused = {
        (match.id, match.metadata.get("knowledge")): _Fused(
            (match.cosine - mean) * per_cosine + match.bm25 * per_bm25, match
        )
        for result in results
        for match in result.matches
    }
    return sorted(fused.values(), key=lambda one: (-one.raw_score, one.match.id))


def _attainable(result: Candidates, terms: Mapping[str, float]) -> float:
    """The BM25 score of a passage that has every term once.

    Terms that the base lacks count as its rarest, so a stray match means little to a question in another language.
    """
    idf, frequencies = result.idf, result.frequencies
    return sum(weight * (idf[term] - (0 if frequencies[term] else _IDF_OF_ABSENCE)) for term, weight in terms.items())


def _each_message(found: Sequence[_Fused]) -> Iterator[_Fused]:
    seen = set()
    for one in found:
        if (ids := tuple(one.match.metadata.get("message_ids", ()))) not in seen:
            seen.add(ids)
            yield one


def _hit(one: _Fused, support: float, **notes: Any) -> Hit:
    node = one.match.node
    scores = {"vector": one.match.cosine, "keyword": one.match.bm25, "fused": one.raw_score, "support": support}
    node.metadata[NOTES] = {"scores": scores, **notes}
    node.excluded_llm_metadata_keys.extend(node.metadata.keys() - _SHOWN_TO_MODELS)
    node.excluded_embed_metadata_keys.extend(node.metadata)
    return Hit(node=node, score=one.raw_score + support)
