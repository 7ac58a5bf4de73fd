"""Enumeration, the tail bound and resampling, each against a plain sum over all tables."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from numpy.testing import assert_allclose
from scipy.stats import binom, hypergeom, kstest

from mirrorpoll import stats
from mirrorpoll.stats.permutation.enumeration import enumerated_pvalues
from mirrorpoll.stats.permutation.pvalues import padded_null
from mirrorpoll.stats.permutation.resampling import resampled_pvalues
from mirrorpoll.stats.permutation.streams import keys_of, uniform_words
from mirrorpoll.stats.permutation.tail_bound import tail_bound
from tests.stats.oracles import all_samples, all_tables, count_pairs, tail_chances

pytestmark = pytest.mark.filterwarnings("error")

# Pooled counts, or exact shares, and the size of the sample drawn from them.
CASES = [
    ([87, 3], 30),
    ([400, 350], 150),
    ([10, 10, 10], 15),
    ([300, 150, 2], 60),
    ([40, 25, 25, 1], 30),
    ([500, 300, 200, 100, 30], 25),
    ([3, 1, 1, 2, 6, 9, 1], 9),
    ([2] * 10, 6),
    ([0.97, 0.03], 200),
    ([0.5, 0.3, 0.2], 700),
    ([0.25] * 4, 24),
    ([0.7, 0.29, 0.00999, 0.00001], 30),
    ([0.3, 0.2, 0.2, 0.1, 0.1, 0.1], 12),
]


@pytest.fixture(scope="module", params=CASES, ids=str)
def tables(request):
    """Tables from the likeliest to the most extreme, with their exact p-values."""
    source, n = np.array(request.param[0]), request.param[1]
    exact = source.dtype.kind == "f"
    samples, chances, statistics = (all_samples if exact else all_tables)(source, n)
    pvalues = tail_chances(chances, statistics)
    ranked = np.argsort(statistics)[np.count_nonzero(statistics < 1e-6) :]
    chosen = ranked[np.unique(np.geomspace(1, ranked.size, 150).astype(int)) - 1]
    first = samples[chosen].astype(float)
    second = np.broadcast_to(source, first.shape) if exact else source - first
    return first, second, np.full(chosen.size, exact), pvalues[chosen]


def test_enumeration_is_exact_to_within_its_stated_rounding(tables):
    *arguments, expected = tables
    null = padded_null(*arguments)
    assert (np.abs(enumerated_pvalues(null) - expected) <= null.rounding).all()
    assert null.rounding.max() < 1e-10


def test_the_tail_bound_is_never_below_the_exact_p_value(tables):
    *arguments, expected = tables
    assert (tail_bound(padded_null(*arguments)) >= expected).all()


def test_the_tail_bound_settles_tables_far_out(tables):
    *arguments, expected = tables
    assert (tail_bound(padded_null(*arguments))[expected < 1e-8] < 1e-4).all()


def test_resampling_finds_the_exact_p_value_to_within_chance(tables):
    *arguments, expected = tables
    resampled = resampled_pvalues(padded_null(*arguments), 9999, seed=0)
    draws = 500 / np.maximum(expected, 500 / 9999)
    error = np.sqrt(expected * np.abs(1 - expected) / draws)
    assert (np.abs(resampled - expected) <= 4 * error + 4 / draws).all()


def test_the_test_gives_the_exact_p_value_or_a_bound_far_out(tables):
    first, second, exact, expected = tables
    pvalues = stats.permutation_test(first, second, exact=exact).pvalue
    far = expected < 1e-4
    assert_allclose(pvalues[~far], expected[~far], atol=1e-10)
    assert (pvalues[far] >= expected[far] * 0.999).all()
    assert (pvalues[far] < 1e-4).all()


@pytest.mark.slow
@settings(max_examples=200)
@given(count_pairs(most=4))
def test_any_small_table_gets_its_exact_p_value_and_a_true_bound(pair):
    chosen = pair[0] + pair[1] > 0
    small, large = sorted((side[chosen] for side in pair), key=sum)
    assume(small.size > 1)
    samples, chances, statistics = all_tables(small + large, small.sum())
    (expected,) = tail_chances(chances, statistics)[(samples == small).all(axis=1)]
    assert stats.permutation_test(*pair).pvalue == pytest.approx(expected, abs=1e-10)
    null = padded_null(small[None] * 1.0, large[None] * 1.0, np.array([False]))
    assert null.threshold[0] <= 0 or tail_bound(null)[0] >= expected - 1e-15


def test_resampling_has_no_bias():
    samples, chances, statistics = all_tables([60, 45, 30, 12, 3], 20)
    pvalues = tail_chances(chances, statistics)
    chosen = np.flatnonzero((pvalues > 0.01) & (pvalues < 0.035))[:200]
    first = samples[chosen].astype(float)
    null = padded_null(first, [60, 45, 30, 12, 3] - first, np.zeros(200, dtype=bool))
    larger = resampled_pvalues(null, 9999, seed=1) * 10_000 - 1
    z = (larger - 9999 * pvalues[chosen]) / binom.std(9999, pvalues[chosen])
    assert abs(z.mean()) < 3.5 / np.sqrt(200)
    assert 0.8 < z.std() < 1.2  # cells that shared their draws would err together


@pytest.mark.parametrize("n", [10**4, 10**6])
def test_large_samples_agree_with_the_hypergeometric_law(n):
    gap = int(1.5 * n**0.5)
    human, simulated = np.array([[n + gap, n - gap]]), np.array([[n - gap, n + gap]])
    expected = 2 * hypergeom.cdf(n - gap, 4 * n, 2 * n, 2 * n)
    null = padded_null(human * 1.0, simulated * 1.0, np.array([False]))
    assert stats.permutation_test(human[0], simulated[0]).pvalue == pytest.approx(
        expected, rel=1e-4
    )
    assert resampled_pvalues(null, 199_999, seed=0)[0] == pytest.approx(expected, rel=0.15)
    assert tail_bound(null)[0] >= expected


def test_streams_are_uniform_unrelated_and_addressable():
    keys = keys_of(0, np.array([[5, 7], [7, 5], [5, 8]]))
    words = np.vstack([uniform_words(keys, stream, 0, 20_000) for stream in range(3)])
    assert kstest(words.ravel() / 2**32, "uniform").pvalue > 0.001
    neighbours = np.vstack([words[:, 1:], words[:, :-1]])
    assert np.abs(np.corrcoef(neighbours) - np.eye(18)).max() < 0.03
    assert (uniform_words(keys[1:], 0, 100, 200) == words[1:3, 100:200]).all()
