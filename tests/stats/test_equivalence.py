import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binom

from mirrorpoll.stats import total_variation
from mirrorpoll.stats.equivalence import equivalence_rate, respondents_needed, tvd_floor, tvd_upper
from mirrorpoll.survey import InputError

EVEN = [0.2] * 5
SKEWED = [0.6, 0.25, 0.1, 0.04, 0.01]
NEAR_UNANIMOUS = [0.97, 0.03]


def distances(p, q, n1, n2, draws=20_000):
    rng = np.random.default_rng(0)
    return total_variation(
        rng.multinomial(n1, p, draws), q if np.isinf(n2) else rng.multinomial(n2, q, draws)
    )


@pytest.mark.parametrize("p", [EVEN, SKEWED, NEAR_UNANIMOUS, [0.05] * 20])
@pytest.mark.parametrize("sizes", [(1000, 100), (60, 30), (8, 500), (1, 1), (40, np.inf)])
def test_the_floor_is_the_mean_distance_between_samples(p, sizes):
    drawn = distances(p, p, *sizes)
    error = 4 * drawn.std() / np.sqrt(drawn.size)
    assert tvd_floor(p, *sizes) == pytest.approx(drawn.mean(), abs=error + 0.01 * drawn.mean())


@pytest.mark.parametrize(("n1", "n2"), [(3, 2), (39, 39), (41, 41), (100, 100), (2000, 100)])
def test_the_floor_is_within_one_percent_of_the_exact_sum(n1, n2):
    share = np.r_[1e-6, 1e-3, np.arange(1, 100) / 100]
    x, y = np.arange(n1 + 1), np.arange(n2 + 1)
    gaps = np.abs(x[:, None] / n1 - y / n2)
    exact = (binom.pmf(x, n1, share[:, None]) @ gaps * binom.pmf(y, n2, share[:, None])).sum(axis=1)
    floor = tvd_floor(np.column_stack([share, 1 - share]), n1, n2)
    assert_allclose(floor, exact, rtol=0.01)
    assert_allclose(floor[:3], exact[:3], rtol=1e-5)
    sparse = min(n1, n2) * share * (1 - share) < 10
    assert_allclose(floor[sparse], exact[sparse], rtol=0.002)


def test_there_is_no_floor_without_noise():
    assert tvd_floor([0, 12, 0], 12, 30) == 0
    assert tvd_floor(SKEWED, np.inf, np.inf) == 0


def test_the_upper_bound_follows_its_formula_up_to_one():
    assert tvd_upper(0.05, 400, 100) == pytest.approx(0.05 + 1.644854 * 0.0125**0.5 / 2)
    assert tvd_upper(0.05, 400, np.inf, 0.025) == pytest.approx(0.05 + 1.959964 / 40)
    assert tvd_upper(0.9, 4, 4) == 1


@pytest.mark.parametrize(
    ("p", "q"),
    [
        ([0.45, 0.55], [0.55, 0.45]),
        ([0.5, 0.5], [0.6, 0.4]),
        ([0.97, 0.03], [0.87, 0.13]),
        (EVEN, [0.25, 0.25, 0.2, 0.15, 0.15]),
    ],
)
@pytest.mark.parametrize("sizes", [(300, 200), (1000, 1000), (20_000, 5000), (500, np.inf)])
def test_a_cell_at_the_margin_is_rarely_called_equivalent(p, q, sizes):
    assert total_variation(p, q) == pytest.approx(0.1)
    assert np.mean(tvd_upper(distances(p, q, *sizes), *sizes) < 0.1) <= 0.06


def test_no_sample_size_lifts_false_equivalence_above_six_percent():
    # Two even options against exact shares are the worst case, as the counts are coarsest there.
    n, count = np.arange(50, 800)[:, None], np.arange(800)
    equivalent = tvd_upper(np.abs(count / n - 0.6), n, np.inf) < 0.1
    assert 0.05 < (binom.pmf(count, n, 0.5) * equivalent).sum(axis=1).max() <= 0.06


def test_the_rate_for_five_even_options_and_a_thousand_people():
    rates = equivalence_rate(EVEN, 1000, [100, 200, 500, 1000])
    assert np.round(rates * 100).tolist() == [0, 13, 76, 97]


@pytest.mark.parametrize("p", [EVEN, SKEWED, NEAR_UNANIMOUS, [0.5, 0.5], [0.1] * 10, [1, 0]])
@pytest.mark.parametrize("sizes", [(50, 50), (1003, 200), (701, 500), (2000, 1501), (400, np.inf)])
def test_the_rate_agrees_with_draws(p, sizes):
    drawn = np.mean(tvd_upper(distances(p, p, *sizes), *sizes) < 0.1)
    assert equivalence_rate(p, *sizes) == pytest.approx(drawn, abs=0.03)


@pytest.mark.parametrize("p", [EVEN, SKEWED, NEAR_UNANIMOUS, [1, 0]])
def test_respondents_needed_is_the_first_size_that_reaches_the_rate(p):
    needed = respondents_needed(p, 1500, margin=0.08, alpha=0.1, rate=0.9)
    short, enough = equivalence_rate(p, 1500, [needed - 1, needed], margin=0.08, alpha=0.1)
    assert short < 0.9 <= enough


def test_no_number_of_respondents_makes_up_for_too_few_people():
    assert respondents_needed(EVEN, 150) == np.inf
    assert equivalence_rate(EVEN, 150, np.inf) < 0.8


@pytest.mark.parametrize("n", [np.nan, 0])
def test_a_cell_without_a_size_is_undefined(n):
    values = [
        *(f(p, 100, n) for f in (tvd_floor, equivalence_rate) for p in (EVEN, [1, 0])),
        tvd_upper(0.1, n, 100),
        respondents_needed(EVEN, n),
    ]
    assert np.isnan(values).all()


def test_a_cell_without_shares_is_undefined():
    empty = [[0, 0], [np.nan, np.nan]]
    values = tvd_floor(empty, 9, 9), equivalence_rate(empty, 9, 9), respondents_needed(empty, 900)
    assert np.isnan(values).all()


def test_refuses_a_margin_in_percent_and_a_negative_size():
    with pytest.raises(InputError, match="`margin` must be a number between 0 and 1, not 10"):
        equivalence_rate(EVEN, 100, 100, margin=10)
    with pytest.raises(InputError, match="`n2`"):
        tvd_floor(EVEN, 100, -1)
