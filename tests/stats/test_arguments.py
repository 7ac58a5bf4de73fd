"""What every public statistic does with the shapes and mistakes that it is given."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

from mirrorpoll import stats
from mirrorpoll.survey import InputError, MirrorpollWarning
from tests.stats.oracles import count_pairs, random_pairs

pytestmark = pytest.mark.filterwarnings("error")

PAIRWISE = sorted(set(stats.__all__) - {"entropy"})
NEED_ORDER = {"ks_test", "mean_squared_difference", "wasserstein"}
NEED_SIZE = ["chi_square_test", "kl_divergence", "ks_test", "permutation_test", "top_rank_match"]


def value(name, human, simulated):
    result = getattr(stats, name)(human, simulated)
    return getattr(result, "pvalue", result)


@pytest.mark.parametrize("name", PAIRWISE)
class TestEveryStatistic:
    def test_one_cell_gives_a_plain_float(self, name):
        assert type(value(name, [12, 30, 8], (4, 9, 7))) is float

    def test_leading_axes_broadcast(self, name):
        human, simulated = random_pairs(3, 4, sizes=(60, 25))
        expected = [[value(name, h, s) for s in simulated[:2]] for h in human]
        assert_allclose(value(name, human[:, None], simulated[:2]), expected, rtol=1e-12)

    def test_an_empty_cell_is_undefined_and_spoils_no_other(self, name):
        human = [[0, 0], [5, 3], [np.nan, np.nan], [np.nan, 3], [5, 3], [5, 3]]
        simulated = [[2, 6], [0, 0], [2, 6], [2, 6], [2, np.nan], [2, 6]]
        assert_allclose(value(name, human, simulated), [np.nan] * 5 + [value(name, [5, 3], [2, 6])])

    def test_no_cells_give_no_values(self, name):
        assert value(name, np.empty((0, 4)), np.empty((0, 4))).shape == (0,)

    def test_one_respondent_or_one_option_is_enough(self, name):
        assert np.isfinite([value(name, [1, 0], [0, 1]), value(name, [7], [2])]).all()

    @pytest.mark.parametrize(
        ("human", "simulated", "message"),
        [
            ([3, -1], [1, 2], r"`human` holds -1 at index \[1\]"),
            ([3, 1], [np.inf, 2], "`simulated` holds inf"),
            ([3, 1, 2], [4], "`human` has 3 options and `simulated` has 1"),
            ([[3, 1]] * 2, [[3, 1]] * 3, r"shape \(2, 2\).*shape \(3, 2\)"),
            (["yes", "no"], [1, 2], "`human` must be numbers"),
            ([[1, 2], [3]], [1, 2], "rows of equal length"),
            (5, 3, "one count for each option"),
            ([], [], "one count for each option"),
        ],
    )
    def test_bad_counts_are_refused(self, name, human, simulated, message):
        with pytest.raises(InputError, match=message):
            value(name, human, simulated)

    def test_pandas_counts_in_different_orders_are_refused(self, name):
        human = pd.Series(list("aaab")).value_counts()
        simulated = pd.Series(list("abbb")).value_counts()
        with pytest.raises(InputError, match="reindex"):
            value(name, human, simulated)
        assert value(name, human, simulated.reindex(human.index)) == value(name, [3, 1], [1, 3])


@given(count_pairs())
@pytest.mark.slow
def test_the_order_of_unordered_options_does_not_matter(pair):
    order = np.random.default_rng(0).permutation(pair[0].size)
    for name in set(PAIRWISE) - NEED_ORDER:
        shuffled = value(name, pair[0][order], pair[1][order])
        assert shuffled == pytest.approx(value(name, *pair), abs=1e-12), name


@pytest.mark.parametrize("name", [*NEED_SIZE, "cramers_v"])
def test_shares_in_place_of_counts_draw_a_warning(name):
    with pytest.warns(MirrorpollWarning, match="multiply them by the sample size"):
        value(name, [0.2, 0.5, 0.29], [20, 30, 50])


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("rank_correlation", {"ties": "min"}),
        ("rank_correlation", {"mask": [True] * 3}),
        ("kl_divergence", {"smoothing": -1}),
        ("kl_divergence", {"smoothing": (1, 1, 1)}),
        ("wasserstein", {"positions": [1, 2, 3]}),
        ("wasserstein", {"positions": [1]}),
        ("wasserstein", {"positions": [1, np.inf]}),
        ("ks_test", {"alpha": 5}),
        ("chi_square_test", {"exact": [True, False]}),
        ("permutation_test", {"n_resamples": 0}),
        ("permutation_test", {"n_resamples": 99.5}),
        ("permutation_test", {"rng": -1}),
        ("permutation_test", {"rng": "seed"}),
    ],
)
def test_a_bad_option_is_named(name, option):
    with pytest.raises(InputError, match=f"`{next(iter(option))}`"):
        getattr(stats, name)([5, 3], [2, 6], **option)
