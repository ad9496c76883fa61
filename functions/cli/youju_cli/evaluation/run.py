"""One evaluation from start to end."""

import copy
from collections.abc import Sequence

from youju.access import LOCAL
from youju.db.catalog import Catalog
from youju.runtime import Runtime
from youju_cli import terminal
from youju_cli.evaluation.calibration import Calibration, calibrate
from youju_cli.evaluation.examiner import Examiner, ExpectedSources
from youju_cli.evaluation.questions import Question
from youju_cli.evaluation.trials import Trial


class Evaluation:
    def __init__(
        self, runtime: Runtime, questions: Sequence[Question], knowledge: Sequence[str] | None, top_k: int
    ) -> None:
        self._runtime = runtime
        self._questions = questions
        self._knowledge = list(LOCAL.selection(knowledge)) if knowledge else None
        self._top_k = top_k
        catalog = Catalog(runtime.database)
        catalog.require(self._knowledge or ())
        self._expected = ExpectedSources(catalog, questions)

    def trials(self) -> list[Trial]:
        return self._ask(self._runtime, self._questions, "Asking")

    def calibration(self, trials: Sequence[Trial], error_rate: float) -> Calibration:
        """Ask again, with the gate open, what it stopped: whether those answers would be right decides."""
        passed = [trial for trial in trials if trial.score >= trial.threshold]
        stopped = [trial.question for trial in trials if trial.score < trial.threshold]
        ungated = copy.copy(self._runtime)  # shares the loaded models
        ungated.settings = self._runtime.settings.model_copy(update={"gate_threshold": 0.0})
        return calibrate([*passed, *self._ask(ungated, stopped, "Calibrating")], error_rate, trials[0].threshold)

    def _ask(self, runtime: Runtime, questions: Sequence[Question], label: str) -> list[Trial]:
        examiner = Examiner(runtime, self._expected, self._knowledge, self._top_k)
        trials = []
        with terminal.progress_bar(label) as bar:
            for question in questions:
                trials.append(examiner.try_out(question))
                bar.show(len(trials), len(questions))
        return trials
