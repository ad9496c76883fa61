"""How likely each passage is to hold the answer. `python -m tests.benchmarks.quality.fit_gate` makes weights.json."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from youju_chat.gate.features import features
from youju_chat.types.hits import Hit, Stage
from youju_chat.types.query import Query

WEIGHTS = Path(__file__).with_name("weights.json")
QUOTING_THRESHOLD = 0.5

_UNRERANKED_DEPTH = 6
_EVIDENCE_POINTS = 6.0


class Gate(Stage):
    """Gives the contenders the score `evidence`, from 0 to 1, and puts those that reach the threshold first."""

    threshold: float

    def process(self, hits: list[Hit], query: Query) -> list[Hit]:
        judged = {id(hit) for hit in contenders(hits)}
        weighed = [
            hit.scored(coverage=hit.coverage(hit.asked(query)).of(hit.wording), evidence=evidence(found))
            if id(hit) in judged and (found := features(hit, hits, query))
            else hit
            for hit in hits
        ]
        passing = [hit for hit in weighed if not hit.rival and hit.scores.get("evidence", -1.0) >= self.threshold]
        passing.sort(key=lambda hit: -hit.points - _EVIDENCE_POINTS * hit.evidence)
        return passing + [hit for hit in weighed if not any(hit is other for other in passing)]


def contenders(hits: Sequence[Hit]) -> Sequence[Hit]:
    return [hit for hit in hits if hit.note("calibrated")] or hits[:_UNRERANKED_DEPTH]


def evidence(found: Mapping[str, float], weights: Mapping[str, Any] | None = None) -> float:
    """The chance that the question is on the topic, times the chance that the passage then answers it."""
    weights = weights or _weights()["reranked" if "logit" in found else "unreranked"]
    return math.prod(_chance(weights[step], found) for step in ("on_topic", "answers"))


def default_threshold(*, llm: bool) -> float:
    """An LLM is the better judge of a near miss, so with one the gate stops only what is plainly off the topic."""
    return float(_weights()["off_topic_below"]) if llm else QUOTING_THRESHOLD


def _chance(weights: Mapping[str, float], found: Mapping[str, float]) -> float:
    logit = weights["bias"] + sum(weights[name] * value for name, value in found.items())
    return (1 + math.tanh(logit / 2)) / 2


@cache
def _weights() -> Any:
    return json.loads(WEIGHTS.read_bytes())
