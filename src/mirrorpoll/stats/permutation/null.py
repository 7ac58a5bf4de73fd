"""The distribution of a table's counts when the two sides do not differ.

Reassigning pooled answers at random makes the smaller sample's counts multivariate hypergeometric.
That is the law of independent binomials, one per option, given that they sum to the sample's size.
Likewise a multinomial sample from exact shares is independent Poissons given their sum. The
chi-square statistic is a sum of one term per option, so every method here works option by option.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, xlog1py, xlogy

from mirrorpoll.stats.arrays import Flags, Floats, Integers, ratio

_TIE_TOLERANCE = 1e-9
# By Bernstein's inequality, a count lies outside its `Null.window` with at most this chance.
NEGLIGIBLE = 2 * np.exp(-72.0)


class Window(NamedTuple):
    """The counts from `low` to `high` inclusive, per cell and option."""

    low: Integers
    high: Integers

    @property
    def width(self) -> Integers:
        return self.high - self.low + 1


@dataclass(frozen=True, eq=False)
class Null:
    """Cells with the same number of options, which ascend by expected count."""

    observed: Integers  # (cells, options): the counts of the sample that is redrawn
    expected: Floats  # (cells, options), all positive
    fraction: Floats  # (cells,): that sample's part of the pool; 0 against exact shares

    def __getitem__(self, cells: Integers | Flags) -> Self:
        return type(self)(self.observed[cells], self.expected[cells], self.fraction[cells])

    @property
    def cells(self) -> int:
        return int(self.observed.shape[0])

    @property
    def options(self) -> int:
        return int(self.observed.shape[1])

    @cached_property
    def n(self) -> Integers:
        return np.asarray(self.observed.sum(axis=1))

    @cached_property
    def variance(self) -> Floats:
        return self.expected * (1 - self.fraction[:, None])

    @cached_property
    def statistic(self) -> Floats:
        terms = (self.observed - self.expected) ** 2 / self.variance
        return np.cumsum(terms, axis=1)[:, -1]  # `sum` would round differently by memory layout

    @cached_property
    def threshold(self) -> Floats:
        """A statistic from here up is at least as large as the observed one."""
        return self.statistic * (1 - _TIE_TOLERANCE) - _TIE_TOLERANCE

    @cached_property
    def chance_of_sum(self) -> Floats:
        """The chance that the independent counts sum to `n`."""
        return np.exp(_log_chance(self.n, self.n.astype(np.float64), self.fraction))

    @cached_property
    def rounding(self) -> Floats:
        """A bound on the relative error that log-factorials leave in a table's probability."""
        pool = np.maximum(ratio(self.n, self.fraction, otherwise=0), self.n)
        return np.asarray(8 * np.finfo(np.float64).eps * (gammaln(pool + 1) + 10 * self.options))

    def window(self, reach: ArrayLike = np.inf) -> Window:
        """The possible counts within `reach` of the expected ones, less the negligible tails."""
        reach = np.minimum(reach, 12 * np.sqrt(self.variance) + 48)
        pooled = np.rint(ratio(self.expected, self.fraction[:, None], otherwise=np.inf))
        low = np.maximum(np.floor(self.expected - reach), 0)
        high = np.minimum(np.ceil(self.expected + reach), np.minimum(pooled, self.n[:, None]))
        return Window(low.astype(np.int64), high.astype(np.int64))

    def chances(self, option: int, window: Window) -> Floats:
        """The unconditional probability of each count in an option's window: (cells, counts)."""
        expected, fraction = self.expected[:, option, None], self.fraction[:, None]
        counts = self._counts(option, window)
        inside = counts <= window.high[:, option, None]
        steps = (expected - (counts - 1) * fraction) / (np.maximum(counts, 1) * (1 - fraction))
        logs = np.log(np.where(inside, steps, 1))
        logs[:, :1] = _log_chance(counts[:, :1], expected, fraction)
        return np.asarray(np.exp(np.cumsum(logs, axis=1)) * inside)

    def terms(self, option: int, window: Window) -> Floats:
        """What each count in an option's window adds to the statistic."""
        gaps = self._counts(option, window) - self.expected[:, option, None]
        return np.asarray(gaps**2 / self.variance[:, option, None])

    def _counts(self, option: int, window: Window) -> Integers:
        return window.low[:, option, None] + np.arange(window.width[:, option].max())


def _log_chance(count: Integers, mean: Floats, fraction: Floats) -> Floats:
    """The log of a binomial probability, or of its Poisson limit where `fraction` is 0."""
    trials = np.rint(ratio(mean, fraction))
    failures = trials - count
    binomial = gammaln(trials + 1) - gammaln(failures + 1) + xlogy(count, fraction)
    binomial += xlog1py(failures, -fraction)
    poisson = xlogy(count, mean) - mean
    return np.asarray(np.where(fraction > 0, binomial, poisson) - gammaln(count + 1))
