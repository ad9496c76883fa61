"""An evaluation as text and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from youju_cli import terminal
from youju_cli.evaluation.calibration import Calibration
from youju_cli.evaluation.results import QuestionResult, Scores

_FEW_QUESTIONS = 50


def as_json(results: Sequence[QuestionResult], top_k: int, calibration: Calibration | None) -> dict[str, Any]:
    figures = Scores.of(results)
    return {
        "questions": len(results),
        "top_k": top_k,
        "recall": figures.recall,
        "error_rate": figures.error_rate,
        "unsupported_rate": figures.unsupported_rate,
        **asdict(figures),
        "misses": [
            {"question": result.question.text, "expected": result.question.sources, **asdict(result.miss)}
            for result in results
            if result.miss
        ],
        "unsupported": [
            {"question": result.question.text, **claim.model_dump(exclude={"verdict"})}
            for result in results
            for claim in result.claims
            if claim.verdict == "unsupported"
        ],
        "calibration": calibration and asdict(calibration),
    }


def show(results: Sequence[QuestionResult], top_k: int) -> None:
    for result in results:
        if result.miss:
            kind = "Wrong answer" if result.answered else "Wrong refusal"
            terminal.say(terminal.plain(f"{kind}: ", "red"), terminal.excerpt(result.question.text, 200))
            terminal.say("  ", terminal.plain(result.miss.stage, "bold"), f": {result.miss.detail}\n")
        for claim in result.claims:
            if claim.verdict == "unsupported":
                terminal.say(terminal.plain("Not found in the source: ", "yellow"), terminal.excerpt(claim.text, 200))
                terminal.say(f"  in the answer to: {terminal.excerpt(result.question.text, 200)}\n")
    figures = Scores.of(results)
    recall = (f"Recall in the top {top_k}", _share(figures.found, figures.answerable))
    heading = (terminal.count(len(results), "question"), "")
    rows = [recall, *_outcomes(figures).items()]
    if figures.sentences:
        rows.append(("Unsupported sentences", f"{_share(figures.unsupported_sentences, figures.sentences)} written"))
    terminal.say_table(heading, rows)


def show_calibration(calibration: Calibration) -> None:
    before, after = _outcomes(calibration.before), _outcomes(calibration.after)
    held_out = calibration.after.answerable + calibration.after.unanswerable
    terminal.say(
        f"\nThe threshold {calibration.threshold:.4f} keeps wrong answers within {calibration.error_rate:.0%} "
        f"on the {calibration.fitted_on} questions that it was fitted on."
    )
    terminal.say_table(
        (
            f"On the other {held_out}",
            f"In use: {calibration.former_threshold:.4f}",
            f"New: {calibration.threshold:.4f}",
        ),
        ((name, before[name], after[name]) for name in before),
    )
    if held_out < _FEW_QUESTIONS:
        terminal.say("With so few questions these figures are rough. A hundred or more make them steadier.")


def _outcomes(figures: Scores) -> dict[str, str]:
    return {
        "Right answers": f"{_share(figures.right_answers, figures.answerable)} answerable",
        "Wrong refusals": f"{_share(figures.wrong_refusals, figures.answerable)} answerable",
        "Right refusals": f"{_share(figures.right_refusals, figures.unanswerable)} unanswerable",
        "Wrong answers": f"{_share(figures.wrong_answers, figures.answers)} answered",
    }


def _share(part: int, whole: int) -> str:
    return f"{f'{part / whole:.0%}' if whole else '-':>4}  {part} of {whole}"
