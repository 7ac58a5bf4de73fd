"""Statistics that compare two sets of answers.

Each takes counts with the options on the last axis; leading axes broadcast. One pair of count
vectors, a cell, gives a plain float. A cell with no answers, or with a NaN count, gives NaN.
Counts that are negative, infinite or of unequal length raise `InputError`.
"""

from mirrorpoll.stats.chi_square import chi_square_test, cramers_v
from mirrorpoll.stats.distances import (
    entropy,
    jensen_shannon,
    kl_divergence,
    mean_squared_difference,
    total_variation,
    wasserstein,
)
from mirrorpoll.stats.kolmogorov import ks_test
from mirrorpoll.stats.permutation import permutation_test
from mirrorpoll.stats.ranking import rank_correlation, top_rank_match

__all__ = [
    "chi_square_test",
    "cramers_v",
    "entropy",
    "jensen_shannon",
    "kl_divergence",
    "ks_test",
    "mean_squared_difference",
    "permutation_test",
    "rank_correlation",
    "top_rank_match",
    "total_variation",
    "wasserstein",
]
