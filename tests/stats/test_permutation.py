import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import MonteCarloMethod, chi2_contingency

from mirrorpoll import stats
from mirrorpoll.stats.multiplicity import benjamini_hochberg
from mirrorpoll.survey import InputError
from tests.stats.oracles import count_pairs

pytestmark = pytest.mark.filterwarnings("error")

FIVE = [0.1, 0.2, 0.4, 0.2, 0.1]
NINE = np.arange(1, 10) / 45
RESAMPLED = [90, 80, 70, 60, 50, 40, 30, 20], [40, 50, 25, 40, 15, 30, 10, 20]


def samples(p, q, n1, n2, cells, seed=0):
    rng = np.random.default_rng(seed)
    return rng.multinomial(n1, p, cells), rng.multinomial(n2, q, cells)


@pytest.fixture(scope="module")
def mixed_cells():
    """Weighted counts of every size, number of options and distance, some against exact shares."""
    rng = np.random.default_rng(0)
    real = np.arange(9) < rng.integers(2, 10, (150, 1))
    p = rng.gamma(1.5, size=(150, 9)) * real
    q = p * np.exp(rng.normal(size=p.shape) * rng.choice([0, 0.3, 1.5], (150, 1)))
    p, q = (shares / shares.sum(axis=1, keepdims=True) for shares in (p, q))
    human = rng.multinomial(rng.choice([12, 150, 2000], 150), p) * 0.75
    exact = rng.random(150) < 0.3
    simulated = np.where(exact[:, None], q, rng.multinomial(rng.choice([10, 100, 900], 150), q))
    return human, simulated, exact, stats.permutation_test(human, simulated, exact=exact).pvalue


@pytest.mark.parametrize(("p", "n2"), [(FIVE, 100), (FIVE, 2000), (NINE, 100)])
def test_agrees_with_scipys_monte_carlo_test(p, n2):
    human, simulated = samples(p, np.array(p) * 0.9 + 0.1 / len(p), 800, n2, 12)
    result = stats.permutation_test(human, simulated)
    method = MonteCarloMethod(n_resamples=19_999, rng=np.random.default_rng(0))
    for cell, table in enumerate(np.stack([human, simulated], axis=1)):
        statistic, pvalue, *_ = chi2_contingency(table, correction=False, method=method)
        assert result.statistic[cell] == pytest.approx(statistic)
        assert result.pvalue[cell] == pytest.approx(pvalue, rel=0.15, abs=0.004)


@pytest.mark.slow
@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("p", "n1", "n2", "fewest"),
    [
        (FIVE, 150, 100, 0.035),
        (NINE, 300, 100, 0.035),
        ([0.97, 0.03], 60, 30, 0),
        ([0.96, 0.02, 0.01, 0.01], 1000, 20, 0),
        ([0.5, 0.5], 5, 5, 0),
    ],
)
def test_a_true_null_is_rejected_at_the_nominal_rate(p, n1, n2, fewest, exact):
    human, simulated = samples(p, p, n1, n2, 4000)
    result = stats.permutation_test(human, p if exact else simulated, exact=exact, n_resamples=999)
    assert fewest <= np.mean(result.pvalue <= 0.05) <= 0.06
    for alpha in (0.01, 0.2, 0.5):
        assert np.mean(result.pvalue <= alpha) <= alpha + 3 * np.sqrt(alpha / 4000)


@pytest.mark.slow
@pytest.mark.parametrize(("p", "shift"), [(FIVE, 0.35), (NINE, 0.5)])
def test_has_the_power_of_the_chi_square_test(p, shift):
    pair = samples(p, np.array(p) * (1 - shift) + shift / len(p), 800, 150, 1000)
    power = np.mean(stats.chi_square_test(*pair).pvalue <= 0.05)
    assert 0.3 < power < 0.9
    assert np.mean(stats.permutation_test(*pair).pvalue <= 0.05) == pytest.approx(power, abs=0.02)


