"""The interval for a group's mean distance, from resampling respondents on both sides."""

from collections.abc import Sequence

import numpy as np

from mirrorpoll.analysis.cells import Cells, mean_of_defined
from mirrorpoll.analysis.drawing import Drawer
from mirrorpoll.analysis.grouping import Grouping
from mirrorpoll.analysis.samples import Sample
from mirrorpoll.analysis.verdicts import Columns
from mirrorpoll.stats.arrays import Floats, Indices
from mirrorpoll.stats.complex_samples import bootstrap_multipliers
from mirrorpoll.survey import EVERYONE, Basis

_Z = 1.96
_DRAWS = 200
_MOST_UNITS = 500
# Counts make the questions independent, so their variances add and each needs few draws.
_DRAWN_CELLS = 8000
_FEWEST_DRAWS = 10


def tvd_intervals(
    samples: Sequence[Sample], grouping: Grouping, all_cells: Sequence[Cells]
) -> list[Columns]:
    """For each simulator, `tvd_low`, `tvd_high` and `interval_approximate` by group.

    Noise only inflates a distance, so the lower end also takes off the floor.
    """
    humans, *simulators = samples
    settings = all_cells[0].settings
    errors = np.full((len(simulators), len(grouping.groups)), np.nan)
    for place, group in enumerate(grouping.groups):
        human_draws: dict[int, Floats] = {}
        for which, (sample, cells) in enumerate(zip(simulators, all_cells, strict=True)):
            if not _has_interval(cells, place):
                continue
            independent = not (_is_resampled(humans) or _is_resampled(sample))
            draws = _number_of_draws(len(cells.layout.by_id), independent=independent)
            if draws not in human_draws:
                rng = settings.rng("interval", "human", *group)
                own = grouping.members[0][place], cells.p[place], cells.n1[place]
                human_draws[draws] = _resampled(humans, *own, draws, rng)
            rng = settings.rng("interval", "simulated", *group)
            own = grouping.members[which + 1][place], cells.q[place], cells.n2[place]
            gaps = np.abs(human_draws[draws] - _resampled(sample, *own, draws, rng))
            distances = gaps[:, cells.compared[place]].sum(axis=-1) / 2
            errors[which, place] = _standard_error(distances, independent=independent)
    return [
        _interval(cells, error, approximate=not (humans.has_rows and sample.has_rows))
        for sample, cells, error in zip(simulators, all_cells, errors, strict=True)
    ]


def _has_interval(cells: Cells, group: int) -> bool:
    compared = cells.compared[group]
    if not compared.any() or not cells.tested[group, compared].all():
        return False
    return bool(min(cells.n1[group, compared].max(), cells.n2[group, compared].max()) > 1)


def _is_resampled(sample: Sample) -> bool:
    return sample.has_rows and sample.basis is not Basis.EXACT


def _number_of_draws(questions: int, *, independent: bool) -> int:
    return int(np.clip(_DRAWN_CELLS // questions, _FEWEST_DRAWS, _DRAWS)) if independent else _DRAWS


def _resampled(
    sample: Sample, rows: Indices, shares: Floats, n: Floats, draws: int, rng: np.random.Generator
) -> Floats:
    """(draws, questions, choices). A draw in which nobody answered keeps the sample's shares."""
    if not _is_resampled(sample):
        drawer = Drawer.for_cells(sample.layout, [EVERYONE], draws, rng)
        return drawer.sampled(shares[None], n[None])[:, 0]
    units = sample.clusters_of(rows).pooled(_MOST_UNITS, rng)
    multipliers = bootstrap_multipliers(units, draws, rng)
    totals = np.empty((draws, *shares.shape))
    for block in sample.blocks(len(rows)):
        by_unit = sample.totals(rows, block, sample.weights_of(rows, block), units.of_row)
        totals[:, block] = np.tensordot(multipliers, by_unit, axes=1)
    sizes = totals.sum(axis=-1, keepdims=True)
    return np.where(sizes > 0, totals / np.where(sizes > 0, sizes, 1), shares)


def _standard_error(distances: Floats, *, independent: bool) -> float:
    if independent:
        return float(np.sqrt(distances.var(axis=0, ddof=1).sum()) / distances.shape[1])
    return float(distances.mean(axis=1).std(ddof=1))


def _interval(cells: Cells, error: Floats, *, approximate: bool) -> Columns:
    tvd = np.abs(cells.p - cells.q).sum(axis=-1) / 2
    # Where one person answered, all of the distance may be noise.
    beyond_noise = mean_of_defined(tvd - np.where(np.isnan(cells.floor), tvd, cells.floor))
    return {
        "tvd_low": np.maximum(beyond_noise - _Z * error, 0),
        "tvd_high": np.minimum(mean_of_defined(tvd) + _Z * error, 1),
        "interval_approximate": approximate & ~np.isnan(error),
    }
