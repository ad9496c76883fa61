"""Everything that the commands print. Results go to standard output, and all else to standard error.

Text from users and their files is shown as text: never read as Rich markup, never passed on as terminal escapes.
"""

import io
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import progress
from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

INTERRUPTED = 130
"""The exit code by which a shell knows of Ctrl-C."""

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNLIMITED_WIDTH = 10_000


def tolerate_any_text() -> None:
    """A character that the terminal's encoding lacks is spelled out instead of ending the command."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def plain(value: object, style: str = "") -> Text:
    return Text(_CONTROLS.sub("\ufffd", re.sub("\r\n?|\f", "\n", str(value))), style)


def excerpt(text: str, length: int) -> str:
    """The start of a text, on one line."""
    line = " ".join(text.split())
    return line if len(line) <= length else f"{line[: length - 1]}…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def say(*parts: str | Text) -> None:
    _console().print(Text.assemble(*(plain(part) if isinstance(part, str) else part for part in parts)), soft_wrap=True)


def remark(message: str, style: str = "") -> None:
    _console(stderr=True).print(plain(message, style), soft_wrap=True)


def warn(message: str) -> None:
    remark(f"Warning: {message}", "yellow")


def error(message: str) -> None:
    remark(f"Error: {message}", "red")


def say_json(value: Any) -> None:
    """In UTF-8 whatever the locale, since a program reads it."""
    text = json.dumps(value, ensure_ascii=False, indent=2, default=lambda moment: moment.isoformat())
    sys.stdout.buffer.write(_CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode() + b"\n")
    sys.stdout.buffer.flush()


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(plain(heading), overflow="fold")
    for row in rows:
        table.add_row(*(plain("-" if cell is None else cell) for cell in row))
    console = _console()
    for line in console.render_lines(table, pad=False):
        row_text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        row_text.rstrip()
        say(row_text)


@contextmanager
def progress_bar(label: str) -> Iterator["ProgressBar"]:
    """Shown on a terminal only, and gone once the block ends."""
    console = _console(stderr=True)
    with progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        _TimeLeft(),
        console=console,
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=120,
        disable=not console.is_terminal,
    ) as display:
        yield ProgressBar(display, label)


class ProgressBar:
    def __init__(self, display: progress.Progress, label: str) -> None:
        self._display = display
        self._task = display.add_task(label, total=None)
        self.is_shown = not display.disable

    def show(self, done: float, total: float, label: str | None = None) -> None:
        self._display.update(self._task, completed=done, total=total or None, description=label)


class _TimeLeft(progress.TimeRemainingColumn):
    def render(self, task: progress.Task) -> Text:
        return Text() if task.time_remaining is None else super().render(task) + " left"


def draft() -> Live:
    """A place for text that is still being written. Like a progress bar, it leaves no trace."""
    return Live(console=_console(stderr=True), transient=True, redirect_stdout=False)


def _console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _UNLIMITED_WIDTH
    return console
