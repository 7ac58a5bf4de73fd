"""The permutation test of two samples of answers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mirrorpoll.stats.arrays import PerCell, per_cell, shares_of, whole_counts
from mirrorpoll.stats.checks import as_flags, as_pair
from mirrorpoll.stats.chi_square import pearson


@dataclass(frozen=True, eq=False)
class PermutationResult:
    statistic: PerCell
    pvalue: PerCell


def permutation_test(
    human: ArrayLike,
    simulated: ArrayLike,
    *,
    n_resamples: int = 9999,
    rng: int | np.random.Generator | None = 0,
    exact: ArrayLike = False,
) -> PermutationResult:
    """Pearson's chi-square statistic under random reassignment of the pooled answers."""
    first, second = as_pair(human, simulated)
    known = as_flags(exact, first.shape[:-1], "exact")
    first = whole_counts(first, first.sum(-1)).astype(float)
    second = np.where(known[..., None], second, whole_counts(second, second.sum(-1)))
    statistic = pearson(first, second, known)[0]
    pvalue = np.where(np.isinf(statistic), 0.0, np.nan)
    for cell in map(tuple, np.argwhere(np.isfinite(statistic))):
        generator, n = np.random.default_rng(rng), int(first[cell].sum())
        pooled = (first[cell] + second[cell]).astype(int)
        if known[cell]:
            draws = generator.multinomial(n, shares_of(second[cell]), n_resamples)
            others = second[cell] + 0 * draws
        else:
            draws = generator.multivariate_hypergeometric(pooled, n, n_resamples)
            others = pooled - draws
        null = pearson(draws * 1.0, others * 1.0, np.full(n_resamples, known[cell]))[0]
        pvalue[cell] = (1 + (null >= statistic[cell] - 1e-9).sum()) / (1 + n_resamples)
    return PermutationResult(per_cell(statistic), per_cell(pvalue))
