"""Slow, plain answers to check the statistics against, and tables to check them on."""

from itertools import combinations
from math import comb

import numpy as np
from hypothesis import strategies as st
from scipy.stats import multinomial


def compositions(n, k):
    """Every way to put `n` answers into `k` options."""
    bars = np.array(list(combinations(range(n + k - 1), k - 1))).reshape(-1, k - 1)
    return np.diff(bars, axis=1, prepend=-1, append=n + k - 1) - 1


def all_tables(pooled, n):
    """Every sample of `n` from the pooled answers, with its chance and its table's chi-square."""
    pooled, total = np.array(pooled), int(sum(pooled))
    samples = compositions(n, len(pooled))
    samples = samples[(samples <= pooled).all(axis=1)]
    ways = np.array([[float(comb(int(c), x)) for x in range(n + 1)] for c in pooled])
    chances = ways[np.arange(len(pooled)), samples].prod(axis=1) / float(comb(total, n))
    expected = pooled * n / total
    squares = (samples - expected) ** 2
    return samples, chances, (squares / expected + squares / (pooled - expected)).sum(axis=1)


def all_samples(shares, n):
    """Every sample of `n` from exact shares, with its chance and its chi-square."""
    samples, expected = compositions(n, len(shares)), n * np.array(shares)
    statistics = ((samples - expected) ** 2 / expected).sum(axis=1)
    return samples, multinomial.pmf(samples, n, shares), statistics


def tail_chances(chances, statistics):
    """Each table's exact p-value."""
    order = np.argsort(-statistics)
    as_large = np.searchsorted(-statistics[order], -statistics + 1e-9 * (1 + statistics), "right")
    return np.cumsum(chances[order])[as_large - 1]


def random_pairs(cells, k, sizes=(200, 80), seed=0, concentration=2.0):
    """Counts from two unrelated distributions per cell."""
    rng = np.random.default_rng(seed)
    return [rng.multinomial(n, rng.dirichlet(np.full(k, concentration), cells)) for n in sizes]


@st.composite
def count_pairs(draw, most=60):
    """Two vectors of counts over the same options, neither empty."""
    k = draw(st.integers(1, 7))
    side = st.lists(st.integers(0, most), min_size=k, max_size=k).filter(any).map(np.array)
    return draw(side), draw(side)
