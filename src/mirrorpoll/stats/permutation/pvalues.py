"""The permutation test: prepares each cell's table and picks the method for its p-value."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri

from mirrorpoll.stats.arrays import (
    Flags,
    Floats,
    PerCell,
    both_answered,
    per_cell,
    shares_of,
    whole_counts,
)
from mirrorpoll.stats.checks import as_pair, exact_cells
from mirrorpoll.stats.permutation.enumeration import enumerated_pvalues, enumeration_work
from mirrorpoll.stats.permutation.null import Null
from mirrorpoll.stats.permutation.resampling import resampled_pvalues
from mirrorpoll.stats.permutation.tail_bound import tail_bound
from mirrorpoll.survey.errors import InputError

_LITTLE_WORK = 5_000  # steps of enumeration that cost about as much as the tail bound
_MOST_WORK = 100_000  # and as 9,999 resamples
_SMALLEST_SHARE = 1e-100  # keeps the statistic finite
_MOST_ANSWERS = 10**10  # beyond this, log-factorials lose the precision that p-values need


@dataclass(frozen=True, eq=False)
class PermutationResult:
    """`statistic` is Pearson's chi-square of the whole counts that were tested."""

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
    """The permutation test that two samples come from one distribution.

    The p-value is the chance of a chi-square at least as large when the pooled answers are
    reassigned at random. Ties with the observed statistic count, unlike in [1]_. It is one of:

    - the exact value, where few enough tables have to be enumerated;
    - an upper bound on it, where that bound is below `1 / (1 + n_resamples)`;
    - `(1 + number at least as large) / (1 + n_resamples)`, stopped early only above 0.05 [2]_.

    Parameters
    ----------
    human, simulated : array_like
        Counts, not shares, with the options on the last axis. Leading axes broadcast.
        Fractional counts are made whole by the largest remainder.
    n_resamples : int, default 9999
        The most resamples for one cell.
    rng : int, numpy.random.Generator or None, default 0
        The seed. A cell's p-value depends neither on the other cells nor on its options' order.
    exact : array_like of bool, default False
        The cells whose simulated side is a known distribution, not a sample. The human counts
        are compared with multinomial samples from it, and an answer with a share of 0 gives p = 0.

    Returns
    -------
    PermutationResult
        `statistic` and `pvalue` for each cell.

    References
    ----------
    .. [1] "Hypothesis Testing for Quantifying LLM-Human Misalignment in Multiple Choice Settings".
    .. [2] Besag and Clifford (1991), "Sequential Monte Carlo p-values".

    Examples
    --------
    >>> from mirrorpoll import stats
    >>> stats.permutation_test([3, 0], [0, 3]).pvalue  # 2 of the 20 ways to split six answers
    0.1
    """
    if not isinstance(n_resamples, Integral) or n_resamples < 1:
        raise InputError(f"`n_resamples` must be a whole number from 1 up, not {n_resamples!r}.")
    seed = _seed_of(rng)
    first, second = as_pair(human, simulated)
    known = exact_cells(first, second, exact)
    if (first.sum(axis=-1) + np.where(known, 0, second.sum(axis=-1)) > _MOST_ANSWERS).any():
        raise InputError(
            f"A cell has over {_MOST_ANSWERS:,} answers. Give numbers of respondents, not "
            "weighted totals, and pass `exact=True` if the simulated shares are exact."
        )

    defined = both_answered(first, second)
    impossible = defined & known & ((first > 0) & (second == 0)).any(axis=-1)
    statistic, pvalue = np.where(impossible, np.inf, np.nan), np.where(impossible, 0.0, np.nan)
    tested = defined & ~impossible
    statistic[tested], pvalue[tested] = _test(
        padded_null(first[tested], second[tested], known[tested]), int(n_resamples), seed
    )
    return PermutationResult(per_cell(statistic), per_cell(pvalue))


def _seed_of(rng: int | np.random.Generator | None) -> int:
    try:
        return int(np.random.default_rng(rng).integers(2**63))
    except (TypeError, ValueError):
        raise InputError(
            f"`rng` must be a whole number from 0 up, a NumPy generator or None, not {rng!r}."
        ) from None


def padded_null(human: Floats, simulated: Floats, exact: Flags) -> Null:
    """The cells' tables in whole counts. Options with no expected count come first, as padding."""
    # Sorting first keeps the listed order of the options from breaking ties in the rounding.
    order = np.lexsort((np.round(shares_of(simulated), 10), np.round(human, 8)))
    human, simulated = (np.take_along_axis(side, order, axis=1) for side in (human, simulated))
    first = whole_counts(human, human.sum(axis=1))
    second = whole_counts(simulated, np.where(exact, 1, simulated.sum(axis=1)))
    n1, n2 = first.sum(axis=1), second.sum(axis=1)

    observed = np.where((exact | (n1 <= n2))[:, None], first, second)
    fraction = np.where(exact, 0, np.minimum(n1, n2) / (n1 + n2))
    # Summed in one order, so that padding with zeros cannot move the last bit.
    shares = simulated / np.cumsum(simulated, axis=1)[:, -1:]
    shares = np.where(simulated > 0, np.maximum(shares, _SMALLEST_SHARE), 0)
    expected = np.where(exact[:, None], shares * n1[:, None], (first + second) * fraction[:, None])
    order = np.lexsort((observed, np.round(expected, 8), expected > 0))
    return Null(
        np.take_along_axis(observed, order, axis=1),
        np.take_along_axis(expected, order, axis=1),
        fraction,
    )


def _test(padded: Null, n_resamples: int, seed: int) -> tuple[Floats, Floats]:
    statistic, pvalue = np.zeros(padded.cells), np.ones(padded.cells)
    options = np.count_nonzero(padded.expected, axis=1)
    for k in np.unique(options[options > 1]):
        cells = np.flatnonzero(options == k)
        null = Null(
            padded.observed[cells, -k:], padded.expected[cells, -k:], padded.fraction[cells]
        )
        statistic[cells] = null.statistic
        differing = null.threshold > 0
        pvalue[cells[differing]] = _pvalues(null[differing], n_resamples, seed)
    return statistic, pvalue


def _pvalues(null: Null, n_resamples: int, seed: int) -> Floats:
    resolution = 1 / (1 + n_resamples)
    work = enumeration_work(null)
    pvalue = np.full(null.cells, np.nan)

    # The chi-square law only chooses the cells for which the bound is worth computing.
    far = (work > _LITTLE_WORK) & (null.statistic > chdtri(null.options - 1, resolution))
    bound = tail_bound(null[far])
    pvalue[far] = np.where(bound < resolution, bound, np.nan)

    countable = np.isnan(pvalue) & (work <= _MOST_WORK)
    pvalue[countable] = _exact_pvalues(null[countable])

    rest = np.isnan(pvalue)
    pvalue[rest] = resampled_pvalues(null[rest], n_resamples, seed)
    return pvalue


def _exact_pvalues(null: Null) -> Floats:
    enumerated = enumerated_pvalues(null)
    pvalue = np.round(enumerated, 12)  # so that exactly 1 in 20 does not exceed 0.05
    # Enumeration subtracts from 1, so it can only bound a p-value near its rounding error.
    blurred = enumerated < 1e-9 + 1000 * null.rounding
    pvalue[blurred] = np.minimum((enumerated + null.rounding)[blurred], tail_bound(null[blurred]))
    return pvalue
