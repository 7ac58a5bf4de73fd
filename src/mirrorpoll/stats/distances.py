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
    """Half the sum of `abs(p - q)`: the share of answers that must move for the two to match.

    From 0 to 1. Source: Łajewska et al., RADIUS.
    """
    p, q = map(shares_of, as_pair(human, simulated))
    return per_cell(np.minimum(np.abs(p - q).sum(axis=-1) / 2, 1))


def jensen_shannon(human: ArrayLike, simulated: ArrayLike) -> PerCell:
    """The mean Kullback-Leibler divergence of `p` and `q` from their average, in nats.

    From 0 to ln 2. This is the divergence; SciPy's `jensenshannon` is its square root.
    Source: Lin (1991), as used in RADIUS.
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
    """The sum of `p ln(p / q)`, in nats, where `p` is the human side.

    `smoothing` is added to each count: one number, or a pair for the human and the simulated
    side. Use 0 for shares; the result is then infinite if people chose an option with `q = 0`.
    `mask` is false for options that only pad the array. Source: Libovický, On the Credibility of
    Evaluating LLMs using Survey Questions.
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
    """The earth mover's distance: how far along the scale the mean answer must be carried.

    `positions` places the options, one step apart by default. An option at NaN is left out.
    Only for ordered options. Source: Łajewska et al., RADIUS.
    """
    first, second, places = scaled_pair(human, simulated, positions)
    gaps = np.abs(np.cumsum(shares_of(first) - shares_of(second), axis=-1))
    steps = np.nan_to_num(np.diff(places, axis=-1, append=np.nan))
    return per_cell((gaps * steps).sum(axis=-1))


def mean_squared_difference(
    human: ArrayLike, simulated: ArrayLike, *, positions: ArrayLike | None = None
) -> PerCell:
    """The squared difference of the two mean answers, with the scale mapped onto 0 to 1.

    `positions` is as in `wasserstein`. Only for ordered options, and blind to their spread.
    Source: Libovický, On the Credibility of Evaluating LLMs using Survey Questions.
    """
    first, second, places = scaled_pair(human, simulated, positions)
    above_lowest = np.nan_to_num(places - places[..., :1])
    scale = ratio(above_lowest, above_lowest.max(axis=-1, keepdims=True), otherwise=0)
    return per_cell(((shares_of(first) - shares_of(second)) * scale).sum(axis=-1) ** 2)


def entropy(counts: ArrayLike) -> PerCell:
    """The sum of `-p log2(p)`, in bits: 0 when all answer alike. Source: Shannon (1948)."""
    return per_cell(entr(shares_of(as_counts(counts, "counts"))).sum(axis=-1) / np.log(2))
