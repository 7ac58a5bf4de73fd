"""Variances, effective sizes and bootstraps of weighted, stratified or clustered samples."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from mirrorpoll.stats.arrays import Floats, Indices

FEWEST_PERSONAS = 5
# An effective size above this comes from rounding error: the personas all agree.
_AS_GOOD_AS_EXACT = 1e8


@dataclass(frozen=True, eq=False)
class Clusters:
    """The primary sampling units of some rows: the whole sample, or a domain such as a group."""

    of_row: Indices  # each row's cluster, numbered from 0 without gaps
    stratum: Indices  # each cluster's stratum
    in_stratum: Indices  # each stratum's number of clusters in the whole sample

    @classmethod
    def independent(cls, rows: int) -> "Clusters":
        return cls(np.arange(rows), np.zeros(rows, dtype=np.intp), np.array([rows]))

    @classmethod
    def of_domain(cls, strata: Indices, clusters: Indices, in_stratum: Indices) -> "Clusters":
        """Renumbers the clusters by first appearance, so that their labels do not matter."""
        _, first_row, of_row = np.unique(clusters, return_index=True, return_inverse=True)
        order = np.argsort(first_row)
        return cls(np.argsort(order)[of_row], strata[first_row[order]], in_stratum)

    def __len__(self) -> int:
        return len(self.stratum)

    def pooled(self, most: int, rng: np.random.Generator) -> "Clusters":
        """At most `most` random groups of whole clusters, which are far cheaper to resample.

        Pooling forgets the strata, which can only overstate a variance.
        """
        if len(self) <= most:
            return self
        pool = rng.permutation(len(self)) % most
        return Clusters(pool[self.of_row], np.zeros(most, dtype=np.intp), np.array([most]))


def merge_lonely_strata(in_stratum: Indices) -> Indices:
    """Each stratum's new number once those with one cluster are merged.

    They form one stratum together. A single one joins the smallest of the others.
    """
    merged = np.arange(len(in_stratum))
    lonely, others = np.flatnonzero(in_stratum == 1), np.flatnonzero(in_stratum > 1)
    if len(lonely) > 1:
        merged[lonely] = lonely[0]
    elif len(lonely) and len(others):
        merged[lonely] = others[np.argmin(in_stratum[others])]
    return merged


def kish_size(weight_sum: Floats, square_sum: Floats) -> Floats:
    """Kish's effective size, (sum of weights)^2 / (sum of squared weights); 0 without rows."""
    size: Floats = weight_sum**2 / np.where(square_sum > 0, square_sum, 1)
    return size


def rao_scott_size(shares: Floats, variance: Floats) -> Floats:
    """The first-order Rao-Scott size, (m - 1) / sum(Var(p) / p), over the m options chosen.

    Infinite where the variances say nothing, as when everyone gives the same answer.
    """
    chosen = shares > 0
    spread = np.where(chosen, variance / np.where(chosen, shares, 1), 0).sum(axis=-1)
    freedom = chosen.sum(axis=-1) - 1
    informative = (freedom > 0) & (spread > 0)
    return np.where(informative, freedom / np.where(informative, spread, 1), np.inf)


def persona_size(shares: Floats, covariance: Floats, personas: Floats) -> Floats:
    """The effective size of a mean of n personas' probabilities: (n - 1) / (n L).

    L is the largest eigenvalue of Cov(q)_jl / sqrt(q_j q_l). Personas tend to differ along one
    direction, whose noise the Rao-Scott average over all directions would understate.
    """
    root = np.sqrt(np.where(shares > 0, shares, np.inf))
    largest = np.linalg.eigvalsh(covariance / root[..., :, None] / root[..., None, :])[..., -1]
    varies = largest > 1 / _AS_GOOD_AS_EXACT
    size = (personas - 1) / np.maximum(personas, 1) / np.where(varies, largest, 1)
    return np.where(varies, size, np.inf)


