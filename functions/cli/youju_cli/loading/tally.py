"""What an ingest did, added up."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from typing import Any, get_args

from youju.sources import Outcome, WriteStatus
from youju_cli import terminal

_MOST_SKIPS_LISTED = 10


def line(text: str) -> str:
    """A line break in a name must not start what looks like another line of the report."""
    return "\\n".join(text.splitlines())


@dataclass(slots=True)
class Tally:
    knowledge: str
    outcomes: list[Outcome] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    moved: dict[str, str] = field(default_factory=dict)

    def note_moves(self, moved: dict[str, str]) -> None:
        """A source that has a new path was not added."""
        self.moved |= moved
        arrived = set(moved.values())
        self.outcomes = [
            replace(outcome, status="updated") if outcome.status == "added" and outcome.id in arrived else outcome
            for outcome in self.outcomes
        ]

    @property
    def counts(self) -> dict[str, int]:
        seen = Counter(outcome.status for outcome in self.outcomes)
        return {status: seen[status] for status in get_args(WriteStatus)}

    @property
    def found_nothing(self) -> bool:
        return all(outcome.status == "skipped" for outcome in self.outcomes)

    def total(self, figure: str) -> int:
        return sum(getattr(outcome, figure) for outcome in self.outcomes)

    def as_json(self) -> dict[str, Any]:
        return {
            "knowledge": self.knowledge,
            **self.counts,
            **{figure: self.total(figure) for figure in ("embedded", "redactions", "unreadable_records")},
            "gone": self.gone,
            "moved": self.moved,
            "sources": [asdict(outcome) for outcome in self.outcomes],
        }

    def show(self) -> None:
        skipped = [outcome for outcome in self.outcomes if outcome.status == "skipped"]
        for outcome in skipped[:_MOST_SKIPS_LISTED]:
            terminal.say(terminal.plain("Skipped ", "yellow"), line(f"{outcome.id}: {outcome.error}"))
        if len(skipped) > _MOST_SKIPS_LISTED:
            terminal.say(f"Skipped {len(skipped) - _MOST_SKIPS_LISTED:,} more, which --json lists.")
        for outcome in self.outcomes:
            if outcome.status == "failed":
                terminal.say(terminal.plain("Failed ", "red"), line(f"{outcome.id}: {outcome.error}"))
            elif outcome.warning:
                terminal.say(terminal.plain("Warning ", "yellow"), line(f"{outcome.id}: {outcome.warning}"))
        counts = ", ".join(f"{number:,} {status}" for status, number in self.counts.items())
        terminal.say(terminal.plain(self.knowledge, "bold"), f": {counts}.")
        if self.moved:
            terminal.say(f"Followed {terminal.count(len(self.moved), 'source')} to a new path.")
        if redactions := self.total("redactions"):
            terminal.say(f"Redacted {terminal.count(redactions, 'credential')}.")
        if unreadable := self.total("unreadable_records"):
            terminal.say(f"Passed over {terminal.count(unreadable, 'unreadable record')}.")
