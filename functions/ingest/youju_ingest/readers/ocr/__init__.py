"""Text from scanned pages and pictures. This module holds what callers set around a reading, and loads no engine."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from youju.runtime import Runtime

PIXELS = 2_600_000
"""About A4 at 165 dpi. Time and memory grow with it."""


@dataclass(frozen=True, slots=True)
class Progress:
    """Pages of one file. There is no estimate until the first is done."""

    file_id: str
    done: int
    total: int
    seconds_left: float | None


@dataclass(frozen=True, slots=True)
class Deployment:
    """Lambda limits the time, and its zip has no room for the engine, so the runtime's LLM reads the pictures."""

    runtime: Callable[[], "Runtime"]
    seconds_left: Callable[[], float]
    is_request: bool


listener: ContextVar[Callable[[Progress], None] | None] = ContextVar("ocr_listener", default=None)
deployment: ContextVar[Deployment | None] = ContextVar("ocr_deployment", default=None)


@contextmanager
def reporting(callback: Callable[[Progress], None]) -> Iterator[None]:
    """Have `callback` told before a file's first scanned page, and after each."""
    token = listener.set(callback)
    try:
        yield
    finally:
        listener.reset(token)


@contextmanager
def deployed(runtime: Callable[[], "Runtime"], seconds_left: Callable[[], float], is_request: bool) -> Iterator[None]:
    """A request refuses a scan that it has no time for. The worker reads what it can, and names the rest."""
    token = deployment.set(Deployment(runtime, seconds_left, is_request))
    try:
        yield
    finally:
        deployment.reset(token)
