"""The scanned pages of one file, through the engine at hand and within the time there is."""

import contextvars
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib.util import find_spec

from PIL.Image import Image

from youju import isolation, logs
from youju.errors import ProviderUnavailableError
from youju.sources import ScannedLine
from youju_ingest.readers import ocr
from youju_ingest.readers.documents.tables import runs
from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.ocr import engine, vision
from youju_ingest.readers.pdf.layout import batches, lay_out
from youju_ingest.readers.pdf.layout.shapes import Block, Sheet

Picture = Callable[[], Image]
"""Makes a page's picture. It is sent to a worker process, and called there."""


@dataclass(frozen=True, slots=True)
class _Unread:
    reason: str


_Page = Sheet | str | _Unread

# One page keeps every core busy, and scans must leave a worker free for other files.
_ENGINE = threading.Lock()
_ENGINE_SECONDS = 600
_CALLS_AT_ONCE = 8
# What a dense page is expected to take on Lambda, and the share of the time that is kept for indexing.
_PAGE_SECONDS = 15
_INDEXING_SHARE = 1 / 3

ILLEGIBLE = "OCR gave no legible text"
_NOT_CHINESE = "Amazon Nova may invent Chinese text. Set YOUJU_LLM_MODEL to a model that reads it"
_OUT_OF_TIME = "OCR ran out of time. Split the file"
_TOO_SLOW = (
    "The file needs OCR, which cannot finish within one request. Send it through "
    "POST /api/knowledge/{name}/uploads, or put it in the bucket, so that the worker reads it."
)


@dataclass(slots=True)
class Scans:
    """Each page that was asked for is in one of these: laid out, already Markdown, or unread for a reason."""

    blocks: dict[int, list[Block]] = field(default_factory=dict)
    texts: dict[int, str] = field(default_factory=dict)
    unread: dict[int, str] = field(default_factory=dict)
    lines: list[ScannedLine] = field(default_factory=list)
    transient: bool = False
    """Whether pages were left for want of an engine."""

    def warning(self) -> str | None:
        reasons = dict.fromkeys(self.unread.values())
        pages = {reason: sorted(at for at, why in self.unread.items() if why == reason) for reason in reasons}
        return " ".join(f"{_named(numbers)} not read: {reason}." for reason, numbers in pages.items()) or None


class _NoEngineError(Exception):
    pass


def read(file_id: str, pictures: Mapping[int, Picture], *, are_pages: bool = True) -> Scans:
    scans, sheets = Scans(), []
    reason = _OUT_OF_TIME
    try:
        for number, page in _timed(file_id, pictures) if pictures else ():
            if isinstance(page, Sheet):
                sheets.append(page)
                scans.lines += page.scanned_lines
            elif isinstance(page, _Unread):
                scans.unread[number] = page.reason
            else:
                scans.texts[number] = page
    except _NoEngineError as error:
        reason, scans.transient = str(error), True
    for batch in batches(len(sheets)):
        scans.blocks |= isolation.call(lay_out, sheets[batch.start : batch.stop], are_pages)
    scans.unread |= dict.fromkeys(sorted(pictures.keys() - {*scans.blocks, *scans.texts, *scans.unread}), reason)
    return scans


def _timed(file_id: str, pictures: Mapping[int, Picture]) -> Iterator[tuple[int, _Page]]:
    reader, at_once = _reader()
    numbers, started, deployment = list(pictures), time.monotonic(), ocr.deployment.get()
    seconds_left = deployment.seconds_left if deployment else lambda: math.inf
    is_request, reserve = deployment and deployment.is_request, seconds_left() * _INDEXING_SHARE
    if is_request and math.ceil(len(numbers) / at_once) * _PAGE_SECONDS > seconds_left():
        raise UnreadableError(_TOO_SLOW)
    _report(ocr.Progress(file_id, 0, len(numbers), None))
    for start in range(0, len(numbers), at_once):
        if seconds_left() < reserve:
            return
        wave = numbers[start : start + at_once]
        try:
            yield from zip(wave, _read_together(reader, {number: pictures[number] for number in wave}), strict=True)
        except ProviderUnavailableError:
            if is_request and seconds_left() < reserve:
                raise UnreadableError(_TOO_SLOW) from None
            raise
        done = start + len(wave)
        _report(ocr.Progress(file_id, done, len(numbers), (time.monotonic() - started) * (len(numbers) / done - 1)))


def _read_together(reader: Callable[[Picture, int], _Page], pictures: Mapping[int, Picture]) -> list[_Page]:
    if len(pictures) == 1:  # On the caller's thread, where Ctrl-C stops it at once.
        return [reader(picture, number) for number, picture in pictures.items()]
    with ThreadPoolExecutor(len(pictures), "youju-ocr") as pool:
        jobs = [pool.submit(contextvars.copy_context().run, reader, one, number) for number, one in pictures.items()]
        return [job.result() for job in jobs]


def _reader() -> tuple[Callable[[Picture, int], _Page], int]:
    """How a page is read, and how many at once."""
    if find_spec("rapidocr"):
        return _by_engine, 1
    from youju.providers.hosted.service import RejectedError

    if not (deployment := ocr.deployment.get()):
        raise _NoEngineError("OCR needs the package rapidocr. Install it")
    runtime = deployment.runtime()
    if not (models := runtime.models()):
        raise _NoEngineError("on Lambda, OCR needs an LLM that takes pictures. Set YOUJU_LLM_MODEL to one")
    name = models[0]

    def by_vision(picture: Picture, number: int) -> _Page:
        jpeg = isolation.call(vision.as_jpeg, picture)
        try:
            text = vision.transcribe(runtime.llm(name), jpeg) if jpeg else ""
        except RejectedError:
            raise _NoEngineError(f"{name} refused the picture. Set YOUJU_LLM_MODEL to one that takes them") from None
        if text is None:
            return _Unread(ILLEGIBLE)
        return _Unread(_NOT_CHINESE) if vision.may_be_invented(text, name) else text

    return by_vision, _CALLS_AT_ONCE


def _by_engine(picture: Picture, number: int) -> _Page:
    with _ENGINE:
        return isolation.call(engine.recognise, picture, number, seconds=_ENGINE_SECONDS) or _Unread(ILLEGIBLE)


def _report(progress: ocr.Progress) -> None:
    left = None if progress.seconds_left is None else round(progress.seconds_left)
    logs.event("ocr", pages_done=progress.done, pages=progress.total, seconds_left=left)
    if listener := ocr.listener.get():
        listener(progress)


def _named(numbers: list[int]) -> str:
    """Such as `Pages 2, 5-9 were`."""
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs(numbers))
    return f"Pages {listed} were" if numbers[1:] else f"Page {listed} was"
