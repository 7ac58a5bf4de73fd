"""The verdict on a simulator, as the one-line answer to "can it stand in for these people?"."""

from typing import NamedTuple

from mirrorpoll.analysis.verdict import Finding, Grade
from mirrorpoll.report.numbers import part_of
from mirrorpoll.report.views import Simulator

_MATCHES = "matches the sample as a whole on {matching}"
_BOTH = "differs from these people on {differing} and matches them on {close:,}"
_DIFFERS = "differs from these people on {differing}{and_the_rest}"
_GROUPS_DIFFER = f"{_MATCHES}, but differs from some groups"
_WORDS = {
    Finding.ALL_MATCH: ("Yes, on these questions", _MATCHES),
    Finding.ALL_MATCH_IN_EVERY_GROUP: (
        "Yes, on these questions",
        f"{_MATCHES}, and every group too",
    ),
    Finding.ALL_MATCH_GROUPS_UNDECIDED: (
        "Yes, for the whole sample",
        f"{_MATCHES}, but some groups are undecided",
    ),
    Finding.ALL_MATCH_GROUPS_DIFFER: ("Not for every group", _GROUPS_DIFFER),
    Finding.ALL_MATCH_OFTEN_SILENT: (
        "Only when it answers",
        f"{_MATCHES}, but often gives no answer",
    ),
    Finding.SOME_MATCH: ("On some questions", f"{_MATCHES}, and the rest are undecided"),
    Finding.SOME_MATCH_GROUPS_DIFFER: ("Only in part", _GROUPS_DIFFER),
    Finding.SOME_MATCH_SOME_DIFFER: ("Only in part", _BOTH),
    Finding.SOME_MATCH_MOST_FAR: ("Mostly no", _BOTH),
    Finding.NONE_MATCH_FAR: ("No", _DIFFERS),
    Finding.NONE_MATCH_SOME_DIFFER: ("Not on this evidence", _DIFFERS),
    Finding.UNDECIDED: (
        "Too few answers to tell",
        "is shown neither to match these people nor to differ on any one question",
    ),
    Finding.UNDECIDED_GROUPS_DIFFER: (
        "Not for every group",
        "differs from some groups, and the sample as a whole is undecided",
    ),
    Finding.NO_SAMPLE_SIZE: (
        "Not tested",
        "has distances but no verdicts, because a sample size is unknown",
    ),
    Finding.ONLY_GROUPS_COMPARED: (
        "See each group",
        "could be compared with some groups, but not with the sample as a whole",
    ),
    Finding.ONLY_GROUPS_COMPARED_AND_DIFFER: (
        "Not for every group",
        "differs from some groups, and the sample as a whole could not be compared",
    ),
    Finding.NOTHING_COMPARED: (
        "Nothing to compare",
        "answered none of the questions that people did",
    ),
}


class Answer(NamedTuple):
    tone: Grade
    short: str
    reason: str  # follows "It"

    def __str__(self) -> str:
        return f"{self.short}. It {self.reason}."


def answer(simulator: Simulator) -> Answer:
    row, total = simulator.overall, len(simulator.result.questionnaire)
    close, different = int(row["equivalent"]), int(row["different"])
    short, reason = _WORDS[simulator.verdict.finding]
    worded = reason.format(
        close=close,
        matching=part_of(close, total),
        differing=part_of(different, total),
        and_the_rest=" and is shown to match them on none" if different < total else "",
    )
    return Answer(simulator.verdict.grade, short, worded)
