"""One evaluation from start to end."""

import copy
from collections.abc import Sequence

from youju.access import LOCAL
from youju.errors import KnowledgeNotFoundError
from youju.runtime import Runtime
from youju_cli import terminal
from youju_cli.client.backend import Backend
from youju_cli.client.local import Local
from youju_cli.evaluation.calibration import Calibration, calibrate
from youju_cli.evaluation.grading import ExpectedSources, Grader
from youju_cli.evaluation.questions import LabelledQuestion
from youju_cli.evaluation.results import QuestionResult


class Evaluation:
    def __init__(
        self,
        service: Backend,
        questions: Sequence[LabelledQuestion],
        knowledge: Sequence[str] | None,
        top_k: int | None,
    ) -> None:
        self._service = service
        self._questions = questions
        self._knowledge = list(LOCAL.selection(knowledge)) if knowledge else None
        self._top_k = top_k
        existing = [base.name for base in service.knowledge()]
        if missing := [name for name in self._knowledge or () if name not in existing]:
            raise KnowledgeNotFoundError(*missing)
        self._expected = ExpectedSources(service, questions)

    def results(self) -> list[QuestionResult]:
        return self._ask(self._service, self._questions, "Asking")

    def calibration(self, runtime: Runtime, results: Sequence[QuestionResult], error_rate: float) -> Calibration:
        """Ask again, with the gate open, what it stopped: whether those answers would be right decides."""
        passed = [result for result in results if result.score >= result.threshold]
        stopped = [result.question for result in results if result.score < result.threshold]
        ungated = copy.copy(runtime)  # shares the loaded models
        ungated.settings = runtime.settings.model_copy(update={"gate_threshold": 0.0})
        reopened = self._ask(Local(ungated), stopped, "Calibrating")
        return calibrate([*passed, *reopened], error_rate, max(result.threshold for result in results))

    def _ask(self, service: Backend, questions: Sequence[LabelledQuestion], label: str) -> list[QuestionResult]:
        grader = Grader(service, self._expected, self._knowledge, self._top_k)
        results = []
        with terminal.progress_bar(label) as bar:
            for question in questions:
                results.append(grader.grade(question))
                bar.show(len(results), len(questions))
        return results
