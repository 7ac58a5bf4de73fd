"""Which worker answers which request."""

import threading
from collections import Counter, defaultdict
from collections.abc import Sequence

from mirrorpoll.backends.protocol import Request


class Router:
    """Evens out the workers' loads, but keeps a conversation where its cache is."""

    def __init__(self) -> None:
        self._loads: Counter[str] = Counter()  # requests sent and not yet answered
        self._totals: Counter[str] = Counter()
        self._worker_of_thread: dict[str, str] = {}
        self._lock = threading.Lock()

    def assign(self, requests: Sequence[Request], workers: Sequence[str]) -> dict[str, list[int]]:
        """The indices of the requests for each worker. Call `release` when a part is done."""
        threads: dict[str | int, list[int]] = defaultdict(list)
        for index, request in enumerate(requests):
            threads[request.thread or index].append(index)
        parts: dict[str, list[int]] = defaultdict(list)
        with self._lock:
            unplaced = []
            for indices in threads.values():
                home = self._worker_of_thread.get(requests[indices[0]].thread)
                if home is not None and home in workers:
                    self._give(parts, home, indices, requests)
                else:
                    unplaced.append(indices)
            waiting = sum(self._loads[worker] for worker in workers) + sum(map(len, unplaced))
            worker = self._least_busy(workers)
            for indices in unplaced:
                # Adjacent requests share the longest prefixes, so fill one worker at a time.
                if self._loads[worker] >= waiting / len(workers):
                    worker = self._least_busy(workers)
                self._give(parts, worker, indices, requests)
        return dict(parts)

    def release(self, worker: str, requests: int) -> None:
        with self._lock:
            self._loads[worker] -= requests

    def _least_busy(self, workers: Sequence[str]) -> str:
        return min(workers, key=lambda worker: (self._loads[worker], self._totals[worker]))

    def _give(
        self,
        parts: dict[str, list[int]],
        worker: str,
        indices: list[int],
        requests: Sequence[Request],
    ) -> None:
        parts[worker] += indices
        self._loads[worker] += len(indices)
        self._totals[worker] += len(indices)
        last = requests[indices[-1]]
        if last.thread and last.continues:
            self._worker_of_thread[last.thread] = worker
        else:
            self._worker_of_thread.pop(last.thread, None)
