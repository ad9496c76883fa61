"""Turning the scores of single nodes into one ranking of chunks and turns. Pure functions.

Scores are in points. One point is about a standard deviation of the cosines in a large base, but it is not computed
from one: a base of three passages has no distribution to speak of, and a rare keyword's z-score knows no bound.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from llama_index.core.schema import BaseNode

from youju.db.index.candidates import HybridResult
from youju.sources import Strategy
from youju_chat.types.hits import NOTES, Hit, Place, by_points, place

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

_SHOWN_TO_MODELS = ("source_id", "title", "section", "page", "project", "created_at")


class _Fused(NamedTuple):
    points: float
    node: BaseNode
    cosine: float
    bm25: float


def fuse(results: Sequence[HybridResult], terms: Mapping[str, float], strategy: Strategy, **notes: Any) -> list[Hit]:
    """One hit for each chunk and turn, with the support that it gets from the matches around it, the best first.

    A turn's own node and its messages' nodes support each other. So do the passages of one source, and above all
    neighbouring turns: the answer often comes just after the words that resemble the question.
    All results are scored on the scale of the first.
    """
    fused = _sum_points(results, terms)
    baseline = max(0.0, fused[:_BASELINE_RANK][-1].points) if fused else 0.0
    places: dict[Place, list[_Fused]] = defaultdict(list)
    for one in fused:
        places[place(one.node.metadata)].append(one)
    leads = {at: max(0.0, found[0].points - baseline) for at, found in places.items()}
    sources: dict[tuple[str, str], list[Place]] = defaultdict(list)
    for at in places:
        sources[at[:2]].append(at)

    hits: list[Hit] = []
    for at, found in places.items():
        knowledge, source, position = at
        metadata = found[0].node.metadata
        support = _SOURCE_SUPPORT * next((leads[other] for other in sources[knowledge, source] if other != at), 0.0)
        if (kind := metadata.get("kind", "chunk")) != "chunk":
            other_view = next((one.points - baseline for one in found if one.node.metadata["kind"] != kind), 0.0)
            neighbour = max(leads.get((knowledge, source, position + step), 0.0) for step in (-1, 1))
            support += _OTHER_VIEW_SUPPORT * max(0.0, other_view) + _NEIGHBOUR_SUPPORT * neighbour
        shown = metadata.get("strategy", strategy) if strategy == "hybrid" else strategy
        # Nodes that were added through LlamaIndex have no position, and each stands for itself.
        each = found if "position" not in metadata else _each_message(found) if shown == "message" else found[:1]
        hits += (_hit(one, support, strategy=shown, **notes) for one in each)
    return by_points(hits)


def _sum_points(results: Sequence[HybridResult], terms: Mapping[str, float]) -> list[_Fused]:
    mean = results[0].mean_cosine
    per_cosine = _VECTOR_POINTS / max(1 - mean, _MIN_HEADROOM)
    per_bm25 = _KEYWORD_POINTS / (_attainable(results[0], terms) or 1)
    fused = {
        (node.node_id, node.metadata.get("knowledge")): _Fused(
            (cosine - mean) * per_cosine + bm25 * per_bm25, node, cosine, bm25
        )
        for result in results
        for node, cosine, bm25 in zip(result.nodes or (), result.similarities or (), result.bm25, strict=True)
    }
    return sorted(fused.values(), key=lambda one: (-one.points, one.node.node_id))


def _attainable(result: HybridResult, terms: Mapping[str, float]) -> float:
    """The BM25 score of a passage that has every term once.

    Terms that the base lacks count as its rarest, so a stray match means little to a question in another language.
    """
    idf, frequencies = result.idf, result.frequencies
    return sum(weight * (idf[term] - (0 if frequencies[term] else _IDF_OF_ABSENCE)) for term, weight in terms.items())


def _each_message(found: Sequence[_Fused]) -> Iterator[_Fused]:
    seen = set()
    for one in found:
        if (ids := tuple(one.node.metadata.get("message_ids", ()))) not in seen:
            seen.add(ids)
            yield one


def _hit(one: _Fused, support: float, **notes: Any) -> Hit:
    node = one.node
    scores = {"vector": one.cosine, "keyword": one.bm25, "fused": one.points, "support": support}
    node.metadata[NOTES] = {"scores": scores, **notes}
    node.excluded_llm_metadata_keys += [key for key in node.metadata if key not in _SHOWN_TO_MODELS]
    node.excluded_embed_metadata_keys += node.metadata
    return Hit(node=node, score=one.points + support)
