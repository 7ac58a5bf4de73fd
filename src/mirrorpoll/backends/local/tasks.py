"""What an engine is given: token sequences, each to be scored or continued."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from torch import Tensor

from mirrorpoll.backends.local.sampling import draw, shaped
from mirrorpoll.survey import InputError, RunError


@dataclass(eq=False, kw_only=True)
class Task:
    tokens: tuple[int, ...]
    temperature: float = 1.0
    top_p: float = 1.0
    keep: bool = False  # a later task will begin with these tokens
    max_tokens: int = 0

    @property
    def length(self) -> int:
        """The most tokens that the model will read."""
        return len(self.tokens) + max(self.max_tokens - 1, 0)


@dataclass(eq=False, kw_only=True)
class ScoringTask(Task):
    """Find the probability that each candidate is the next token."""

    candidates: tuple[int, ...]
    raw: list[float] = field(default_factory=list)
    shaped: list[float] = field(default_factory=list)  # after temperature and top-p


@dataclass(eq=False, kw_only=True)
class WritingTask(Task):
    """Draw tokens until they end the turn or reach `max_tokens`."""

    rng: np.random.Generator
    ends_turn: Callable[[Sequence[int]], bool]
    written: list[int] = field(default_factory=list)


def check_open(closed: threading.Event) -> None:
    if closed.is_set():
        raise RunError("The model was closed.")


def advance(tasks: Sequence[Task], logits: Tensor) -> list[int | None]:
    """Give each task its row of logits. Returns its next token, or None if it is finished."""
    if not logits.amax(-1).isfinite().all():
        raise InputError(
            "The model's logits are not finite numbers, so its weights are damaged or its number "
            "format overflows. Set `dtype: float32`, or download the model again."
        )
    alike = defaultdict(list)
    for row, task in enumerate(tasks):
        alike[type(task), task.temperature, task.top_p].append(row)
    following: dict[Task, int] = {}
    for (_, temperature, top_p), rows in alike.items():
        own = logits if len(rows) == len(tasks) else logits[rows]
        probabilities = shaped(own, temperature, top_p)
        group = [tasks[row] for row in rows]
        if scorings := [task for task in group if isinstance(task, ScoringTask)]:
            raw = probabilities if temperature == top_p == 1 else own.softmax(-1)
            _score(scorings, raw, probabilities)
        if writings := [task for task in group if isinstance(task, WritingTask)]:
            following |= _write(writings, probabilities)
    return [following.get(task) for task in tasks]


def _score(tasks: Sequence[ScoringTask], raw: Tensor, probabilities: Tensor) -> None:
    rows = [row for row, task in enumerate(tasks) for _ in task.candidates]
    columns = [token for task in tasks for token in task.candidates]
    raw_values = iter(raw[rows, columns].tolist())
    shaped_values = iter(probabilities[rows, columns].tolist())
    for task in tasks:
        task.raw = [next(raw_values) for _ in task.candidates]
        task.shaped = [next(shaped_values) for _ in task.candidates]


def _write(tasks: Sequence[WritingTask], probabilities: Tensor) -> dict[Task, int]:
    following: dict[Task, int] = {}
    for task, token in zip(tasks, draw(probabilities, [task.rng for task in tasks]), strict=True):
        task.written.append(token)
        if len(task.written) < task.max_tokens and not task.ends_turn(task.written):
            following[task] = token
    return following
