"""One time budget per request or sync, shared by every wait in it, and the one signal to stop it.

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

    def __init__(self, seconds: float = _OUTSIDE_A_REQUEST_SECONDS, *, renewing: bool = False) -> None:
        self._renewal = seconds if renewing else None
        self._ends = time.monotonic() + seconds
        self._cancelled = threading.Event()
        self._interrupts: list[Callable[[], None]] = []

    @staticmethod
    def current() -> "Deadline":
        """The request's deadline. Outside a request, each call gets a budget of its own."""
        deadline = _current.get() or Deadline()
        return deadline if deadline._renewal is None else deadline.with_limit(deadline._renewal)

    @staticmethod
    @contextmanager
    def branch() -> Iterator["Deadline"]:
        """The present limits, for work that may stop alone. It is cancelled with its parent, or as the block ends."""
        parent = _current.get() or Deadline(renewing=True)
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

    def with_limit(self, seconds: float) -> "Deadline":
        """Another time limit, from now, and the same signal to stop."""
        other = Deadline(seconds)
        other._cancelled, other._interrupts = self._cancelled, self._interrupts
        return other

    @property
    def is_cancelled(self) -> bool:
        return self._cancelled.is_set()

    def remaining(self) -> float:
        return max(0.0, self._ends - time.monotonic())

    def wait(self, seconds: float) -> bool:
        """Pause before a retry. Return False at once if no time would be left for it."""
        if seconds >= self.remaining():
            return False
        self.sleep(seconds)
        return True

    def sleep(self, seconds: float) -> None:
        """Pause whatever time is left, unless it is cancelled."""
        self._cancelled.wait(seconds)
        self.raise_if_cancelled()

    def cancel(self) -> None:
        """Stop the work. Safe to call from any thread."""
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
