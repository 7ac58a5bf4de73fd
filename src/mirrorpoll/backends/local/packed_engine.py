"""The fast path: every shared prefix computed once, and many sequences in each forward pass."""

import gc
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from torch import Tensor

from mirrorpoll.backends.local.attention import Segment
from mirrorpoll.backends.local.devices import GB, is_out_of_memory, out_of_memory
from mirrorpoll.backends.local.packed_model import PackedModel
from mirrorpoll.backends.local.prefix_tree import PrefixTree
from mirrorpoll.backends.local.tasks import Task, advance, check_open
from mirrorpoll.survey import InputError

_CACHE_SHARE = 0.8  # of the memory budget; the rest is for one pass's activations
_NODE_BYTES = 500  # what the prefix tree spends on each slot
_MOST_RUNNING = 256


@dataclass(eq=False)
class _Sequence:
    task: Task
    path: list[int] = field(default_factory=list)
    pending: Sequence[int] = ()  # the last tokens of the path, which are yet to be computed

    def segment(self, count: int) -> Segment:
        return Segment(
            self.pending[:count], self.path[: len(self.path) - len(self.pending) + count]
        )


class PackedEngine:
    """Admits sequences as others finish, and computes their new tokens in order of admission.

    A sequence can therefore share slots that are not yet computed: the sequence that added them is
    ahead of it in the queue.
    """

    def __init__(
        self, model: PackedModel, budget: int, context: int | None, closed: threading.Event
    ) -> None:
        self._model = model
        self._context = context
        self._closed = closed
        self._pass_bytes = int(budget * (1 - _CACHE_SHARE))
        self._pass_tokens = model.best_pass_tokens
        self._slot_bytes = model.slot_bytes + _NODE_BYTES
        self._tree = PrefixTree(model.allocate(int(budget * _CACHE_SHARE) // self._slot_bytes))
        self._unfinished = False
        self.tokens_computed = 0

    @property
    def capacity(self) -> int:
        return self._tree.capacity

    def run(self, tasks: Sequence[Task]) -> Iterator[Task]:
        if not tasks:
            return
        self._check_fit(tasks)
        if self._unfinished:  # an interrupted run leaves slots that were never computed
            self._tree = PrefixTree(self.capacity)
        self._unfinished = True
        # In this order each sequence shares most with the one before it, which is still in memory.
        waiting = deque(_Sequence(task) for task in sorted(tasks, key=lambda task: task.tokens))
        for sequence in waiting:  # hold cached prefixes now, so that none is evicted before use
            self._tree.follow(sequence.path, sequence.task.tokens)
        running: deque[_Sequence] = deque()
        while waiting or running:
            check_open(self._closed)
            self._admit(waiting, running)
            finished = self._step(running)
            self._unfinished = bool(waiting or running)
            yield from finished

    def _check_fit(self, tasks: Sequence[Task]) -> None:
        length = max(task.length for task in tasks)
        if length <= self.capacity:
            return
        cure = f"Raise `memory_gb` to {self._budget_for(length)} or more."
        if any(task.keep for task in tasks):
            cure += " It will need more as it grows"
            if self._context:
                cure += f", and {self._budget_for(self._context)} is enough for any length"
            cure += "."
        raise InputError(
            f"A conversation of {length} tokens does not fit in the model's cache, which holds "
            f"{self.capacity}. {cure}"
        )

    def _budget_for(self, length: int) -> str:
        spare = 1.1  # covers rounding to two digits
        return f"{spare * length * self._slot_bytes / _CACHE_SHARE / GB:.2g}"

    def _admit(self, waiting: deque[_Sequence], running: deque[_Sequence]) -> None:
        queued = sum(len(sequence.pending) for sequence in running)
        while waiting:
            sequence = waiting[0]
            tokens, path = sequence.task.tokens, sequence.path
            self._tree.follow(path, tokens)
            if queued >= self._pass_tokens or len(running) >= _MOST_RUNNING:
                return
            if sequence.task.length - len(path) > self._tree.room:
                if running:
                    return
                # Waiting sequences hold all the room, so the last of them gives up its prefix.
                self._tree.release(next(other.path for other in reversed(waiting) if other.path))
                continue
            self._tree.reserve(sequence.task.length - len(path))
            # Logits are not cached, so the last token is computed even if the tree has it.
            sequence.pending = tokens[min(len(path), len(tokens) - 1) :]
            for token in tokens[len(path) :]:
                self._tree.append(path, token)
            queued += len(sequence.pending)
            running.append(waiting.popleft())

    def _step(self, running: deque[_Sequence]) -> list[Task]:
        """One forward pass over the head of the queue. Returns the tasks that it finished."""
        segments, logits = self._compute(running)
        self.tokens_computed += sum(len(segment.tokens) for segment in segments)
        ready = [running.popleft() for _ in range(len(logits))]
        if len(ready) < len(segments):
            running[0].pending = running[0].pending[len(segments[-1].tokens) :]
        finished = []
        for sequence, token in zip(ready, advance([s.task for s in ready], logits), strict=True):
            if token is None:
                self._tree.reserve(len(sequence.path) - sequence.task.length)
                self._tree.release(sequence.path, keep=sequence.task.keep)
                finished.append(sequence.task)
            else:
                self._tree.append(sequence.path, token)
                sequence.pending = (token,)
                running.append(sequence)
        return finished

    def _compute(self, running: deque[_Sequence]) -> tuple[list[Segment], Tensor]:
        while True:
            segments = self._next_segments(running)
            cut = len(segments[-1].tokens) < len(running[len(segments) - 1].pending)
            try:
                return segments, self._model.logits(segments, len(segments) - cut)
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                tried = sum(len(segment.tokens) for segment in segments)
                if tried == 1:
                    raise out_of_memory(self._model.device) from error
                self._pass_tokens = tried // 2
            gc.collect()  # a lane's error keeps the failed pass's tensors in a reference cycle

    def _next_segments(self, running: deque[_Sequence]) -> list[Segment]:
        """As many of the queue's tokens as one pass may hold. Only the last segment may be cut."""
        segments: list[Segment] = []
        tokens, memory = self._pass_tokens, self._pass_bytes
        for sequence in running:
            memory -= self._model.logits_bytes
            each = self._model.token_bytes(len(sequence.path))
            count = max(min(len(sequence.pending), tokens, memory // each), 0 if segments else 1)
            if count:
                segments.append(sequence.segment(count))
            if count < len(sequence.pending):
                break
            tokens -= count
            memory -= count * each
        return segments
