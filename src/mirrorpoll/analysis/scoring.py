"""Each metric as the chosen conventions compute it. `mirrorpoll.stats` has the definitions."""

import numpy as np

from mirrorpoll import stats
from mirrorpoll.analysis.cells import Cells
from mirrorpoll.stats.arrays import Floats


def tvd(cells: Cells) -> Floats:
    return np.asarray(stats.total_variation(cells.p, cells.q))


def top_rank_match(cells: Cells) -> Floats:
    match = stats.top_rank_match(
        cells.human,
        cells.q,
        strict_ties=cells.settings.rules.strict_top_ties,
        mask=cells.layout.offered,
    )
    return np.where(np.isfinite(cells.n1), match, np.nan)


def rank_correlation(cells: Cells) -> Floats:
    rules = cells.settings.rules
    return np.asarray(
        stats.rank_correlation(
            cells.p,
            cells.q,
            ties=rules.rank_ties,
            flat=rules.flat_rank_correlation,
            mask=cells.layout.offered,
        )
    )


def homogeneity(cells: Cells) -> Floats:
    return cells.if_tested(cells.chi_square.pvalue >= cells.settings.alpha)


def msd(cells: Cells) -> Floats:
    positions = cells.scale
    if cells.settings.rules.msd_over_observed_range:
        positions = np.where(cells.p + cells.q > 0, positions, np.nan)
    return np.asarray(stats.mean_squared_difference(cells.p, cells.q, positions=positions))


def kl(cells: Cells) -> Floats:
    rules = cells.settings.rules
    simulated = cells.q if cells.greedy and rules.greedy_is_one_answer else cells.simulated
    # Smoothing one side alone would set equal shares apart, so both need a size.
    human, theirs = (amount * cells.tested for amount in rules.kl_smoothing)
    return np.asarray(
        stats.kl_divergence(
            cells.human, simulated, smoothing=(human, theirs), mask=cells.layout.offered
        )
    )


def jsd(cells: Cells) -> Floats:
    return np.asarray(stats.jensen_shannon(cells.p, cells.q))


def wasserstein(cells: Cells) -> Floats:
    return np.asarray(stats.wasserstein(cells.p, cells.q, positions=cells.scale))


def cramers_v(cells: Cells) -> Floats:
    yates = cells.settings.rules.yates
    return cells.if_tested(
        stats.cramers_v(cells.human, cells.simulated, correction=yates, exact=cells.exact)
    )


def ks(cells: Cells) -> Floats:
    # Without their test, two large samples give the gap and skip the exact distribution.
    large = 1e6
    test = stats.ks_test(cells.p * large, cells.q * large, positions=cells.ks_positions)
    return np.asarray(test.statistic)
