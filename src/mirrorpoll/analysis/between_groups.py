"""Groups of people against each other: the scale on which to read a model's distances."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirrorpoll.analysis import structure
from mirrorpoll.analysis.columns import finite, mean_of_defined, reasons
from mirrorpoll.analysis.comparison import (
    Cells,
    Comparison,
    GroupedSample,
    line_up,
)
from mirrorpoll.analysis.description import describe
from mirrorpoll.analysis.distributions.metrics import score
from mirrorpoll.analysis.result import GroupComparison
from mirrorpoll.analysis.settings import Settings
from mirrorpoll.stats.arrays import Floats, Indices
from mirrorpoll.survey import InputError, Responses

_FEWEST_PAIRS_DRAWN = 500
_COLUMNS = (
    *("attribute", "group", "other", "n", "n_other", "questions", "tvd", "tvd_floor", "msd", "kl"),
    *("pairs", "norm", "norm_other", "distance", "distance_floor", "note"),
)


@dataclass(frozen=True, eq=False)
class _Structure:
    """One group's correlations, without the rows and draws behind them."""

    people: structure.ScoredGroup  # a fresh copy, so that its cached arrays are not kept
    correlations: Floats
    kept: NDArray[np.bool_]
    drawn: Indices  # the pairs whose noise was measured
    variance: Floats | None  # of their correlations; None when the group is too small

    def mean_variance(self, kept: NDArray[np.bool_]) -> float:
        assert self.variance is not None
        measured = self.variance[kept[self.drawn]]
        if len(measured) >= min(kept.sum(), _FEWEST_PAIRS_DRAWN):
            return float(measured.mean())
        # Few of the drawn pairs are ones that the other group answered, so draw again among those.
        return float(np.mean(replace(self.people).noise(self.people.pairs_to_draw(kept)) ** 2))


def compare_groups(
    humans: Responses, *, by: Sequence[str], settings: Settings | None = None
) -> GroupComparison:
    """Compare every group of each attribute in `by` with every other, in both orders.

    In each row of the table, `group` takes the humans' place in the metrics.
    """
    settings = settings or Settings()
    comparison = line_up(humans, {}, by, settings)
    people, groups, frames = comparison.humans, comparison.groups, []
    if len(groups) == 1:
        raise InputError("Comparing groups needs a column that divides people. Name one with `by`.")
    for attribute, run in groupby(range(1, len(groups)), key=lambda at: groups[at].attribute):
        places = list(run)
        if len(places) == 1:
            raise InputError(
                f"{humans.source or 'The human sample'}: everyone's {attribute} is "
                f"{groups[places[0]].name!r}, so there are no groups to compare. Group by another "
                "column."
            )
        structures = {at: _structure(people, at, settings) for at in places}
        for place in places:
            others = [other for other in places if other != place]
            frame = _distances(comparison, place, others)
            found = [_between(structures[place], structures[other], settings) for other in others]
            frames.append(_joined(frame, pd.DataFrame(found)))
    return GroupComparison(
        questionnaire=comparison.layout.questionnaire,
        groups=groups,
        settings=settings,
        humans=describe(people),
        all_tables={"groups": pd.concat(frames, ignore_index=True)},
        diagnostics=comparison.log.diagnostics,
    )


def _distances(comparison: Comparison, place: int, others: list[int]) -> pd.DataFrame:
    counts, layout, settings = comparison.humans.counts, comparison.layout, comparison.settings
    shares, sizes = counts.shares, counts.n_eff
    cells = Cells(shares[place], shares[others], sizes[place], sizes[others], layout, settings)
    means = {name: mean_of_defined(own) for name, own in score(cells, "tvd", "msd", "kl").items()}
    floor, some = mean_of_defined(cells.floor), cells.compared.any(axis=-1)
    answers = mean_of_defined(np.where(counts.n > 0, counts.n, np.nan))
    note = reasons(
        (~some, "no question was answered by both groups"),
        (some & np.isnan(floor), "the noise floor needs a sample size above one"),
        (some & np.isnan(means["msd"]), "no answers along a scale"),
        (np.isinf(means["kl"]), "KL is infinite on some question"),
    )
    return pd.DataFrame(
        {
            "attribute": counts.groups[place].attribute,
            "group": counts.groups[place].name,
            "other": [counts.groups[other].name for other in others],
            "n": answers[place],
            "n_other": answers[others],
            "questions": cells.compared.sum(axis=-1),
            **{name: finite(values) for name, values in means.items()},
            "tvd_floor": floor,
            "note": note,
        }
    )


def _structure(humans: GroupedSample, place: int, settings: Settings) -> _Structure | str:
    """The group's structure, or why it has none."""
    if isinstance(people := structure.scored_group(humans, place, settings), str):
        return people
    kept = people.asked if settings.rules.structure_per_thousand else people.measured
    drawn, variance = people.pairs_to_draw(kept), None
    if people.number >= structure.FEWEST_FOR_FLOOR:
        variance = np.asarray(np.mean(people.noise(drawn) ** 2, axis=0), dtype=np.float64)
    return _Structure(replace(people), people.correlations, kept, drawn, variance)


def _between(one: _Structure | str, other: _Structure | str, settings: Settings) -> dict[str, Any]:
    if isinstance(one, str) or isinstance(other, str):
        return {"note": one}
    kept = one.kept & other.kept
    if not (pairs := int(kept.sum())):
        return {"pairs": 0, "note": structure.NO_PAIRS}
    ours, theirs = one.correlations[kept], other.correlations[kept]
    found = {
        "pairs": pairs,
        "norm": structure.norm_of(ours, settings),
        "norm_other": structure.norm_of(theirs, settings),
        "distance": structure.distance_of(((ours - theirs) ** 2).sum(), pairs, settings),
    }
    if one.variance is None or other.variance is None:
        return found | {"note": structure.NO_FLOOR}
    noise = (one.mean_variance(kept) + other.mean_variance(kept)) * pairs
    return found | {"distance_floor": structure.distance_of(noise, pairs, settings), "note": ""}


def _joined(distances: pd.DataFrame, structures: pd.DataFrame) -> pd.DataFrame:
    notes = zip(distances.pop("note"), structures.pop("note"), strict=True)
    table = pd.concat([distances, structures], axis=1)
    table["note"] = ["; ".join(filter(None, pair)) for pair in notes]
    return table.reindex(columns=list(_COLUMNS))
