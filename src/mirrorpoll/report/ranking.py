"""Simulators and baselines in one order, for the page, its figure and the headline table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirrorpoll.analysis.distributions.scores import VERDICTS
from mirrorpoll.analysis.result import GroupComparison
from mirrorpoll.report.views import BASELINE_LABELS, AnyResult, Row, Simulator, ranked
from mirrorpoll.survey.wording import known

_HEADLINE = {
    "tvd": "TVD",
    "tvd_low": "Low",
    "tvd_high": "High",
    "tvd_floor": "Floor",
    "top_rank_match": "Top match",
    "rank_correlation": "Rank corr.",
    "homogeneity": "Homogeneity",
}
_PAIR_COLUMNS = ["attribute", "group", "other", "tvd", "tvd_floor", "msd", "kl", "distance"]


@dataclass(frozen=True, eq=False)
class Entry:
    """A simulator, or a baseline at the sample size of the simulator that ranks first."""

    label: str
    scores: Row
    first: Simulator
    simulator: Simulator | None = None
    kind: str = ""

    def differs_from_first(self, metric: str = "tvd") -> bool:
        if self.simulator:
            comparison = self.first.against(self.simulator, metric)
        else:
            comparison = self.first.against_baseline(self.kind, metric)
        return comparison.get("outcome") in ("better", "worse")


def entries(simulators: Sequence[Simulator]) -> list[Entry]:
    """The ranked simulators, then the baselines."""
    first = simulators[0]
    return [
        *(Entry(one.label, one.overall, first, simulator=one) for one in simulators),
        *(
            Entry(label, first.baseline_row(kind), first, kind=kind)
            for kind, label in BASELINE_LABELS.items()
            if known(first.baseline(kind))
        ),
    ]


def on_one_axis(simulators: Sequence[Simulator]) -> list[Entry]:
    """The entries that have a distance, closest first."""
    scored = (entry for entry in entries(simulators) if known(entry.scores["tvd"]))
    return sorted(scored, key=lambda entry: entry.scores["tvd"])


def headline_table(result: AnyResult) -> pd.DataFrame:
    """The whole sample's main scores, simulators closest first; or each pair of human groups."""
    if isinstance(result, GroupComparison):
        return result["groups"][_PAIR_COLUMNS].reset_index(drop=True)
    listed = entries(ranked(result))
    table = pd.DataFrame({"Simulator": [entry.label for entry in listed]})
    for column, title in _HEADLINE.items():
        table[title] = [float(entry.scores[column]) for entry in listed]
    for verdict in VERDICTS:
        counts = [
            entry.scores[verdict] if entry.simulator and entry.simulator.tested else np.nan
            for entry in listed
        ]
        table[verdict.capitalize()] = pd.array(counts, dtype="Int64")
    return table
