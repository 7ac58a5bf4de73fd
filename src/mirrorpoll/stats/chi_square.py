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
from mirrorpoll.stats.checks import as_flags, as_pair, warn_of_shares

_FEWEST_EXPECTED = 5 - 1e-9  # Cochran's rule, with room for rounding


@dataclass(frozen=True, eq=False)
class ChiSquareResult:
    """`sparse` is true where an expected count is below 5, which makes `pvalue` unreliable."""

    statistic: PerCell
    pvalue: PerCell
    df: PerCell
    sparse: PerCell


def chi_square_test(
    human: ArrayLike, simulated: ArrayLike, *, correction: bool = False, exact: ArrayLike = False
) -> ChiSquareResult:
    """Pearson's test that both samples come from one distribution.

    The statistic is the sum of `(observed - expected)^2 / expected` over the options that anyone
    chose; one such option gives p = 1. `correction` applies Yates's correction when there are two.

    Where `exact` is true, the simulated side is a known distribution, not a sample, and this is
    the test of goodness of fit. A human answer to which it gives no chance then gives p = 0.
    Source: Pearson (1900), as used for homogeneity in RADIUS.
    """
    first, second = as_pair(human, simulated)
    known = as_flags(exact, first.shape[:-1], "exact")
    warn_of_shares(first, "human")
    warn_of_shares(second, "simulated", known)
    statistic, df, sparse = pearson(first, second, known, correction)
    pvalue = np.where(df == 0, statistic == 0, chdtrc(np.maximum(df, 1), statistic))
    return ChiSquareResult(*map(per_cell, (statistic, pvalue, df, sparse)))


def cramers_v(
    human: ArrayLike, simulated: ArrayLike, *, correction: bool = False, exact: ArrayLike = False
) -> PerCell:
    """`sqrt(chi2 / (n1 + n2))`, from 0 to 1.

    It shrinks as the two samples grow unequal in size, and is undefined where the simulated side
    is `exact`. Source: Cramér (1946), as used in RADIUS.
    """
    first, second = as_pair(human, simulated)
    known = as_flags(exact, first.shape[:-1], "exact")
    warn_of_shares(first, "human")
    warn_of_shares(second, "simulated", known)
    statistic, _, _ = pearson(first, second, known, correction)
    squared = np.minimum(ratio(statistic, (first + second).sum(axis=-1)), 1)
    return per_cell(np.where(known, np.nan, np.sqrt(squared)))


def pearson(
    human: Floats, simulated: Floats, exact: Flags, correction: bool = False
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
