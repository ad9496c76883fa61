"""How likely each passage is to hold the answer. `python -m tests.benchmarks.quality.fit_gate` makes weights.json."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import InstanceOf

from youju.providers.base import Embedder, Reranker
from youju_chat.gate.features import features
from youju_chat.gate.product import bare_scores
from youju_chat.types.hits import LOGIT_WEIGHT, Hit, Stage
from youju_chat.types.query import Query

WEIGHTS = Path(__file__).with_name("weights.json")
QUOTING_THRESHOLD = 0.5

_UNRERANKED_DEPTH = 6
_PRODUCT_DEPTH = 3
_EVIDENCE_WEIGHT = 6.0


class Gate(Stage):
    """Gives the contenders the score `evidence`, from 0 to 1, and puts those that reach the threshold first.

    With the models, a passage about the product that is asked about is judged without that product's name.
    """

    threshold: float
    embedder: InstanceOf[Embedder] | None = None
    reranker: InstanceOf[Reranker] | None = None

    def process(self, hits: list[Hit], query: Query) -> list[Hit]:
        weighed, weights = list(hits), _weights()
        for at, hit, found in self.contenders(hits, query):
            weighed[at] = hit.scored(
                coverage=hit.coverage(hit.asked(query)).of(hit.wording),
                topic=chance(weights["on_topic"], found),
                evidence=chance(weights[regression_for(found)], found),
            )
        passing = [hit for hit in weighed if not hit.off_target and hit.scores.get("evidence", -1.0) >= self.threshold]
        passing.sort(key=_strength, reverse=True)
        return passing + [hit for hit in weighed if not any(hit is other for other in passing)]

    def contenders(self, hits: list[Hit], query: Query) -> Iterator[tuple[int, Hit, dict[str, float]]]:
        """The hits that are worth weighing, with their places and their features."""
        places = [at for at, hit in enumerate(hits) if hit.note("calibrated")] or range(len(hits))[:_UNRERANKED_DEPTH]
        judged = Counter[str]()
        for at in places:
            hit = hits[at]
            found = features(hit, hits, query)
            if self.embedder and hit.note("product") and not hit.off_target:
                judged[hit.asked(query)] += 1
                if judged[hit.asked(query)] > _PRODUCT_DEPTH:
                    continue
                bare = bare_scores(hit, query, self.embedder, self.reranker)
                hit, found = hit.scored(**bare), found | bare
            yield at, hit, found


def _strength(hit: Hit) -> float:
    """What the reranker gave for the product's name alone is taken back."""
    for_name = max(hit.scores["rerank"] - hit.scores["bare"], 0.0) if "bare" in hit.scores else 0.0
    return hit.raw_score + _EVIDENCE_WEIGHT * hit.evidence - LOGIT_WEIGHT * for_name


def regression_for(found: Mapping[str, float]) -> str:
    return ("product" if "sentence" in found else "passage") + ("" if "logit" in found else ", unreranked")


def chance(weights: Mapping[str, float], found: Mapping[str, float]) -> float:
    logit = sum(weight * (1 if name == "bias" else found[name]) for name, weight in weights.items())
    return (1 + math.tanh(logit / 2)) / 2


@cache
def _weights() -> Any:
    return json.loads(WEIGHTS.read_bytes())
