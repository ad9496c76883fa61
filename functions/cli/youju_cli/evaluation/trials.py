"""What became of each question, and the figures over many."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from youju_cli.evaluation.questions import Question

Stage = Literal[
    "not ingested",
    "base not selected",
    "ranked too low",
    "stopped by the gate",
    "not cited",
    "answer lacks the expected text",
    "passed the gate",
]


@dataclass(frozen=True, slots=True)
class Miss:
    stage: Stage
    detail: str


@dataclass(frozen=True, slots=True)
class Trial:
    """`found` says that an expected source was among the top results. `score` and `threshold` are the gate's."""

    question: Question
    answered: bool
    found: bool
    score: float
    threshold: float
    miss: Miss | None


@dataclass(frozen=True, slots=True)
class Figures:
    """A wrong answer is one to an unanswerable question, or one without the expected source or text."""

    answerable: int
    unanswerable: int
    found: int
    right_answers: int
    wrong_answers: int
    wrong_refusals: int
    right_refusals: int

    @classmethod
    def of(cls, trials: Sequence[Trial], threshold: float = 0) -> Self:
        """Count as if the gate had also stopped every answer that scored under `threshold`."""
        answers = [trial for trial in trials if trial.answered and trial.score >= threshold]
        answerable = sum(bool(trial.question.sources) for trial in trials)
        wrong_answers = sum(trial.miss is not None for trial in answers)
        wrong_refusals = answerable - sum(bool(trial.question.sources) for trial in answers)
        return cls(
            answerable=answerable,
            unanswerable=len(trials) - answerable,
            found=sum(trial.found for trial in trials),
            right_answers=len(answers) - wrong_answers,
            wrong_answers=wrong_answers,
            wrong_refusals=wrong_refusals,
            right_refusals=len(trials) - len(answers) - wrong_refusals,
        )

    @property
    def answers(self) -> int:
        return self.right_answers + self.wrong_answers

    @property
    def recall(self) -> float | None:
        return self.found / self.answerable if self.answerable else None

    @property
    def error_rate(self) -> float | None:
        return self.wrong_answers / self.answers if self.answers else None
