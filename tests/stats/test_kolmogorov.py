import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import ks_2samp, kstwo, kstwobign

from mirrorpoll import stats
from tests.stats.oracles import random_pairs


@pytest.mark.parametrize("sizes", [(1, 1), (5, 3), (12, 12), (50, 50), (7, 300)])
def test_small_samples_agree_with_scipys_exact_test(sizes):
    human, simulated = random_pairs(25, 5, sizes)
    result = stats.ks_test(human, simulated)
    for cell, pair in enumerate(zip(human, simulated, strict=True)):
        expected = ks_2samp(*(np.repeat(range(5), side) for side in pair), method="exact")
        assert result.statistic[cell] == pytest.approx(expected.statistic)
        assert result.pvalue[cell] == pytest.approx(expected.pvalue, rel=1e-9)


@pytest.mark.parametrize("alpha", [0.01, 0.05, 0.1])
def test_large_samples_reject_above_the_critical_value(alpha):
    result = stats.ks_test(*random_pairs(2000, 5, (400, 90), concentration=8), alpha=alpha)
    critical = np.sqrt(-np.log(alpha / 2) / 2) * np.sqrt(490 / (400 * 90))
    assert 0.1 < result.reject.mean() < 0.9
    assert_array_equal(result.reject, result.statistic > critical)


def test_exact_shares_give_the_one_sample_test():
    large = stats.ks_test([240, 160], [0.5, 0.5], exact=True)
    assert large.pvalue == pytest.approx(kstwobign.sf(0.1 * 20))
    small = stats.ks_test([16, 4], [0.5, 0.5], exact=True)
    assert small.pvalue == pytest.approx(kstwo.sf(0.3, 20), rel=1e-3)


def test_positions_order_merge_and_drop_options():
    listed = stats.ks_test([90, 5, 0, 5, 77], [5, 5, 85, 5, 1], positions=[2, 3, 2, 1, np.nan])
    assert_allclose((listed.statistic, listed.pvalue), (0, 1), atol=1e-12)
    reordered = stats.ks_test([30, 20, 50], [10, 60, 30], positions=[1, 2, 1.5])
    assert reordered.statistic == pytest.approx(0.4)


def test_ties_make_it_reject_far_less_often_than_alpha():
    rng = np.random.default_rng(0)
    human, simulated = (rng.multinomial(n, [0.1, 0.2, 0.4, 0.2, 0.1], 20_000) for n in (500, 100))
    assert 0 < stats.ks_test(human, simulated).reject.mean() < 0.01
