"""One time budget per request, shared by every wait in it, and the signal that its client has left.

It travels in a context variable because LlamaIndex's interfaces have no argument for it.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from youju.errors import CancelledError

_OUTSIDE_A_REQUEST_SECONDS = 120.0

_current: ContextVar["Deadline | None"] = ContextVar("deadline", default=None)


class Deadline:
    """A `renewing` deadline bounds each wait and not their sum, for work as long as its input, such as an ingest."""

    def __init__(self, seconds: float, *, renewing: bool = False) -> None:
        self._renewal = seconds if renewing else None
        self._ends = time.monotonic() + seconds
        self._cancelled = threading.Event()
        self._interrupts: list[Callable[[], None]] = []

    @staticmethod
    def current() -> "Deadline":
        """The request's deadline. Outside a request, each call gets a budget of its own."""
        deadline = _current.get() or Deadline(_OUTSIDE_A_REQUEST_SECONDS)
        if deadline._renewal is None:
            return deadline
        renewed = Deadline(deadline._renewal)
        renewed._cancelled, renewed._interrupts = deadline._cancelled, deadline._interrupts
        return renewed

    @staticmethod
    @contextmanager
    def branch() -> Iterator["Deadline"]:
        """The present limits, for work on another thread. It is cancelled with the request, or when the block ends."""
        parent = _current.get() or Deadline(_OUTSIDE_A_REQUEST_SECONDS, renewing=True)
        branch = Deadline(parent._renewal or parent.remaining(), renewing=parent._renewal is not None)
        try:
            with parent.on_cancel(branch.cancel):
                yield branch
        finally:
            branch.cancel()

    @contextmanager
    def active(self) -> Iterator["Deadline"]:
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)

    def remaining(self) -> float:
        return max(0.0, self._ends - time.monotonic())

    def wait(self, seconds: float) -> bool:
        """Pause before a retry. Return False at once if no time would be left for it."""
        if seconds >= self.remaining():
            return False
        self._cancelled.wait(seconds)
        self.raise_if_cancelled()
        return True

    def cancel(self) -> None:
        """Stop the request's work. Safe to call from any thread."""
        self._cancelled.set()
        for interrupt in tuple(self._interrupts):
            interrupt()

    def raise_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise CancelledError

    @contextmanager
    def on_cancel(self, interrupt: Callable[[], None]) -> Iterator[None]:
        """Have `cancel` call `interrupt`, to break a blocking read inside the block."""
        self._interrupts.append(interrupt)
        try:
            self.raise_if_cancelled()
            yield
        finally:
            self._interrupts.remove(interrupt)
