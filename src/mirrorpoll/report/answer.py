"""The one-line answer to "can this model stand in for these people?"

Only `equivalent` verdicts support a yes. A `different` verdict shows that a gap is real, not that
it is large, so a flat no also needs the mean distance to lie beyond the margin.
"""

from typing import Literal, NamedTuple

from mirrorpoll.report.numbers import known, part_of
from mirrorpoll.report.views import Simulator

Tone = Literal["yes", "mixed", "no", "unknown"]
_TOLERATED_SILENCE = 0.2


class Answer(NamedTuple):
    tone: Tone
    short: str
    reason: str  # follows "It"

    def __str__(self) -> str:
        return f"{self.short}. It {self.reason}."


def answer(simulator: Simulator) -> Answer:
    row, total = simulator.overall, len(simulator.result.questionnaire)
    close, different = int(row["equivalent"]), int(row["different"])
    if not simulator.tested:
        return _without_tests(simulator)
    if close == total:
        return _when_all_match(simulator, total)

    matches, differs = part_of(close, total), part_of(different, total)
    far = row["tvd_low"] > simulator.result.settings.margin
    if close and different:
        reason = f"differs from these people on {differs} and matches them on {close:,}"
        if far and different > total / 2:
            return Answer("no", "Mostly no", reason)
        return Answer("mixed", "Only in part", reason)
    if close:
        reason = f"matches the sample as a whole on {matches}"
        if _differs_in_subgroups(simulator):
            return Answer("mixed", "Only in part", f"{reason}, but differs from some groups")
        return Answer("mixed", "On some questions", f"{reason}, and the rest are undecided")
    if different:
        reason = f"differs from these people on {differs}"
        if different < total:
            reason += " and is shown to match them on none"
        if far:
            return Answer("no", "No", reason)
        return Answer("mixed", "Not on this evidence", reason)
    if _differs_in_subgroups(simulator):
        reason = "differs from some groups, and the sample as a whole is undecided"
        return Answer("mixed", "Not for every group", reason)
    reason = "is shown neither to match these people nor to differ on any one question"
    return Answer("unknown", "Too few answers to tell", reason)


def _when_all_match(simulator: Simulator, total: int) -> Answer:
    reason = f"matches the sample as a whole on {part_of(total, total)}"
    if _differs_in_subgroups(simulator):
        return Answer("mixed", "Not for every group", f"{reason}, but differs from some groups")
    if _often_silent(simulator):
        return Answer("mixed", "Only when it answers", f"{reason}, but often gives no answer")
    if not simulator.subgroups:
        return Answer("yes", "Yes, on these questions", reason)
    if all(row["equivalent"] == total for row in simulator.subgroups):
        return Answer("yes", "Yes, on these questions", f"{reason}, and every group too")
    return Answer("yes", "Yes, for the whole sample", f"{reason}, but some groups are undecided")


def _without_tests(simulator: Simulator) -> Answer:
    if simulator.overall["questions"]:
        reason = "has distances but no verdicts, because a sample size is unknown"
        return Answer("unknown", "Not tested", reason)
    if _differs_in_subgroups(simulator):
        reason = "differs from some groups, and the sample as a whole could not be compared"
        return Answer("mixed", "Not for every group", reason)
    if any(row["questions"] for row in simulator.subgroups):
        reason = "could be compared with some groups, but not with the sample as a whole"
        return Answer("unknown", "See each group", reason)
    return Answer("unknown", "Nothing to compare", "answered none of the questions that people did")


def _often_silent(simulator: Simulator) -> bool:
    """Whether the match rests on answers left after many refusals that people did not make."""
    row = simulator.overall
    people = row["nonresponse_human"] if known(row["nonresponse_human"]) else 0
    excess = row["nonresponse_simulated"] - people
    return bool(excess > _TOLERATED_SILENCE) and not simulator.result.settings.includes_nonresponse


def _differs_in_subgroups(simulator: Simulator) -> bool:
    return any(row["different"] for row in simulator.subgroups)
