"""`youju eval`."""

from pathlib import Path
from typing import Annotated

import typer

from youju.db.catalog import Catalog
from youju_cli import terminal
from youju_cli.commands.options import AsJson, MostPassages, Selection
from youju_cli.configuration import load_settings


def evaluate(
    file: Annotated[Path, typer.Argument(metavar="QUESTIONS", help="A CSV or JSONL file.")],
    knowledge: Selection = None,
    top_k: MostPassages = None,
    calibrate: Annotated[bool, typer.Option("--calibrate", help="Also choose the evidence gate's threshold.")] = False,
    error_rate: Annotated[
        float, typer.Option(min=0, max=1, help="With --calibrate: the share of answers that may be wrong.")
    ] = 0.1,
    save: Annotated[bool, typer.Option("--save", help="With --calibrate: use that threshold from now on.")] = False,
    as_json: AsJson = False,
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="Grade this deployed service, with the key in YOUJU_API_KEY."),
    ] = None,
) -> None:
    """Measure the answers to your own questions. Names the stage that lost each miss.

    Each row has a `question` and a `source`: the id, file name or title of the source that answers it, or the word
    unanswerable. An optional `answer` is text that a right answer contains.
    """
    from youju_cli.client.local import Local
    from youju_cli.client.youju import Youju
    from youju_cli.evaluation import report
    from youju_cli.evaluation.calibration import calibrate as fit_threshold
    from youju_cli.evaluation.calibration import require_enough, without_gate
    from youju_cli.evaluation.grading import USUAL_TOP_K, Grader
    from youju_cli.evaluation.questions import read_questions

    if save and not calibrate:
        raise typer.BadParameter("--save needs --calibrate.")
    if calibrate and url is not None:
        raise typer.BadParameter("--calibrate opens the gate, which --url cannot. Set YOUJU_DATABASE_URL instead.")
    questions = read_questions(file)
    if calibrate:
        require_enough(questions)
    with Youju(url, settings=(settings := load_settings())) as youju:
        grader = Grader(backend := youju.backend, questions, knowledge, top_k)
        results = grader.results(backend, questions, "Asking")
        if not as_json:
            report.show(results, top_k or USUAL_TOP_K)
        calibration = None
        if calibrate and isinstance(backend, Local):
            ungated = without_gate(backend.runtime, grader, results)
            calibration = fit_threshold(ungated, error_rate, max(result.threshold for result in results))
            if save:
                Catalog(backend.runtime.database).save_gate_threshold(calibration.threshold)
    if as_json:
        terminal.say_json(report.as_json(results, top_k or USUAL_TOP_K, calibration))
    elif calibration:
        report.show_calibration(calibration)
    if calibration:
        terminal.remark("The new threshold is saved." if save else "Add --save to use the new threshold.")
    if save and settings.gate_threshold is not None:
        terminal.warn("YOUJU_GATE_THRESHOLD is set, and overrides the saved threshold.")
