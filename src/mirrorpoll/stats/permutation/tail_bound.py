"""An upper bound on p-values that are too small for resampling to measure."""

import numpy as np

from mirrorpoll.stats.arrays import Floats, Integers, batches
from mirrorpoll.stats.permutation.null import NEGLIGIBLE, Null, Window

_BATCH_COUNTS = 2**16


def tail_bound(null: Null) -> Floats:
    """A value that is never below the exact p-value.

    Each option's term of the statistic is rounded up onto steps of the threshold, and the options
    are convolved as independent counts. The sum of the others determines the last option's count,
    so that option adds only the largest chance of any one count that would reach the threshold.
    Dividing by the chance that the counts sum to `n` conditions on the sample's size.
    """
    # Each option may gain a step by rounding, so there must be more steps than options.
    steps = max(64, min(6 * null.options, 256), 2 * null.options)
    bounds = np.empty(null.cells)
    for batch in batches(null.window().width.max(axis=1) + steps, _BATCH_COUNTS):
        bounds[batch] = _chance_of_reaching(null[batch], steps)
    bounds += null.options * NEGLIGIBLE
    return np.minimum(bounds * (1 + null.rounding) / null.chance_of_sum, 1)


def _chance_of_reaching(null: Null, steps: int) -> Floats:
    window = null.window()
    # reaching[s] bounds the chance that the options taken so far add at least s steps.
    largest = np.zeros((steps + 1) * null.cells)
    np.maximum.at(largest, _slots(null, -1, window, steps), null.chances(-1, window).ravel())
    reaching = np.maximum.accumulate(largest.reshape(steps + 1, -1)[::-1])[::-1]
    for option in range(null.options - 1):
        chances = null.chances(option, window).ravel()
        adding = np.bincount(_slots(null, option, window, steps), chances, largest.size)
        adding = adding.reshape(steps + 1, -1)
        before = np.pad(reaching, ((steps, 0), (0, 0)), mode="edge")
        reaching = np.zeros((steps + 1, null.cells))
        for added in np.flatnonzero(adding.any(axis=1)):
            reaching += adding[added] * before[steps - added : before.shape[0] - added]
    return np.asarray(reaching[steps])


def _slots(null: Null, option: int, window: Window, steps: int) -> Integers:
    """For each of an option's counts, its flat index in an array of (steps, cells)."""
    part = np.minimum(null.terms(option, window) / null.threshold[:, None], 1)
    step = np.ceil(part * steps).astype(np.int64)
    return np.ravel(step * null.cells + np.arange(null.cells)[:, None])
