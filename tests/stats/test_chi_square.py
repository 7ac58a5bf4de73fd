import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2_contingency, chisquare
from scipy.stats.contingency import association

from mirrorpoll import stats
from tests.stats.oracles import random_pairs


@pytest.mark.parametrize("correction", [False, True])
@pytest.mark.parametrize("k", [2, 3, 7])
def test_agrees_with_scipy_without_the_options_nobody_chose(k, correction):
    human, simulated = random_pairs(80, k, sizes=(90, 35), concentration=0.6)
    result = stats.chi_square_test(human, simulated, correction=correction)
    v = stats.cramers_v(human, simulated, correction=correction)
    for cell, table in enumerate(np.stack([human, simulated], axis=1)):
        table = table[:, table.any(axis=0)]
        expected = chi2_contingency(table, correction=correction)
        assert result.statistic[cell] == pytest.approx(expected.statistic)
        assert result.pvalue[cell] == pytest.approx(expected.pvalue)
        assert result.df[cell] == expected.dof
        assert result.sparse[cell] == (expected.expected_freq < 5).any()
        if expected.dof:
            assert v[cell] == pytest.approx(association(table, correction=correction))


def test_exact_shares_give_the_goodness_of_fit_test():
    human, shares = np.array([30, 52, 18, 0]), np.array([0.25, 0.5, 0.25, 0])
    result = stats.chi_square_test(human, shares, exact=True)
    assert_allclose((result.statistic, result.pvalue), chisquare(human[:3], 100 * shares[:3]))
    assert np.isnan(stats.cramers_v(human, shares, exact=True))


@pytest.mark.parametrize("shares", [[1, 0, 0], [0.5, 0.5, 0]])
def test_an_answer_that_exact_shares_rule_out_gives_zero(shares):
    assert stats.chi_square_test([9, 0, 1], shares, exact=True).pvalue == 0


@pytest.mark.parametrize("exact", [False, True])
def test_one_pooled_option_gives_one(exact):
    result = stats.chi_square_test([0, 17.3], [0, 4.1], exact=exact)
    assert (result.statistic, result.pvalue) == (0, 1)


def test_an_expected_count_of_five_is_not_sparse():
    assert not stats.chi_square_test([4, 45], [6, 43]).sparse
    assert stats.chi_square_test([4, 45], [5, 44]).sparse
