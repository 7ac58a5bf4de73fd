"""The count vectors and scores of Table 2 in Łajewska et al., RADIUS."""

import pytest

from mirrorpoll import stats

SEVEN = [56, 52, 75, 179, 91, 197, 4], [2, 0, 0, 1, 8, 510, 412]
FIVE = [2335, 2159, 273, 113, 27], [405, 517, 13, 0, 0]
THREE = [360, 935, 850], [4, 871, 60]
ALIKE = [766, 1457], [301, 634]
REVERSED = [1243, 824], [188, 747]
FOUR = [30, 236, 373, 17], [0, 703, 232, 0]


@pytest.mark.parametrize(
    ("pair", "match", "correlation", "distance"),
    [
        (SEVEN, 1, 0.6261, 0.6809),
        (FIVE, 0, 0.9360, 0.1130),
        (THREE, 1, 1, 0.4957),
        (ALIKE, 1, 1, 0.0227),
        (REVERSED, 0, 0, 0.4003),
        (FOUR, 0, 0.8689, 0.3921),
    ],
)
def test_rankings_and_distance(pair, match, correlation, distance):
    assert stats.top_rank_match(*pair) == match
    assert round(stats.rank_correlation(*pair), 4) == correlation
    assert round(stats.total_variation(*pair), 4) == distance


def test_dense_ranks_give_the_printed_correlations():
    assert round(stats.rank_correlation(*SEVEN, ties="dense"), 2) == 0.62
    assert round(stats.rank_correlation(*FIVE, ties="dense"), 2) == 0.92


def test_the_other_metrics():
    assert round(stats.chi_square_test(*ALIKE).pvalue, 3) == 0.219
    assert round(stats.cramers_v(*ALIKE), 4) == 0.0219
    assert round(stats.jensen_shannon(*REVERSED), 4) == 0.0863
    assert round(stats.wasserstein(*FOUR), 4) == 0.4180
