"""The Kolmogorov-Smirnov test on an ordered scale."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import kolmogorov, smirnov

from mirrorpoll.stats.arrays import (
    Floats,
    Integers,
    PerCell,
    batches,
    per_cell,
    shares_of,
    whole_size,
)
from mirrorpoll.stats.checks import as_size, exact_cells, require_fraction, scaled_pair

_SMALL_SAMPLE = 50


@dataclass(frozen=True, eq=False)
class KsResult:
    """`reject` is true where `pvalue` is at most alpha."""

    statistic: PerCell
    pvalue: PerCell
    reject: PerCell


def ks_test(
    human: ArrayLike,
    simulated: ArrayLike,
    *,
    alpha: float = 0.05,
    exact: ArrayLike = False,
    positions: ArrayLike | None = None,
) -> KsResult:
    """The Kolmogorov-Smirnov test that two samples on an ordered scale come from one distribution.

    It assumes that answers never tie. Survey answers do, so it rejects a true null far less often
    than `alpha`. The p-value is from the exact distribution when `n1 * n2` is at most 2,500 [1]_,
    and otherwise from Kolmogorov's limit.

    Parameters
    ----------
    human, simulated : array_like
        Counts, not shares, with the options on the last axis. Leading axes broadcast.
    alpha : float, default 0.05
        The level of the test.
    exact : array_like of bool, default False
        The cells whose simulated side is a known distribution, not a sample. For up to 50
        people, p is then twice the exact one-sided value.
    positions : array_like, optional
        Each option's place on the scale, one step apart by default. An option at NaN is left out.

    Returns
    -------
    KsResult
        `statistic`, the largest gap between the cumulative shares, `pvalue` and `reject`.

    References
    ----------
    .. [1] Hodges (1958), "The significance probability of the Smirnov two-sample test".
    .. [2] "Hypothesis Testing for Quantifying LLM-Human Misalignment in Multiple Choice Settings".

    Examples
    --------
    >>> from mirrorpoll import stats
    >>> test = stats.ks_test([20, 10, 10], [5, 10, 25])
    >>> test.statistic, test.reject
    (0.375, True)
    """
    require_fraction(alpha, "alpha")
    first, second, places = scaled_pair(human, simulated, positions)
    known = exact_cells(first, second, exact)
    gaps = np.abs(np.cumsum(shares_of(first) - shares_of(second), axis=-1))
    # Options at one position are one step of the scale.
    completes_step = np.diff(places, axis=-1, append=np.inf) != 0
    statistic = np.minimum((gaps * completes_step).max(axis=-1), 1)
    n1 = as_size(first.sum(axis=-1), "human")
    n2 = np.where(known, np.inf, as_size(second.sum(axis=-1), "simulated"))
    pvalue = _pvalues(statistic.ravel(), n1.ravel(), n2.ravel()).reshape(known.shape)
    return KsResult(per_cell(statistic), per_cell(pvalue), per_cell(pvalue <= alpha))


def _pvalues(gap: Floats, n1: Floats, n2: Floats) -> Floats:
    pvalue = kolmogorov(gap / np.sqrt(1 / n1 + 1 / n2))
    fewer, more = np.sort([whole_size(n1), whole_size(n2)], axis=0)
    one_sample = np.isinf(n2) & (more <= _SMALL_SAMPLE) & ~np.isnan(gap)
    pvalue[one_sample] = 2 * smirnov(more[one_sample], gap[one_sample])

    small = (fewer > 0) & (more <= _SMALL_SAMPLE**2 // np.maximum(fewer, 1))
    fewer, more = fewer[small], more[small]
    reach = np.ceil(gap[small] * fewer * more - 1e-7).astype(np.int64)
    cases, case_of_cell = np.unique([fewer, more, reach], axis=1, return_inverse=True)
    chances = np.empty(cases.shape[1])
    for batch in batches(cases[0] + cases[1], 2**15):
        chances[batch] = _chance_of_reaching(*cases[:, batch, None])
    pvalue[small] = chances[case_of_cell.ravel()]
    return np.asarray(np.minimum(pvalue, 1))


def _chance_of_reaching(m: Integers, n: Integers, reach: Integers) -> Floats:
    """The exact p-value for samples of `m` and `n` whose largest gap is `reach / (m n)`.

    The answers are merged in a random order. With `i` and `j` taken so far from the two samples,
    this is the chance that `abs(i n - j m)` ever comes to `reach` (Hodges 1958). SciPy's `ks_2samp`
    takes one cell's raw answers at a time.
    """
    i = np.arange(m.max() + 1)
    walking = np.zeros((m.size, i.size))
    walking[:, 0] = 1
    reached = np.zeros_like(walking)
    for taken in range(int((m + n).max())):
        arrived = walking * (np.abs(i * (m + n) - taken * m) >= reach)
        reached += arrived
        walking -= arrived
        left = m + n - taken
        walking *= left > 1  # the last answer closes the gap
        from_first = walking * (m - i) / np.maximum(left, 1)
        walking -= from_first
        walking[:, 1:] += from_first[:, :-1]
    return np.cumsum(reached, axis=-1)[:, -1]
