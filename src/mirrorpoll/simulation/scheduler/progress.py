"""Telling the caller how far a run has come."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from mirrorpoll.simulation.scheduler.budget import Budget

_SECONDS_BETWEEN_UPDATES = 0.05


class ProgressUpdate(NamedTuple):
    """`done` of `total` questions are settled. `cost` is the whole run's; None without prices."""

    condition: str
    done: int
    total: int
    cost: float | None


Progress = Callable[[ProgressUpdate], None]


@dataclass
class ProgressMeter:
    """Tasks add to `done`, and the scheduler reports it."""

    callback: Progress | None
    name: str
    budget: Budget
    done: int
    total: int
    _next_update: float = 0.0

    def report(self, *, at_once: bool = False) -> None:
        if self.callback and (at_once or time.monotonic() >= self._next_update):
            self.callback(ProgressUpdate(self.name, self.done, self.total, self.budget.spent))
            self._next_update = time.monotonic() + _SECONDS_BETWEEN_UPDATES
