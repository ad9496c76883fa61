"""The time that Lambda gives one invocation."""

from typing import Protocol

from youju.deadline import Deadline
from youju.errors import YoujuError


class LambdaContext(Protocol):
    def get_remaining_time_in_millis(self) -> int: ...


class OutOfTimeError(YoujuError):
    """The work so far is saved, and another invocation should go on with it."""

    def __init__(self) -> None:
        super().__init__("The invocation ran out of time.")


class Invocation:
    """New work starts only in the first two thirds. The rest is for committing it and handing over."""

    def __init__(self, context: LambdaContext) -> None:
        self._context = context
        self._seconds = self._remaining()
        self.deadline = Deadline(self._seconds / 5, renewing=True)

    def working_seconds(self) -> float:
        """Until it is ending."""
        return self._remaining() - self._seconds / 3

    def is_ending(self) -> bool:
        return self.working_seconds() < 0

    def is_late(self) -> bool:
        """Whether work that cannot be resumed would be much better off in a new invocation."""
        return self._remaining() < self._seconds * 0.8

    def lease_seconds(self) -> float:
        """Long enough that Lambda has ended this invocation before another worker can take over."""
        return self._remaining() + 5

    def _remaining(self) -> float:
        return self._context.get_remaining_time_in_millis() / 1000
