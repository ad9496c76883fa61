"""The progress bar of an ingest or a sync, with its rate, the time left, and any scan that holds it up."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from youju_cli import terminal
from youju_cli.loading.tally import line
from youju_ingest.readers import ocr

# A log has no bar, so it gets a line this often.
_WORTH_TELLING_SECONDS = 30


@contextmanager
def reading_bar(label: str) -> Iterator[Callable[[int, int, str, int], None]]:
    """Yields the function that shows how much is done, of how much, under which label, and how many items that is."""
    scan: ocr.Progress | None = None
    latest = (0, 0, label)
    started = told = time.monotonic()

    def show(done: int, total: int, label: str, items: int) -> None:
        nonlocal latest, told
        seconds = (now := time.monotonic()) - started
        latest = (done, total, f"{label}, {_rate(items, seconds)}" if items and seconds else label)
        if not bar.is_shown and now - told >= _WORTH_TELLING_SECONDS:
            told = now
            terminal.remark(latest[2] + _left(seconds * (total - done) / done if 0 < done < total else None))
        draw()

    def draw() -> None:
        bar.show(*latest[:2], scan_label(shown) if (shown := scan) else latest[2])

    def show_scan(progress: ocr.Progress) -> None:
        nonlocal scan
        is_first_estimate = scan is not None and scan.seconds_left is None
        if is_first_estimate and (progress.seconds_left or 0) >= _WORTH_TELLING_SECONDS:
            terminal.remark(scan_label(progress))
        scan = progress if progress.done < progress.total else None
        draw()

    with terminal.progress_bar(label) as bar, ocr.reporting(show_scan):
        yield show


def scan_label(progress: ocr.Progress) -> str:
    name = terminal.excerpt(line(progress.file_id.rpartition("/")[2]), 30)
    return f"OCR {name}: page {progress.done + 1} of {progress.total}{_left(progress.seconds_left)}"


def _rate(items: int, seconds: float) -> str:
    return f"{items / seconds:,.1f} a second" if items >= seconds else f"{60 * items / seconds:.1f} a minute"


def _left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f", about {seconds / 60:.0f} min left" if seconds > 90 else f", {seconds:.0f} s left"
