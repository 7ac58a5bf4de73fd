"""Telling a request that fails from a model that fails every request."""

from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from mirrorpoll.backends import Request

Failure = TypeVar("Failure")

# With the calls in flight, fewer than the failures in a row at which a hosted model stops the run
_MOST_IN_DOUBT = 4


class OutageWatch(Generic[Failure]):
    """Holds each failure in doubt until a request sent after it is answered.

    Where the run's own requests do not settle that, a control does: a request that should pass.
    """

    def __init__(self, control: Callable[[], Request]) -> None:
        self.failures = 0  # so far. A request's `mark` is this number at the time it is sent.
        self.awaits_control = False
        self._control = control
        self._held: deque[Failure] = deque()

    @property
    def in_doubt(self) -> int:
        return len(self._held)

    def hold(self, failure: Failure) -> None:
        self.failures += 1
        self._held.append(failure)

    def due_control(self, *, idle: bool) -> Request | None:
        if self.awaits_control or self.in_doubt < (1 if idle else _MOST_IN_DOUBT):
            return None
        self.awaits_control = True
        return self._control()

    def release(self, mark: int) -> list[Failure]:
        """The held failures that came before the request with this mark was sent."""
        later = self.failures - mark
        return [self._held.popleft() for _ in range(self.in_doubt - later)]
