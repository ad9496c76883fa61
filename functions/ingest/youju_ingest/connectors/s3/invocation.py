"""The time that Lambda gives one invocation."""

from typing import Protocol

from youju.deadline import Deadline


class LambdaContext(Protocol):
    def get_remaining_time_in_millis(self) -> int: ...


class OutOfTimeError(Exception):
    """The work so far is saved, and another invocation should go on with it."""


class Invocation:
    """New work starts only in the first two thirds. The rest is for committing it and handing over."""

    def __init__(self, context: LambdaContext) -> None:
        self._context = context
        self._seconds = self._remaining()
        self.deadline = Deadline(self._seconds / 5, renewing=True)

    def is_ending(self) -> bool:
        return self._remaining() < self._seconds / 3

    def lease_seconds(self) -> float:
        """Long enough that Lambda has ended this invocation before another worker can take over."""
        return self._remaining() + 5

    def _remaining(self) -> float:
        return self._context.get_remaining_time_in_millis() / 1000
