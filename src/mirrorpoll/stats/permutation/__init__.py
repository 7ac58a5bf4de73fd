"""The permutation test of two samples of answers."""

from mirrorpoll.stats.permutation.pvalues import PermutationResult, permutation_test

__all__ = ["PermutationResult", "permutation_test"]
