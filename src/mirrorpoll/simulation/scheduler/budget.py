"""What a run has spent, and whether it may go on."""

import sqlite3
import threading

from mirrorpoll.simulation.store import ReplyLog, stored_conditions


class Budget:
    """Counts the cost of all of a run's conditions, however often it was resumed."""

    def __init__(self, limit: float | None, database: sqlite3.Connection) -> None:
        # Stored replies count at the prices that their condition last had.
        costs = [
            ReplyLog(database, stored.id).usage(stored.prices).cost or 0.0
            for stored in stored_conditions(database)
            if stored.prices
        ]
        self.limit = limit
        self.spent = sum(costs) if costs else None  # None without prices
        self._lock = threading.Lock()

    @property
    def exhausted(self) -> bool:
        return self.limit is not None and (self.spent or 0) >= self.limit

    def charge(self, cost: float) -> None:
        with self._lock:
            self.spent = (self.spent or 0) + cost
