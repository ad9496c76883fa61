"""The progress bar of an ingest or a sync, which also tells of a scan that holds it up."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from youju_cli import terminal
from youju_cli.loading.tally import line
from youju_ingest.readers import ocr

_WORTH_TELLING_SECONDS = 30


@contextmanager
def reading_bar(label: str) -> Iterator[Callable[[int, int, str], None]]:
    """Yields the function that shows how much is done, of how much, under which label."""
    scan: ocr.Progress | None = None
    latest = (0, 0, label)

    def show(done: int, total: int, label: str) -> None:
        nonlocal latest
        latest = (done, total, label)
        if shown := scan:
            bar.show(done, total, scan_label(shown))
        else:
            bar.show(*latest)

    def show_scan(progress: ocr.Progress) -> None:
        nonlocal scan
        # A log has no bar, so it gets one line with the first estimate.
        is_first_estimate = scan is not None and scan.seconds_left is None
        if is_first_estimate and (progress.seconds_left or 0) >= _WORTH_TELLING_SECONDS:
            terminal.remark(scan_label(progress))
        scan = progress if progress.done < progress.total else None
        show(*latest)

    with terminal.progress_bar(label) as bar, ocr.reporting(show_scan):
        yield show


def scan_label(progress: ocr.Progress) -> str:
    name, left = terminal.excerpt(line(progress.file_id.rpartition("/")[2]), 30), progress.seconds_left
    estimate = "" if left is None else f", about {left / 60:.0f} min left" if left > 90 else f", {left:.0f} s left"
    return f"OCR {name}: page {progress.done + 1} of {progress.total}{estimate}"