@pytest.mark.parametrize("p", [FIVE, NINE])
def test_forty_grossly_wrong_cells_survive_adjustment_among_thirty_thousand(p):
    wrong = samples(p, np.roll(p, len(p) // 2), 800, 100, 40)
    others = np.random.default_rng(0).random(29_960)
    adjusted = benjamini_hochberg(np.r_[stats.permutation_test(*wrong).pvalue, others])
    assert (adjusted[:40] <= 0.05).all()


def test_a_cell_does_not_depend_on_the_other_cells(mixed_cells):
    human, simulated, exact, together = mixed_cells
    alone = [
        stats.permutation_test(h, s, exact=known).pvalue
        for h, s, known in zip(human, simulated, exact, strict=True)
    ]
    assert_array_equal(alone, together)


def test_the_order_of_cells_and_options_and_padding_do_not_matter(mixed_cells):
    human, simulated, exact, expected = mixed_cells
    rng = np.random.default_rng(1)
    cells, options = rng.permutation(150), rng.permutation(12)
    shuffled = [np.pad(side, ((0, 0), (0, 3)))[cells][:, options] for side in (human, simulated)]
    assert_array_equal(
        stats.permutation_test(*shuffled, exact=exact[cells]).pvalue, expected[cells]
    )


def test_rounding_in_weighted_counts_does_not_matter(mixed_cells):
    human, simulated, exact, expected = mixed_cells
    noise = 1 + np.random.default_rng(1).normal(0, 1e-15, (2, *human.shape))
    pvalues = stats.permutation_test(human * noise[0], simulated * noise[1], exact=exact).pvalue
    assert_allclose(pvalues, expected, atol=1e-10)


def test_one_seed_gives_one_result():
    pvalues = [stats.permutation_test(*RESAMPLED, rng=seed).pvalue for seed in (0, 0, 1, 2, 3)]
    assert pvalues[0] == pvalues[1] == stats.permutation_test(*RESAMPLED).pvalue
    assert stats.permutation_test(*RESAMPLED, rng=np.random.default_rng(1)).pvalue == pvalues[2]
    assert len(set(pvalues)) > 2


@pytest.mark.parametrize("n_resamples", [19, 99, 999])
def test_a_resampled_p_value_counts_the_observed_table(n_resamples):
    count = stats.permutation_test(*RESAMPLED, n_resamples=n_resamples).pvalue * (1 + n_resamples)
    assert count == pytest.approx(round(count))
    assert count >= 1


def test_ties_with_the_observed_statistic_count():
    assert stats.permutation_test([59, 1], [30, 0]).pvalue == 1
    assert stats.permutation_test([3, 0], [0, 3]).pvalue == 0.1
    assert stats.permutation_test([19, 0], [0, 1]).pvalue == 0.05


def test_fractional_counts_are_made_whole():
    fractional = stats.permutation_test([10.6, 4.3, 5.2], [2.2, 6.4, 3.3])
    whole = stats.permutation_test([11, 4, 5], [2, 7, 3])
    assert (fractional.statistic, fractional.pvalue) == (whole.statistic, whole.pvalue)


def test_an_answer_that_exact_shares_rule_out_gives_zero():
    human = [[40, 0], [39, 1], [39.8, 0.2]]
    assert stats.permutation_test(human, [1, 0], exact=True).pvalue.tolist() == [1, 0, 0]


@pytest.mark.parametrize("share", [1e-5, 1e-12, 1e-40, 1e-320])
def test_an_answer_that_exact_shares_all_but_rule_out(share):
    pvalue = stats.permutation_test([60, 39, 1], [0.6, 0.4, share], exact=True).pvalue
    # About 100 * share of samples have that answer, and most of them are as extreme.
    assert 50 * share <= pvalue <= max(1000 * share, 1e-25)


def test_a_hundred_options():
    p = np.full(100, 0.01)
    pair = samples(p, [p, np.r_[p[:50] * 2, p[50:] * 0]], 3000, 1000, 2)
    alike, apart = stats.permutation_test(*pair).pvalue
    assert alike == pytest.approx(stats.chi_square_test(*pair).pvalue[0], abs=0.07)
    assert 0 < apart < 1e-10


def test_weighted_totals_beyond_any_sample_are_refused():
    with pytest.raises(InputError, match="numbers of respondents"):
        stats.permutation_test([3e11, 2e11], [30, 20])


@given(count_pairs(most=12))
def test_the_two_sides_play_the_same_part(pair):
    forward, backward = stats.permutation_test(*pair), stats.permutation_test(*pair[::-1])
    assert 0 < forward.pvalue <= 1
    assert forward.statistic == pytest.approx(stats.chi_square_test(*pair).statistic, abs=1e-9)
    assert forward.pvalue == pytest.approx(backward.pvalue, rel=0.2, abs=0.005)
