"""Choosing the gate's threshold on one half of the questions, and measuring it on the other."""

import copy
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from youju.errors import InvalidRequestError
from youju.runtime import Runtime
from youju_cli.client.local import Local
from youju_cli.evaluation.grading import Grader
from youju_cli.evaluation.questions import LabelledQuestion
from youju_cli.evaluation.results import QuestionResult, Scores

_FEWEST_OF_EACH_KIND = 4


@dataclass(frozen=True, slots=True)
class Calibration:
    """`before` and `after` are the same held-out questions, under the threshold in use and under the new one."""

    error_rate: float
    threshold: float
    former_threshold: float
    fitted_on: int
    before: Scores
    after: Scores


def require_enough(questions: Sequence[LabelledQuestion]) -> None:
    kinds = {question.text: bool(question.sources) for question in questions}
    answerable = sum(kinds.values())
    if min(answerable, len(kinds) - answerable) < _FEWEST_OF_EACH_KIND:
        raise InvalidRequestError(
            f"Calibration needs at least {_FEWEST_OF_EACH_KIND} answerable and {_FEWEST_OF_EACH_KIND} unanswerable "
            f"questions, and this file has {answerable} and {len(kinds) - answerable}. Aim for 50 of each."
        )


def without_gate(runtime: Runtime, grader: Grader, results: Sequence[QuestionResult]) -> list[QuestionResult]:
    """Ask again, with the gate open, what it stopped: whether those answers would be right decides."""
    passed = [result for result in results if result.score >= result.threshold]
    stopped = [result.question for result in results if result.score < result.threshold]
    ungated = copy.copy(runtime)  # shares the loaded models
    ungated.settings = runtime.settings.model_copy(update={"gate_threshold": 0.0})
    return passed + grader.results(Local(ungated), stopped, "Calibrating")


def calibrate(ungated: Sequence[QuestionResult], error_rate: float, former_threshold: float) -> Calibration:
    """`ungated` were run with a threshold of 0, so the outcome under any other follows from their scores."""
    fitting, held_out = _halves(ungated)
    threshold = _best_threshold(fitting, error_rate)
    before, after = Scores.of(held_out, former_threshold), Scores.of(held_out, threshold)
    return Calibration(error_rate, threshold, former_threshold, len(fitting), before, after)


def _halves(results: Sequence[QuestionResult]) -> tuple[list[QuestionResult], list[QuestionResult]]:
    """Each kind is split evenly, whatever the file's order. A repeated question counts once, so none is in both."""
    distinct = {result.question.text: result for result in results}.values()
    dealt = sorted(
        distinct,
        key=lambda result: (bool(result.question.sources), hashlib.sha256(result.question.text.encode()).digest()),
    )
    return dealt[::2], dealt[1::2]


def _best_threshold(results: Sequence[QuestionResult], error_rate: float) -> float:
    """Of the thresholds that keep to the rate, the one with the most right answers and then the fewest wrong ones.

    It lies midway between two neighbouring scores, as far as can be from both.
    """
    scores = sorted({0.0, *(result.score for result in results)})
    outcomes = {(low + high) / 2: Scores.of(results, high) for low, high in pairwise(scores)}
    allowed = [
        threshold
        for threshold, figures in outcomes.items()
        if figures.right_answers and figures.wrong_answers <= error_rate * figures.answers
    ]
    if not allowed:
        raise InvalidRequestError(
            f"No threshold keeps wrong answers to {error_rate:.0%}, because the best-scoring answers are wrong too. "
            "Mend the misses that `youju eval` lists, or raise --error-rate."
        )
    return max(allowed, key=lambda at: (outcomes[at].right_answers, -outcomes[at].wrong_answers, -at))
