import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binom, pearsonr, rankdata

from mirrorpoll import stats
from tests.stats.oracles import count_pairs, random_pairs


@pytest.mark.parametrize("ties", ["average", "dense"])
def test_rank_correlation_agrees_with_scipy_on_tied_counts(ties):
    human, simulated = random_pairs(200, 6, sizes=(13, 8))
    ranks = [rankdata(side, method=ties, axis=1) for side in (human, simulated)]
    expected = (pearsonr(*ranks, axis=1).statistic + 1) / 2
    assert_allclose(stats.rank_correlation(human, simulated, ties=ties), expected, atol=1e-12)


def test_a_flat_side_scores_a_half_unless_the_shares_are_equal():
    assert stats.rank_correlation([4, 4, 4], [1, 2, 3]) == 0.5
    assert stats.rank_correlation([1, 2, 3], [4, 4, 4], flat=0) == 0
    assert stats.rank_correlation([4, 4, 4], [9, 9, 9], flat=0) == 1


def test_rounding_in_weighted_counts_does_not_break_a_tie():
    weighted = [(0.1 + 0.2) * 100, 30, 5]
    assert weighted[0] != weighted[1]
    assert stats.rank_correlation(weighted, [7, 7, 1]) == 1
    assert stats.top_rank_match([900, 50, 50], weighted) == 0


@given(count_pairs(most=6))
def test_masked_padding_changes_no_ranking(pair):
    padded = [np.pad(side, (1, 2)) for side in pair]
    mask = np.pad(np.ones(pair[0].size, dtype=bool), (1, 2))
    for ties in ("average", "dense"):
        plain = stats.rank_correlation(*pair, ties=ties)
        assert stats.rank_correlation(*padded, ties=ties, mask=mask) == pytest.approx(plain)
    for strict in (False, True):
        plain = stats.top_rank_match(*pair, strict_ties=strict)
        assert stats.top_rank_match(*padded, strict_ties=strict, mask=mask) == plain


def top_group(human):
    return stats.top_rank_match(np.asarray(human)[..., None, :], np.eye(np.shape(human)[-1]))


@pytest.mark.parametrize("n", [1, 3, 12, 150, 5000])
def test_the_top_group_follows_scipys_binomial_quantiles(n):
    human, _ = random_pairs(300, 4, sizes=(n, 1), concentration=8)
    low, high = binom.interval(0.95, n, human / n)
    assert_array_equal(top_group(human), high >= low.max(axis=1, keepdims=True))


def test_the_top_group_is_that_of_a_real_bootstrap():
    human = np.array([100, 82, 60, 20])
    resampled = np.random.default_rng(0).multinomial(human.sum(), human / human.sum(), 20_000)
    low, high = np.percentile(resampled, [2.5, 97.5], axis=0)
    assert top_group(human).tolist() == (high >= low[0]).tolist() == [1, 1, 0, 0]


def test_tied_simulated_leaders_must_all_be_in_the_top_group():
    human = [300, 295, 290, 20]
    assert stats.top_rank_match(human, [5, 5, 1, 1]) == 1
    assert stats.top_rank_match(human, [5, 1, 1, 5]) == 0


def test_strict_ties_must_be_the_whole_top_group():
    human = [300, 295, 290, 20]
    simulated = [[5, 5, 1, 1], [5, 5, 5, 1], [1, 5, 1, 1]]
    assert stats.top_rank_match(human, simulated, strict_ties=True).tolist() == [0, 1, 1]


def test_exact_human_shares_have_only_their_leaders_on_top():
    matches = stats.top_rank_match([0.41, 0.39, 0.2], np.eye(3), exact_human=True)
    assert matches.tolist() == [1, 0, 0]
