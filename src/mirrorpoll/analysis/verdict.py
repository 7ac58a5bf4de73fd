"""Can each simulator stand in for these people, and which comes closest?

Only `equivalent` questions support a yes. A `different` one shows that a gap is real, not that it
is large, so a flat no also needs the mean distance to lie beyond the margin.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

import numpy as np
import pandas as pd

from mirrorpoll.analysis.comparison import Comparison
from mirrorpoll.analysis.distributions.scores import HIGH_NONRESPONSE, VERDICTS
from mirrorpoll.analysis.distributions.tables import summary

Grade = Literal["yes", "mixed", "no", "unknown"]

# A mean over a few easy questions must not outrank a mean over all of them.
_COVERAGE_TO_RANK = 0.8


class Finding(Enum):
    """What the grade rests on. Unless groups are named, it is about the whole sample."""

    ALL_MATCH = auto()
    ALL_MATCH_IN_EVERY_GROUP = auto()
    ALL_MATCH_GROUPS_UNDECIDED = auto()
    ALL_MATCH_GROUPS_DIFFER = auto()
    ALL_MATCH_OFTEN_SILENT = auto()
    SOME_MATCH = auto()
    SOME_MATCH_GROUPS_DIFFER = auto()
    SOME_MATCH_SOME_DIFFER = auto()
    SOME_MATCH_MOST_FAR = auto()
    NONE_MATCH_FAR = auto()
    NONE_MATCH_SOME_DIFFER = auto()
    UNDECIDED = auto()
    UNDECIDED_GROUPS_DIFFER = auto()
    NO_SAMPLE_SIZE = auto()
    ONLY_GROUPS_COMPARED = auto()
    ONLY_GROUPS_COMPARED_AND_DIFFER = auto()
    NOTHING_COMPARED = auto()


@dataclass(frozen=True)
class Verdict:
    grade: Grade
    finding: Finding
    ranked: bool  # whether it answered enough of the questions to be ranked with the others


def verdicts(comparison: Comparison) -> dict[str, Verdict]:
    """By simulator, closest first. Those that lack many of the questions come last."""
    table = comparison.once(summary)
    rows = {
        name: table[~table["baseline"] & (table["simulator"] == name)]
        for name in comparison.simulators
    }
    whole = {name: own.iloc[0] for name, own in rows.items()}
    most = max(row["questions"] for row in whole.values())
    ranked = {name: row["questions"] >= _COVERAGE_TO_RANK * most for name, row in whole.items()}
    order = sorted(rows, key=lambda n: (not ranked[n], np.nan_to_num(whole[n]["tvd"], nan=np.inf)))
    return {
        name: Verdict(*_judge(whole[name], rows[name].iloc[1:], comparison), bool(ranked[name]))
        for name in order
    }


def _judge(whole: pd.Series, groups: pd.DataFrame, comparison: Comparison) -> tuple[Grade, Finding]:
    total, close, different = len(comparison.layout.by_id), whole["equivalent"], whole["different"]
    groups_differ, far = groups["different"].any(), whole["tvd_low"] > comparison.settings.margin
    if not whole[list(VERDICTS)].any():
        return _without_tests(whole, groups)
    if close == total:
        return _when_all_match(whole, groups, comparison)
    if close and different:
        if far and different > total / 2:
            return "no", Finding.SOME_MATCH_MOST_FAR
        return "mixed", Finding.SOME_MATCH_SOME_DIFFER
    if close:
        return "mixed", Finding.SOME_MATCH_GROUPS_DIFFER if groups_differ else Finding.SOME_MATCH
    if different:
        return ("no", Finding.NONE_MATCH_FAR) if far else ("mixed", Finding.NONE_MATCH_SOME_DIFFER)
    if groups_differ:
        return "mixed", Finding.UNDECIDED_GROUPS_DIFFER
    return "unknown", Finding.UNDECIDED


def _when_all_match(
    whole: pd.Series, groups: pd.DataFrame, comparison: Comparison
) -> tuple[Grade, Finding]:
    if groups["different"].any():
        return "mixed", Finding.ALL_MATCH_GROUPS_DIFFER
    # The match may rest on the answers left after many refusals that people did not make.
    excess = whole["nonresponse_simulated"] - np.nan_to_num(whole["nonresponse_human"])
    if excess > HIGH_NONRESPONSE and not comparison.settings.includes_nonresponse:
        return "mixed", Finding.ALL_MATCH_OFTEN_SILENT
    if groups.empty:
        return "yes", Finding.ALL_MATCH
    if (groups["equivalent"] == whole["equivalent"]).all():
        return "yes", Finding.ALL_MATCH_IN_EVERY_GROUP
    return "yes", Finding.ALL_MATCH_GROUPS_UNDECIDED


def _without_tests(whole: pd.Series, groups: pd.DataFrame) -> tuple[Grade, Finding]:
    if whole["questions"]:
        return "unknown", Finding.NO_SAMPLE_SIZE
    if groups["different"].any():
        return "mixed", Finding.ONLY_GROUPS_COMPARED_AND_DIFFER
    if groups["questions"].any():
        return "unknown", Finding.ONLY_GROUPS_COMPARED
    return "unknown", Finding.NOTHING_COMPARED
