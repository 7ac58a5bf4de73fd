"""The verdict on a simulator, as the answer to "can it stand in for these people?"."""

from typing import NamedTuple

from mirrorpoll.analysis.uses.rules import Grade
from mirrorpoll.report.text import one_line
from mirrorpoll.report.views import Simulator

_WORDS = {"yes": "Yes", "partly": "Partly", "no": "No", "unknown": "Unknown"}


class Answer(NamedTuple):
    grade: Grade
    short: str
    reason: str

    def __str__(self) -> str:
        return f"{self.short}. {self.reason}"


def answer(simulator: Simulator, use: str = "overall") -> Answer:
    grade, reason = simulator.verdict.uses[use]
    return Answer(grade, _WORDS[grade], one_line(reason))
