"""One forward pass as several side by side, each on a thread of its own with a share of the tokens.

When PyTorch spreads each operation over its threads, they wait for one another thousands of times
a pass, and for Python in between. Lanes meet only once a layer, to see each other's keys.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Barrier, BrokenBarrierError
from typing import TypeVar

import torch

from mirrorpoll.backends.local.attention import Segment

T = TypeVar("T")

# Lanes take turns at the interpreter, so a machine with more threads keeps PyTorch's way.
_MOST_LANES = 4
# Each lane reads all the weights, which few tokens do not repay.
_LEAST_TOKENS = 128


class Lanes:
    def __init__(self, device: torch.device) -> None:
        threads = torch.get_num_threads()
        # Only OpenMP lets each thread have its own number of threads.
        openmp = torch.backends.openmp.is_available()  # type: ignore[no-untyped-call]
        suits = device.type == "cpu" and openmp
        self.count = threads if suits and threads <= _MOST_LANES else 1
        self._workers: list[ThreadPoolExecutor] = []
        if self.count > 1:
            self._workers = [_single_threaded_worker() for _ in range(self.count)]
            torch.set_num_threads(threads)  # the workers also set the default for later threads

    def split(self, segments: Sequence[Segment]) -> list[list[Segment]]:
        """The same tokens in the same order, in equal shares, or in one if they are few."""
        total = sum(len(segment.tokens) for segment in segments)
        if total < self.count * _LEAST_TOKENS:
            return [list(segments)]
        shares: list[list[Segment]] = []
        room = 0
        for tokens, slots in segments:
            while tokens:
                if not room:
                    shares.append([])
                    room = -(-total // self.count)
                taken, tokens = tokens[:room], tokens[room:]
                shares[-1].append(Segment(taken, slots[: len(slots) - len(tokens)]))
                room -= len(taken)
        return shares

    def run(self, work: Callable[[int, Barrier], T], count: int) -> list[T]:
        """Call `work` with each lane's number, and a barrier at which the lanes can meet."""
        meeting = Barrier(count)
        if count == 1:
            return [work(0, meeting)]
        futures = []
        try:
            for lane in range(count):
                futures.append(self._workers[lane].submit(work, lane, meeting))
            wait(futures, return_when="FIRST_EXCEPTION")
        finally:
            # After an error or Ctrl-C, no lane may wait for ever or go on writing to the cache.
            meeting.abort()
            wait(futures)
        # A lane that failed comes before those that it stopped.
        futures.sort(key=lambda future: isinstance(future.exception(), BrokenBarrierError))
        return [future.result() for future in futures]


def _single_threaded_worker() -> ThreadPoolExecutor:
    worker = ThreadPoolExecutor(1, thread_name_prefix="mirrorpoll-lane")
    worker.submit(torch.get_num_threads).result()  # a thread's first call applies the default
    worker.submit(torch.set_num_threads, 1).result()
    return worker
