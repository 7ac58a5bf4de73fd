"""When the next call may start."""

import threading
import time


class Pacer:
    """Spaces the calls of all threads evenly, and holds them all when the server says to wait.

    Bursts are not allowed, since providers also enforce a per-minute limit over shorter spans.
    """

    def __init__(self, requests_per_minute: float | None) -> None:
        self._interval = 60 / requests_per_minute if requests_per_minute else 0.0
        self.sharers = 1  # processes that divide the limit among them
        self._next_start = 0.0
        self._held_until = 0.0
        self._turn = threading.Lock()
        self._holding = threading.Lock()
        self._stopped = threading.Event()

    @property
    def stopped(self) -> bool:
        return self._stopped.is_set()

    def wait_for_turn(self) -> None:
        # One thread sleeps and the rest queue behind it, so a hold ends without a burst.
        with self._turn:
            while not self.stopped:
                now = time.monotonic()
                delay = max(self._next_start, self._held_until) - now
                if delay <= 0:
                    self._next_start = now + self._interval * self.sharers
                    return
                self.sleep(delay)

    def hold(self, seconds: float) -> None:
        with self._holding:
            self._held_until = max(self._held_until, time.monotonic() + seconds)

    def sleep(self, seconds: float) -> None:
        self._stopped.wait(seconds)

    def stop(self) -> None:
        """End every wait, now and from now on."""
        self._stopped.set()
