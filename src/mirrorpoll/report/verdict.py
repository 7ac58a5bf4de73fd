"""The verdict on a simulator, as the answer to "can it stand in for these people?"."""

from typing import NamedTuple

from mirrorpoll.analysis.uses.rules import Grade
from mirrorpoll.report.text import one_line
from mirrorpoll.report.views import Simulator

USES = {
    "totals": "Shares in the whole sample",
    "groups": "Gaps and effects",
    "relations": "How answers correlate",
    "individuals": "One person's answers",
}
_WORDS = {"yes": "Yes", "partly": "Partly", "no": "No", "unknown": "Unknown"}
_TOTALS = {
    "partly": "Some of its totals differ from people's.",
    "no": "Its totals are too far from people's.",
    "unknown": "Its totals are shown neither to match people's nor to differ.",
}


class Answer(NamedTuple):
    grade: Grade
    short: str
    reason: str

    def __str__(self) -> str:
        return f"{self.short}. {self.reason}"


def answer(simulator: Simulator, use: str = "overall") -> Answer:
    grade, reason = simulator.verdict.uses[use]
    return Answer(grade, _WORDS[grade], one_line(reason))


def headline(simulator: Simulator) -> Answer:
    """The overall answer, less the sentence that it borrows from a use shown just below it."""
    overall = answer(simulator)
    reason = overall.reason
    for use in USES:
        reason = reason.removesuffix(answer(simulator, use).reason).rstrip()
    return overall._replace(reason=reason or _TOTALS[overall.grade])
