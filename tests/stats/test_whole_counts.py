import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mirrorpoll.stats.arrays import whole_counts
from tests.stats.oracles import count_pairs


def test_spare_answers_go_to_the_largest_remainders():
    assert whole_counts([0.46, 0.37, 0.17], 10).tolist() == [4, 4, 2]
    assert whole_counts([1, 1, 1, 0], 100.2).tolist() == [34, 33, 33, 0]


def test_a_cell_with_any_answer_keeps_one():
    assert whole_counts([0.3, 0.7], 0.2).tolist() == [0, 1]


def test_undefined_cells_are_zero():
    shares = [[np.nan, np.nan], [0, 0], [0.5, 0.5], [0.5, 0.5], [0.5, 0.5]]
    assert not whole_counts(shares, [9, 9, np.nan, np.inf, 0]).any()


@given(count_pairs(), st.integers(1, 10**6))
def test_counts_sum_to_n_and_stay_within_one_of_their_quota(pair, n):
    shares = pair[0] / pair[0].sum()
    counts = whole_counts(shares, n + 0.3)
    assert counts.sum() == n
    assert (np.abs(counts - shares * n) < 1).all()
    assert whole_counts(shares, pair[0].sum()).tolist() == pair[0].tolist()
