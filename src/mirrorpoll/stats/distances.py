"""Distances between two distributions over a question's options."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, rel_entr

from mirrorpoll.stats.arrays import PerCell, both_answered, per_cell, ratio, shares_of
from mirrorpoll.stats.checks import (
    as_counts,
    as_pair,
    fitted,
    masked_pair,
    scaled_pair,
    warn_of_shares,
)
from mirrorpoll.survey.errors import InputError


def total_variation(human: ArrayLike, simulated: ArrayLike) -> PerCell:
    """The share of answers that must change for two distributions to match.

    Parameters
    ----------
    human, simulated : array_like
        Counts or shares, with the options on the last axis. Leading axes broadcast.

    Returns
    -------
    float or ndarray
        Half the sum of `abs(p - q)` over the options' shares, from 0 to 1.

    References
    ----------
    .. [1] Łajewska, Missault, Davidson and Mansour, "RADIUS: Ranking, Distribution, and
           Significance".

    Examples
    --------
    >>> from mirrorpoll import stats
    >>> stats.total_variation([50, 50], [[75, 25], [5, 5]])
    array([0.25, 0.  ])
    """
    p, q = map(shares_of, as_pair(human, simulated))
    return per_cell(np.minimum(np.abs(p - q).sum(axis=-1) / 2, 1))


def jensen_shannon(human: ArrayLike, simulated: ArrayLike) -> PerCell:
    """The Jensen-Shannon divergence, in nats. SciPy's `jensenshannon` is its square root.

    Parameters
    ----------
    human, simulated : array_like
        Counts or shares, with the options on the last axis. Leading axes broadcast.

    Returns
    -------
    float or ndarray
        The mean Kullback-Leibler divergence of the two sides from their average, from 0 to ln 2.

    References
    ----------
    .. [1] Lin (1991), "Divergence measures based on the Shannon entropy".

    Examples
    --------
    >>> from mirrorpoll import stats
    >>> round(stats.jensen_shannon([10, 0], [0, 10]), 4)
    0.6931
    """
    p, q = map(shares_of, as_pair(human, simulated))
    middle = (p + q) / 2
    divergence = (rel_entr(p, middle) + rel_entr(q, middle)).sum(axis=-1) / 2
    return per_cell(np.maximum(divergence, 0))


def kl_divergence(
    human: ArrayLike,
    simulated: ArrayLike,
    *,
    smoothing: tuple[ArrayLike, ArrayLike] | float = (0.5, 0.5),
    mask: ArrayLike | None = None,
) -> PerCell:
    """The Kullback-Leibler divergence, in nats.

    Parameters
    ----------
    human, simulated : array_like
        Counts, with the options on the last axis. Leading axes broadcast.
    smoothing : float or pair, default (0.5, 0.5)
        Added to each count: one number, or the human and the simulated side's. Use 0 for shares.
    mask : array_like of bool, optional
        False for options that only pad the array.

    Returns
    -------
    float or ndarray
        The sum of `p ln(p / q)`, where `p` is the human side. Without smoothing it is infinite if
        people chose an option with `q = 0`.

    References
    ----------
    .. [1] Kullback and Leibler (1951), "On information and sufficiency".
    .. [2] Libovický, "On the Credibility of Evaluating LLMs using Survey Questions".

    Examples
    --------
    >>> from mirrorpoll import stats
    >>> round(stats.kl_divergence([10, 0], [5, 5], smoothing=0), 4)
    0.6931
    """
    first, second, real = masked_pair(human, simulated, mask)
    pair = smoothing if isinstance(smoothing, tuple | list) else (smoothing, smoothing)
    added = [fitted(amount, first.shape[:-1], "smoothing") for amount in pair]
    if len(added) != 2 or not all((np.isfinite(a) & (a >= 0)).all() for a in added):
        raise InputError("`smoothing` must be a number from 0 up, or a pair such as (0.5, 0.5).")
    warn_of_shares(first, "human", added[0] == 0)
    warn_of_shares(second, "simulated", added[1] == 0)
    p = shares_of(first + real * added[0][..., None])
    q = shares_of(second + real * added[1][..., None])
    divergence = np.maximum(rel_entr(p, q).sum(axis=-1), 0)
    return per_cell(np.where(both_answered(first, second), divergence, np.nan))


def wasserstein(
    human: ArrayLike, simulated: ArrayLike, *, positions: ArrayLike | None = None
) -> PerCell:
    """The earth mover's distance between two distributions over ordered options.

    Parameters
    ----------
    human, simulated : array_like
        Counts or shares, with the options on the last axis. Leading axes broadcast.
    positions : array_like, optional
        Each option's place on the scale, one step apart by default. An option at NaN is left out.

    Returns
    -------
    float or ndarray
        How far an answer must move along the scale, on average, for the two sides to match.

    References
    ----------
    .. [1] Łajewska, Missault, Davidson and Mansour, "RADIUS: Ranking, Distribution, and
           Significance".

    Examples
    --------
    >>> from mirrorpoll import stats
    >>> stats.wasserstein([10, 0, 0], [5, 0, 5], positions=[1, 2, 5])
    2.0
    """
    first, second, places = scaled_pair(human, simulated, positions)
    gaps = np.abs(np.cumsum(shares_of(first) - shares_of(second), axis=-1))
    steps = np.nan_to_num(np.diff(places, axis=-1, append=np.nan))
    return per_cell((gaps * steps).sum(axis=-1))


def mean_squared_difference(
    human: ArrayLike, simulated: ArrayLike, *, positions: ArrayLike | None = None
) -> PerCell:
    """The squared difference of two mean answers on an ordered scale. It ignores their spread.

    Parameters
    ----------
    human, simulated : array_like
        Counts or shares, with the options on the last axis. Leading axes broadcast.
    positions : array_like, optional
        Each option's place on the scale, one step apart by default. An option at NaN is left out.

    Returns
    -------
    float or ndarray
        From 0 to 1, because the scale is first mapped onto 0 to 1.

    References
    ----------
    .. [1] Libovický, "On the Credibility of Evaluating LLMs using Survey Questions".

    Examples
    --------
    >>> from mirrorpoll import stats
    >>> stats.mean_squared_difference([10, 0, 0], [0, 10, 0])
    0.25
    """
    first, second, places = scaled_pair(human, simulated, positions)
    above_lowest = np.nan_to_num(places - places[..., :1])
    scale = ratio(above_lowest, above_lowest.max(axis=-1, keepdims=True), otherwise=0)
    return per_cell(((shares_of(first) - shares_of(second)) * scale).sum(axis=-1) ** 2)


def entropy(counts: ArrayLike) -> PerCell:
    """How divided the answers are, in bits.

    Parameters
    ----------
    counts : array_like
        Counts or shares, with the options on the last axis.

    Returns
    -------
    float or ndarray
        The sum of `-p log2(p)` over the options' shares: 0 when all answer alike.

    References
    ----------
    .. [1] Shannon (1948), "A mathematical theory of communication".

    Examples
    --------
    >>> from mirrorpoll import stats
    >>> stats.entropy([[10, 0], [5, 5]])
    array([0., 1.])
    """
    return per_cell(entr(shares_of(as_counts(counts, "counts"))).sum(axis=-1) / np.log(2))
