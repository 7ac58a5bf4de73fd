"""Telling a request that fails from a server that is down."""

from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from mirrorpoll.backends import Request

Failure = TypeVar("Failure")

# A hosted backend stops the run after several failures in a row. The control must be sent before
# that, even with some calls still in flight.
_MOST_UNCONFIRMED = 4


class OutageWatch(Generic[Failure]):
    """A failure counts only if a later request succeeds; otherwise the server may just be down.

    Failures wait here until that is known. If the run's own requests do not show it, the
    scheduler sends a control: a request that is expected to succeed.
    """

    def __init__(self, control: Callable[[], Request]) -> None:
        self.failures = 0  # so far. The scheduler notes this number with each request it sends.
        self.awaits_control = False
        self._control = control
        self.unconfirmed: deque[Failure] = deque()

    def hold(self, failure: Failure) -> None:
        self.failures += 1
        self.unconfirmed.append(failure)

    def due_control(self, *, idle: bool) -> Request | None:
        """A control, if too many failures are waiting or no other request is left to send."""
        if self.awaits_control or len(self.unconfirmed) < (1 if idle else _MOST_UNCONFIRMED):
            return None
        self.awaits_control = True
        return self._control()

    def release(self, failures_before: int) -> list[Failure]:
        """Take out the failures that had happened by the time a request was sent."""
        later = self.failures - failures_before
        return [self.unconfirmed.popleft() for _ in range(len(self.unconfirmed) - later)]
