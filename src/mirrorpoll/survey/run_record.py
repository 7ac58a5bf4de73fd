"""What a run knows about its answers beyond the answers themselves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Status(StrEnum):
    """How asking one respondent one question ended."""

    ANSWERED = "answered"
    REFUSED = "refused"
    UNREADABLE = "unreadable"
    TRUNCATED = "truncated"
    FAILED = "failed"
    SKIPPED = "skipped"


STATUSES = tuple(Status)


class ReplyExample(NamedTuple):
    """A reply that gave no answer, kept to show in the report."""

    question: str
    status: Status
    text: str


@dataclass(frozen=True)
class Usage:
    """What a run consumed. `completion_tokens` includes `reasoning_tokens`."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    reasoning_tokens: int = 0
    cost: float | None = None  # None without prices


@dataclass(frozen=True, eq=False)
class RunRecord:
    """One condition of a run. The arrays have the shape (respondents, questions)."""

    # JSON values under the study file's keys (`model`, `prompt`, `decoding`, `memory`,
    # `option_order`, `language`, `temperature`, `top_p`, `personas`, `seed`, ...), and
    # `revision` and `version`.
    settings: Mapping[str, Any]
    statuses: NDArray[np.int8]  # index into STATUSES
    first_shown: NDArray[np.int16]  # index of the option that was listed first; -1 if not asked
    label_probability: NDArray[np.float32]  # the labels' total probability; NaN if unknown
    usage: Usage = field(default_factory=Usage)
    examples: tuple[ReplyExample, ...] = ()
    trimmed_conversations: int = 0

    def status_counts(self) -> dict[Status, int]:
        counts = np.bincount(self.statuses.ravel(), minlength=len(STATUSES))
        return {status: int(count) for status, count in zip(STATUSES, counts, strict=True)}
