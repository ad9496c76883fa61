"""`youju insights`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from youju.access import LOCAL
from youju.errors import InvalidRequestError
from youju_chat.insights.report import MAX_DAYS
from youju_cli import terminal, workspace
from youju_cli.commands.options import AsJson, Selection

if TYPE_CHECKING:
    from youju.db.insights.report import Day, InsightsReport, Reports

_SHOWN = 10
_BAR_WIDTH = 40


def insights(
    knowledge: Selection = None,
    days: Annotated[int, typer.Option(min=1, max=MAX_DAYS, help="Today and the days before it.")] = 30,
    assistant: Annotated[str | None, typer.Option(metavar="NAME", help="Only the questions to this assistant.")] = None,
    export: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", dir_okay=False, help="Write the questions to a new .csv or .jsonl file for `youju eval`."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show what people asked, and what is missing."""
    from youju_chat.insights.report import reports

    if export and export.suffix.lower() not in (".csv", ".jsonl"):
        raise typer.BadParameter("--export takes a name that ends in .csv or .jsonl.")
    with workspace.open_runtime() as runtime:
        found = reports(runtime, LOCAL, days, knowledge, assistant=assistant)
        if export:
            _write(found, export)
        if as_json:
            terminal.say_json(asdict(found.report()))
        elif not export:
            _show(found.report())


def _write(found: "Reports", file: Path) -> None:
    from youju_chat.insights.export import export

    try:
        with file.open("x", encoding="utf-8", newline="") as stream:
            stream.writelines(export(found.questions(), "csv" if file.suffix.lower() == ".csv" else "jsonl"))
    except FileExistsError:
        raise InvalidRequestError(f"{file} exists, and may hold your corrections. Choose another name.") from None
    terminal.remark(f"Wrote {file}. Correct its `source` column, then run `youju eval` on it.")


def _show(report: "InsightsReport") -> None:
    period = f"the last {terminal.count(len(report.days), 'day')}"
    if not (report.questions or report.downvoted):
        terminal.say(f"No questions were asked in {period}.")
        return
    terminal.say(
        f"{terminal.count(report.questions, 'question')} in {period}: {report.answered:,} answered, "
        f"{report.questions - report.answered:,} declined. Rated {report.upvotes:,} up, {report.downvotes:,} down.\n"
    )
    _show_days([day for day in report.days if day.answered or day.clarify or day.refused])
    _heading("Gaps", report.total_gaps)
    for gap in report.gaps[:_SHOWN]:
        product = f"{terminal.excerpt(gap.product_id, 40)}: " if gap.product_id else ""
        terminal.say(f"{gap.count:>6,}  {product}{terminal.excerpt(gap.question, 100)}")
        for line in (*gap.examples[1:3], *(f"on {page.url}" for page in gap.pages[:2])):
            terminal.say(terminal.plain(f"{'':8}{terminal.excerpt(line, 100)}", "dim"))
    _heading("Downvoted", report.downvotes)
    for vote in report.downvoted[:_SHOWN]:
        terminal.say(f"  {terminal.excerpt(vote.question, 100)}")
        terminal.say(terminal.plain(f"    {terminal.excerpt(vote.answer, 100)}", "dim"))
        if vote.comment:
            terminal.say(f"    Comment: {terminal.excerpt(vote.comment, 200)}")
    _heading("Cited most", min(len(report.top_sources), _SHOWN))
    for use in report.top_sources[:_SHOWN]:
        terminal.say(f"{use.citations:>6,}  {use.knowledge}: {terminal.excerpt(use.source_id, 100)}")
    _heading("Never cited", report.total_uncited_sources)
    for use in report.uncited_sources[:_SHOWN]:
        terminal.say(f"  {use.knowledge}: {terminal.excerpt(use.source_id, 100)}")


def _show_days(days: list["Day"]) -> None:
    scale = min(1, _BAR_WIDTH / max((day.answered + day.clarify + day.refused for day in days), default=1))
    for day in days:
        declined = day.clarify + day.refused
        bars = (
            terminal.plain("█" * round(day.answered * scale), "green"),
            terminal.plain("░" * round(declined * scale), "yellow"),
        )
        terminal.say(f"{day.day}  ", *bars, f" {day.answered:,} answered, {declined:,} declined")


def _heading(title: str, total: int) -> None:
    if total:
        terminal.say(
            terminal.plain(f"\n{title}", "bold"), f" (the first {_SHOWN} of {total:,})" if total > _SHOWN else ""
        )