def worst_split_size(shares: Floats, covariance: Floats) -> Floats:
    """The size of a simple random sample whose shares vary at most as much as this one's.

    It is 1 / (4 V), where V is the largest variance of the summed share of a set of options.
    Clusters tend to differ along one direction, which the Rao-Scott average understates, so the
    sets tried are the cuts along the leading eigenvector of Cov(p)_jl / sqrt(p_j p_l).
    """
    root = np.sqrt(np.where(shares > 0, shares, np.inf))
    leading = np.linalg.eigh(covariance / root[..., :, None] / root[..., None, :])[1][..., -1]
    place = leading / root
    sets = place[..., :, None] >= place[..., None, :]
    variance = ((sets @ covariance) * sets).sum(axis=-1).max(axis=-1)
    return np.where(variance > 0, 1 / (4 * np.where(variance > 0, variance, 1)), np.inf)


def share_residuals(totals: Floats) -> Floats:
    """The shares' Taylor-linearised residuals, from weighted totals (clusters, ..., options)."""
    sizes = totals.sum(axis=-1, keepdims=True)
    whole = sizes.sum(axis=0)
    whole = np.where(whole > 0, whole, 1)
    residuals: Floats = (totals - sizes * (totals.sum(axis=0) / whole)) / whole
    return residuals


def taylor_variance(residuals: Floats, clusters: Clusters) -> Floats:
    """The with-replacement Taylor variance: sum over strata of n/(n-1) sum (z - mean z)^2."""
    within, between = _stratified(residuals, clusters)
    variance: Floats = np.maximum((within**2).sum(axis=0) - (between**2).sum(axis=0), 0)
    return variance


def taylor_covariance(residuals: Floats, clusters: Clusters) -> Floats:
    """`taylor_variance` with the covariances between options, on the last two axes."""
    within, between = _stratified(residuals, clusters)
    return outer_sum(within) - outer_sum(between)


def outer_sum(rows: Floats) -> Floats:
    """The sum over the first axis of outer products along the last."""
    stacked = np.moveaxis(rows, 0, -1)
    return stacked @ np.swapaxes(stacked, -1, -2)


def _stratified(residuals: Floats, clusters: Clusters) -> tuple[Floats, Floats]:
    """Scaled residuals and scaled stratum totals. The variance is `sum(a^2) - sum(b^2)`.

    A cluster with no row in the domain has residual 0, so it counts only through `in_stratum`.
    """
    order = np.argsort(clusters.stratum, kind="stable")
    strata, starts = np.unique(clusters.stratum[order], return_index=True)
    size = clusters.in_stratum
    inflation = size / np.maximum(size - 1, 1)
    column = (-1,) + (1,) * (residuals.ndim - 1)
    sums = np.add.reduceat(residuals[order], starts, axis=0)
    return (
        residuals * np.sqrt(inflation[clusters.stratum]).reshape(column),
        sums * np.sqrt(inflation[strata] / size[strata]).reshape(column),
    )


def bootstrap_multipliers(clusters: Clusters, draws: int, rng: np.random.Generator) -> Floats:
    """Factors on each cluster's weights, (draws, clusters), by Rao and Wu's bootstrap.

    Each stratum's n clusters are drawn n - 1 times with replacement, so that variances are right
    even with two clusters to a stratum.
    """
    multipliers = np.ones((draws, len(clusters)))
    for stratum in np.unique(clusters.stratum):
        members = np.flatnonzero(clusters.stratum == stratum)
        size = clusters.in_stratum[stratum]
        if size > 1:
            # Most picks miss a small domain, so draw how many hit it, and then only those.
            inside = rng.binomial(size - 1, len(members) / size, draws)
            slots = np.repeat(np.arange(draws) * len(members), inside)
            slots += rng.integers(len(members), size=len(slots))
            times = np.bincount(slots, minlength=draws * len(members)).reshape(draws, -1)
            multipliers[:, members] = times * (size / (size - 1))
    return multipliers


def wilson_interval(shares: Floats, n: Floats) -> tuple[Floats, Floats]:
    """Wilson's 95% interval for each share. Unlike in SciPy, `n` may be fractional or infinite."""
    spread = (ndtri(0.975) ** 2 / np.where(n > 0, n, np.nan))[..., None]
    centre = (shares + spread / 2) / (1 + spread)
    half = np.sqrt(spread * np.maximum(shares * (1 - shares), 0) + spread**2 / 4) / (1 + spread)
    return np.clip(centre - half, 0, shares), np.clip(centre + half, shares, 1)
