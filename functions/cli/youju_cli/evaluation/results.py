"""What became of each question, and the figures over many."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from youju_chat.schemas import Claim
from youju_cli.evaluation.questions import LabelledQuestion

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
class QuestionResult:
    """`found` says that an expected source was among the top results. `score` and `threshold` are the gate's."""

    question: LabelledQuestion
    answered: bool
    found: bool
    score: float
    threshold: float
    miss: Miss | None
    claims: tuple[Claim, ...] = ()


@dataclass(frozen=True, slots=True)
class Scores:
    """A wrong answer is one to an unanswerable question, or one without the expected source or text."""

    answerable: int
    unanswerable: int
    found: int
    right_answers: int
    wrong_answers: int
    wrong_refusals: int
    right_refusals: int
    sentences: int
    unsupported_sentences: int

    @classmethod
    def of(cls, results: Sequence[QuestionResult], threshold: float = 0) -> Self:
        """Count as if the gate had also stopped every answer that scored under `threshold`."""
        answers = [result for result in results if result.answered and result.score >= threshold]
        answerable = sum(bool(result.question.sources) for result in results)
        wrong_answers = sum(result.miss is not None for result in answers)
        wrong_refusals = answerable - sum(bool(result.question.sources) for result in answers)
        verdicts = [claim.verdict for result in answers for claim in result.claims]
        return cls(
            answerable=answerable,
            unanswerable=len(results) - answerable,
            found=sum(result.found for result in results),
            right_answers=len(answers) - wrong_answers,
            wrong_answers=wrong_answers,
            wrong_refusals=wrong_refusals,
            right_refusals=len(results) - len(answers) - wrong_refusals,
            sentences=len(verdicts),
            unsupported_sentences=verdicts.count("unsupported"),
        )

    @property
    def answers(self) -> int:
        return self.right_answers + self.wrong_answers

    @property
    def recall(self) -> float | None:
        return self.found / self.answerable if self.answerable else None

    @property
    def unsupported_rate(self) -> float | None:
        """None where no LLM wrote the answers, or they were not checked."""
        return self.unsupported_sentences / self.sentences if self.sentences else None

    @property
    def error_rate(self) -> float | None:
        return self.wrong_answers / self.answers if self.answers else None
