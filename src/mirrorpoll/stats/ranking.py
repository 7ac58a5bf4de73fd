"""Whether two samples put the options in the same order."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, ndtri

from mirrorpoll.stats.arrays import (
    SHARE_TOLERANCE,
    Flags,
    Floats,
    Integers,
    PerCell,
    both_answered,
    per_cell,
    ratio,
    shares_of,
    whole_size,
)
from mirrorpoll.stats.checks import as_flags, masked_pair, warn_of_shares
from mirrorpoll.survey.errors import InputError

_TAIL = 0.025  # of a 95% interval


def rank_correlation(
    human: ArrayLike,
    simulated: ArrayLike,
    *,
    ties: Literal["average", "dense"] = "average",
    flat: float = 0.5,
    mask: ArrayLike | None = None,
) -> PerCell:
    """How alike two sides rank the options by their shares.

    Parameters
    ----------
    human, simulated : array_like
        Counts or shares, with the options on the last axis. Leading axes broadcast.
    ties : {"average", "dense"}, default "average"
        Tied options take their average rank (1, 2.5, 2.5, 4), or a dense one (1, 2, 2, 3).
    flat : float, default 0.5
        The result when all of one side's options tie, unless the two sides' shares are equal.
    mask : array_like of bool, optional
        False for options that only pad the array.

    Returns
    -------
    float or ndarray
        `(Spearman + 1) / 2`: 1 for the same order, 0 for the reverse.

    References
    ----------
    .. [1] Łajewska, Missault, Davidson and Mansour, "RADIUS: Ranking, Distribution, and
           Significance".

    Examples
    --------
    >>> from mirrorpoll import stats
    >>> stats.rank_correlation([50, 30, 20], [[9, 2, 1], [1, 2, 9]])
    array([1., 0.])
    """
    if ties not in ("average", "dense"):
        raise InputError(f"`ties` must be 'average' or 'dense', not {ties!r}.")
    first, second, real = masked_pair(human, simulated, mask)
    p, q = shares_of(first), shares_of(second)
    x, y = _centred_ranks(p, real, ties), _centred_ranks(q, real, ties)
    spread = np.sqrt((x * x).sum(axis=-1) * (y * y).sum(axis=-1))
    score = np.where(spread > 0, (ratio((x * y).sum(axis=-1), spread) + 1) / 2, flat)
    score = np.where((np.abs(p - q) <= SHARE_TOLERANCE).all(axis=-1), 1.0, score)
    return per_cell(np.where(both_answered(first, second), score, np.nan))


def _centred_ranks(shares: Floats, real: Flags, ties: str) -> Floats:
    """Ranks less their mean. SciPy's `rankdata` would not tie shares that differ by rounding."""
    values = np.where(real, shares, 2.0)  # padding sorts last, where it moves no other rank
    order = np.argsort(values, axis=-1)
    ascending = np.take_along_axis(values, order, axis=-1)
    starts = np.diff(ascending, axis=-1, prepend=-1.0) > SHARE_TOLERANCE
    if ties == "dense":
        ranks = np.cumsum(starts, axis=-1, dtype=np.float64)
    else:
        place = np.arange(shares.shape[-1])
        ends = np.roll(starts, -1, axis=-1)
        first = np.maximum.accumulate(np.where(starts, place, 0), axis=-1)
        last = np.minimum.accumulate(np.where(ends, place, place.size)[..., ::-1], axis=-1)
        ranks = (first + last[..., ::-1]) / 2
    ranks = np.take_along_axis(ranks, np.argsort(order, axis=-1), axis=-1)
    mean = ratio((ranks * real).sum(axis=-1, keepdims=True), real.sum(axis=-1, keepdims=True))
    return np.where(real, ranks - mean, 0.0)


def top_rank_match(
    human: ArrayLike,
    simulated: ArrayLike,
    *,
    strict_ties: bool = False,
    mask: ArrayLike | None = None,
    exact_human: ArrayLike = False,
) -> PerCell:
    """Whether the simulated side's most chosen option is in the human top group.

    The top group is every option whose 95% bootstrap percentile interval overlaps that of the
    human leader. A share's bootstrap distribution is binomial, so nothing is drawn.

    Parameters
    ----------
    human, simulated : array_like
        Counts, with the options on the last axis. Leading axes broadcast.
    strict_ties : bool, default False
        Tied simulated leaders must all be in the top group. If true, they must also be all of it.
    mask : array_like of bool, optional
        False for options that only pad the array.
    exact_human : array_like of bool, default False
        The cells whose human shares are exact. Their top group holds only the leaders.

    Returns
    -------
    float or ndarray
        1 for a match, otherwise 0.

    References
    ----------
    .. [1] Łajewska, Missault, Davidson and Mansour, "RADIUS: Ranking, Distribution, and
           Significance".

    Examples
    --------
    >>> from mirrorpoll import stats
    >>> stats.top_rank_match([45, 40, 15], [[1, 8, 1], [1, 1, 8]])
    array([1., 0.])
    """
    first, second, real = masked_pair(human, simulated, mask)
    exact = as_flags(exact_human, first.shape[:-1], "exact_human")
    warn_of_shares(first, "human", exact)
    p = np.nan_to_num(shares_of(first))
    n = whole_size(first.sum(axis=-1, keepdims=True))
    top = real & np.where(exact[..., None], _leaders(p), _overlaps_leader(p, n))
    leaders = real & _leaders(shares_of(second))
    match = (top | ~leaders).all(axis=-1)
    if strict_ties:
        match = match & ((leaders.sum(axis=-1) == 1) | (leaders == top).all(axis=-1))
    return per_cell(np.where(both_answered(first, second), match, np.nan))


def _leaders(shares: Floats) -> Flags:
    return np.asarray(shares >= shares.max(axis=-1, keepdims=True) - SHARE_TOLERANCE)


def _overlaps_leader(p: Floats, n: Integers) -> Flags:
    """The options whose upper binomial quantile reaches the leader's lower one."""
    leader = p.max(axis=-1, keepdims=True)
    # Bisection beats SciPy's `binom.ppf`, since the quantile lies within three counts of its
    # normal approximation.
    near = np.rint(n * leader + ndtri(_TAIL) * np.sqrt(n * leader * (1 - leader))).astype(np.int64)
    low, high = np.clip(near - 3, 0, n), np.clip(near + 4, 0, n)
    while (low < high).any():
        middle = (low + high + 1) // 2
        reached = _at_least(middle, n, leader) > 1 - _TAIL
        low, high = np.where(reached, middle, low), np.where(reached, high, middle - 1)
    return _at_least(low, n, p) > _TAIL


def _at_least(count: Integers, n: Integers, p: Floats) -> Floats:
    """The binomial probability of `count` or more."""
    return np.where(count > 0, betainc(np.maximum(count, 1), n - count + 1, p), 1.0)
