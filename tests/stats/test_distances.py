import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from numpy.testing import assert_allclose
from scipy.spatial.distance import cityblock, jensenshannon

from mirrorpoll import stats
from tests.stats.oracles import count_pairs, random_pairs

HUMAN, SIMULATED = random_pairs(60, 6, concentration=0.5)
ROWS = list(zip(HUMAN, SIMULATED, strict=True))


def test_total_variation_agrees_with_scipy():
    expected = [cityblock(h / h.sum(), s / s.sum()) / 2 for h, s in ROWS]
    assert_allclose(stats.total_variation(HUMAN, SIMULATED), expected)


def test_jensen_shannon_is_the_square_of_scipys_distance():
    expected = jensenshannon(HUMAN, SIMULATED, axis=1) ** 2
    assert_allclose(stats.jensen_shannon(HUMAN, SIMULATED), expected)


def test_entropy_is_in_bits():
    assert_allclose(stats.entropy(HUMAN), scipy.stats.entropy(HUMAN, base=2, axis=1))


@pytest.mark.parametrize("smoothing", [(0.5, 0.5), (1, 0.01), (0, 0)])
def test_kl_agrees_with_scipy_on_the_smoothed_counts(smoothing):
    expected = scipy.stats.entropy(HUMAN + smoothing[0], SIMULATED + smoothing[1], axis=1)
    assert_allclose(stats.kl_divergence(HUMAN, SIMULATED, smoothing=smoothing), expected)


def test_kl_adds_a_half_unless_told_otherwise_cell_by_cell():
    smoothed = scipy.stats.entropy([3.5, 1.5], [4.5, 0.5])
    assert stats.kl_divergence([3, 1], [4, 0]) == pytest.approx(smoothed)
    both = stats.kl_divergence([[3, 1]] * 2, [4, 0], smoothing=np.array([0.5, 0]))
    assert_allclose(both, [smoothed, np.inf])


def test_kl_does_not_smooth_padding():
    padded = stats.kl_divergence([3, 1, 0], [40, 0, 0], mask=[True, True, False])
    assert padded == stats.kl_divergence([3, 1], [40, 0])


@pytest.mark.parametrize("positions", [None, [1, 2, 1.5, 10, -3, 2]])
def test_scale_distances_follow_the_positions_in_any_order(positions):
    places = np.arange(6) if positions is None else np.array(positions)
    moved = [scipy.stats.wasserstein_distance(places, places, h, s) for h, s in ROWS]
    assert_allclose(stats.wasserstein(HUMAN, SIMULATED, positions=positions), moved)
    gaps = [np.repeat(places, h).mean() - np.repeat(places, s).mean() for h, s in ROWS]
    assert_allclose(
        stats.mean_squared_difference(HUMAN, SIMULATED, positions=positions),
        (gaps / np.ptp(places)) ** 2,
        atol=1e-15,
    )


@pytest.mark.parametrize("distance", [stats.wasserstein, stats.mean_squared_difference])
def test_an_option_without_a_position_is_left_out(distance):
    with_refusals = distance([5, 90, 3, 2], [1, 7, 4, 5], positions=[1, np.nan, 2, 3])
    assert with_refusals == pytest.approx(distance([5, 3, 2], [1, 4, 5]))
    assert np.isnan(distance([0, 9, 0], [1, 7, 4], positions=[1, np.nan, 2]))


def test_opposite_ends_are_as_far_apart_as_each_distance_goes():
    pair = [9, 0, 0, 0], [0, 0, 0, 4]
    assert stats.total_variation(*pair) == 1
    assert stats.mean_squared_difference(*pair) == 1
    assert stats.wasserstein(*pair) == 3
    assert stats.jensen_shannon(*pair) == pytest.approx(np.log(2))


@pytest.mark.parametrize(
    "distance",
    [stats.total_variation, stats.jensen_shannon, stats.wasserstein, stats.mean_squared_difference],
)
@given(count_pairs())
def test_distances_are_symmetric_and_see_only_shares(distance, pair):
    human, simulated = pair
    assert distance(human, human * 3) == pytest.approx(0, abs=1e-12)
    assert distance(human, simulated) == pytest.approx(distance(simulated * 0.37, human), abs=1e-12)


@given(count_pairs())
def test_known_inequalities_hold_between_the_distances(pair):
    tvd, slack = stats.total_variation(*pair), 1e-12
    assert 2 * tvd**2 <= stats.kl_divergence(*pair, smoothing=0) + slack  # Pinsker
    assert stats.jensen_shannon(*pair) <= tvd * np.log(2) + slack  # Lin
    assert stats.ks_test(*pair).statistic <= tvd + slack <= stats.wasserstein(*pair) + 2 * slack
