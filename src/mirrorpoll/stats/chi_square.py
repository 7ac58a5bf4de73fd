"""Pearson's chi-square for the 2 x k table of human and simulated counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from mirrorpoll.stats.arrays import (
    Flags,
    Floats,
    PerCell,
    both_answered,
    per_cell,
    ratio,
    shares_of,
)
from mirrorpoll.stats.checks import as_pair, exact_cells

_FEWEST_EXPECTED = 5 - 1e-9  # Cochran's rule, with room for rounding


@dataclass(frozen=True, eq=False)
class ChiSquareResult:
    """What `chi_square_test` returns."""

    statistic: PerCell
    pvalue: PerCell
    df: PerCell
    sparse: PerCell


def chi_square_test(
    human: ArrayLike, simulated: ArrayLike, *, correction: bool = False, exact: ArrayLike = False
) -> ChiSquareResult:
    """Pearson's chi-square test that two samples come from one distribution.

    Options that nobody chose are left out. If only one remains, p is 1.

    Parameters
    ----------
    human, simulated : array_like
        Counts, not shares, with the options on the last axis. Leading axes broadcast.
    correction : bool, default False
        Whether to apply Yates's correction where two options were chosen.
    exact : array_like of bool, default False
        The cells whose simulated side is a known distribution, not a sample. They get the test of
        goodness of fit, in which a human answer with a simulated share of 0 gives p = 0.

    Returns
    -------
    ChiSquareResult
        `statistic`, `pvalue`, `df` and `sparse` for each cell. `sparse` is true where an expected
        count is below 5, which makes `pvalue` unreliable; `permutation_test` holds there too.

    References
    ----------
    .. [1] Yates (1934), "Contingency tables involving small numbers and the χ² test".
    .. [2] Łajewska, Missault, Davidson and Mansour, "RADIUS: Ranking, Distribution, and
           Significance".

    Examples
    --------
    >>> from mirrorpoll import stats
    >>> test = stats.chi_square_test([30, 10], [20, 20])
    >>> round(test.statistic, 2), round(test.pvalue, 3), test.sparse
    (5.33, 0.021, False)
    """
    first, second = as_pair(human, simulated)
    known = exact_cells(first, second, exact)
    statistic, df, sparse = _pearson(first, second, known, correction)
    pvalue = np.where(df == 0, statistic == 0, chdtrc(np.maximum(df, 1), statistic))
    return ChiSquareResult(*map(per_cell, (statistic, pvalue, df, sparse)))


def cramers_v(
    human: ArrayLike, simulated: ArrayLike, *, correction: bool = False, exact: ArrayLike = False
) -> PerCell:
    """Cramér's V, the chi-square test's effect size. It shrinks as the sample sizes grow unequal.

    Parameters
    ----------
    human, simulated : array_like
        Counts, not shares, with the options on the last axis. Leading axes broadcast.
    correction : bool, default False
        Whether to apply Yates's correction where two options were chosen.
    exact : array_like of bool, default False
        The cells whose simulated side is a known distribution, not a sample. They give NaN.

    Returns
    -------
    float or ndarray
        `sqrt(chi2 / (n1 + n2))`, from 0 to 1.

    References
    ----------
    .. [1] Cramér (1946), "Mathematical Methods of Statistics".

    Examples
    --------
    >>> from mirrorpoll import stats
    >>> stats.cramers_v([30, 10], [10, 30])
    0.5
    """
    first, second = as_pair(human, simulated)
    known = exact_cells(first, second, exact)
    statistic, _, _ = _pearson(first, second, known, correction)
    squared = np.minimum(ratio(statistic, (first + second).sum(axis=-1)), 1)
    return per_cell(np.where(known, np.nan, np.sqrt(squared)))


def _pearson(
    human: Floats, simulated: Floats, exact: Flags, correction: bool
) -> tuple[Floats, Floats, Flags]:
    """Each cell's statistic, degrees of freedom, and whether an expected count is small."""
    n1 = human.sum(axis=-1, keepdims=True)
    n2 = np.where(exact[..., None], np.inf, simulated.sum(axis=-1, keepdims=True))
    null = shares_of(np.where(exact[..., None], simulated, human + simulated))
    df = np.count_nonzero(null > 0, axis=-1) - 1
    gap = np.abs(human - n1 * null)
    if correction:
        gap = np.where((df == 1)[..., None] & (null > 0), np.maximum(gap - 0.5, 0), gap)
    # The two rows have the same gaps, so one term per option stands for both.
    variance = n1 * null / (1 + ratio(n1, n2))
    with np.errstate(over="ignore"):
        terms = np.where(gap > 0, ratio(gap**2, variance, otherwise=np.inf), 0.0)
    sparse = ((null > 0) & (null * np.minimum(n1, n2) < _FEWEST_EXPECTED)).any(axis=-1)
    defined = both_answered(human, simulated)
    return (
        np.where(defined, terms.sum(axis=-1), np.nan),
        np.where(defined, df, np.nan),
        defined & sparse,
    )
