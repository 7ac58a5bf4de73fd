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
from mirrorpoll.stats.checks import (
    as_flags,
    as_size,
    require_fraction,
    scaled_pair,
    warn_of_shares,
)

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
    """The largest gap between the cumulative shares, tested as if answers never tied.

    Survey answers do tie, so the test rejects a true null far less often than `alpha`. Large
    samples use Kolmogorov's distribution, which at the usual levels rejects above
    `sqrt(-ln(alpha / 2) / 2) * sqrt(1 / n1 + 1 / n2)`. When `n1 * n2` is at most 2,500 the exact
    distribution is used.

    Where `exact` is true, the simulated side is a known distribution and `n2` is infinite; up to
    50 people, p is then twice the exact one-sided value. `positions` orders the options, and one
    at NaN is left out. Source: Smirnov (1939), as used in Hypothesis Testing for Quantifying
    LLM-Human Misalignment in Multiple Choice Settings.
    """
    require_fraction(alpha, "alpha")
    first, second, places = scaled_pair(human, simulated, positions)
    known = as_flags(exact, first.shape[:-1], "exact")
    warn_of_shares(first, "human")
    warn_of_shares(second, "simulated", known)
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
    """The chance that `abs(i n - j m)` comes to `reach` as `m + n` answers are merged at random.

    `i` and `j` count the answers taken so far from each sample (Hodges 1958).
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
