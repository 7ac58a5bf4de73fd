"""Notes and warnings for a whole result, and reasons for its undefined values."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mirrorpoll.survey import Group, Responses, listing


@dataclass
class Remarks:
    """What was assumed or left out, and what may mislead. Each sentence is kept once."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def warn(self, sentence: str) -> None:
        if sentence not in self.warnings:
            self.warnings.append(sentence)

    def adopt(self, responses: Responses) -> None:
        for sentence in (*responses.questionnaire.notes, *responses.notes):
            self.note(sentence)
        for sentence in (*responses.questionnaire.warnings, *responses.warnings):
            self.warn(sentence)


def reasons(*cases: tuple[ArrayLike, str]) -> NDArray[np.object_]:
    """For each element, the reasons that hold, joined. The masks broadcast together."""
    codes = np.asarray(
        sum(np.asarray(mask, np.int64) << bit for bit, (mask, _) in enumerate(cases))
    )
    distinct, which = np.unique(codes, return_inverse=True)
    texts = [
        "; ".join(text for bit, (_, text) in enumerate(cases) if code >> bit & 1)
        for code in distinct
    ]
    return np.array(texts, dtype=object)[which].reshape(codes.shape)


def group_listing(groups: Iterable[Group]) -> str:
    return listing(f"{group.attribute}={group.name}" for group in groups)
