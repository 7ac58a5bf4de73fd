"""Exact p-values, by summing over the tables that are less extreme than the observed one.

Those tables are the lattice points inside an ellipsoid, far fewer than all tables. Options are
fixed one at a time, and a branch ends as soon as no completion can stay below the threshold, as in
the network algorithm of Mehta and Patel (1983). The last two options are summed by look-up.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import gammaln

from mirrorpoll.stats.arrays import Floats, Integers, batches
from mirrorpoll.stats.permutation.null import Null

_BATCH_WORK = 2**21


class _Branches(NamedTuple):
    """Tables whose first options are fixed."""

    cell: Integers
    left: Integers  # answers still to place
    slack: Floats  # the threshold, less the smallest statistic of any completion
    chance: Floats


class _Ellipsoid:
    """The tables whose statistic is below the threshold.

    With `left` answers to place, a count uses `(count - left * share)^2 / spread` of the slack.
    """

    def __init__(self, null: Null) -> None:
        onward = np.cumsum(null.variance[:, ::-1], axis=1)[:, ::-1]
        self.null = null
        self.share = null.variance[:, :-1] / onward[:, :-1]
        self.spread = self.share * onward[:, 1:]
        self.window = null.window(np.sqrt(null.threshold[:, None] * null.variance))

        # The answers that can be left for the last two options.
        pair = null.expected[:, -2] + null.expected[:, -1]
        reach = np.sqrt(null.threshold * onward[:, -2] * (1 - onward[:, -2] / onward[:, 0]))
        fewest = np.maximum(pair - reach - 1, null.n - self.window.high[:, :-2].sum(axis=1))
        most = np.minimum(pair + reach + 1, null.n - self.window.low[:, :-2].sum(axis=1))
        self.fewest_left = np.maximum(fewest, 0).astype(np.int64)
        self.rows = np.maximum(most.astype(np.int64) - self.fewest_left + 1, 1)

    def counts(self, branches: _Branches, option: int) -> tuple[Floats, Integers, Integers]:
        """Per branch, the option's ideal count, its lowest possible one, and how many there are."""
        cell = branches.cell
        centre = branches.left * self.share[cell, option]
        radius = np.sqrt(branches.slack * self.spread[cell, option])
        low = np.maximum(np.ceil(centre - radius), self.window.low[cell, option])
        high = np.minimum(np.floor(centre + radius), self.window.high[cell, option])
        number = np.maximum(np.minimum(high, branches.left) - low + 1, 0)
        return centre, low.astype(np.int64), number.astype(np.int64)

    def fix(self, branches: _Branches, option: int) -> _Branches:
        """Split each branch by the option's count."""
        centre, low, number = self.counts(branches, option)
        parent = np.repeat(np.arange(number.size), number)
        count = np.arange(parent.size) - (np.cumsum(number) - number - low)[parent]
        cell = branches.cell[parent]
        used = (count - centre[parent]) ** 2 / self.spread[cell, option]
        chance = self.null.chances(option, self.window)[cell, count - self.window.low[cell, option]]
        return _Branches(
            cell,
            branches.left[parent] - count,
            np.maximum(branches.slack[parent] - used, 0),
            branches.chance[parent] * chance,
        )


class _LastPair:
    """Cumulative chances of the last two options' counts, for each number of answers left."""

    def __init__(self, ellipsoid: _Ellipsoid) -> None:
        null, window = ellipsoid.null, ellipsoid.window
        first, second = null.chances(-2, window), null.chances(-1, window)
        self.width = first.shape[1]
        rows = int(ellipsoid.rows.max())
        start = ellipsoid.fewest_left - window.low[:, -2] - window.low[:, -1] - self.width + 1
        places = np.clip(start[:, None] + np.arange(rows + self.width - 1), -1, second.shape[1])
        second = np.take_along_axis(np.pad(second, ((0, 0), (1, 1))), places + 1, axis=1)
        table = np.zeros((null.cells, rows, self.width + 1))
        partners = sliding_window_view(second, self.width, axis=1)[..., ::-1]
        np.cumsum(first[:, None, :] * partners, axis=2, out=table[..., 1:])
        self._table = table.ravel()
        self._row_of_none_left = np.arange(null.cells) * rows - ellipsoid.fewest_left
        self._share = ellipsoid.share[:, -1]
        self._origin = window.low[:, -2] - 1

    def locate(self, cell: Integers, left: Integers) -> tuple[Integers, Floats]:
        """Where a branch's row starts, and the place in it of the ideal count."""
        row = (self._row_of_none_left[cell] + left) * (self.width + 1)
        return row, left * self._share[cell] - self._origin[cell]

    def within(self, row: Integers, centre: Floats, radius: Floats) -> Floats:
        """The chance of the counts within `radius` of `centre`."""
        high = (centre + radius).clip(0, self.width).astype(np.int64)
        low = (centre - radius).clip(0, self.width).astype(np.int64)
        return self._table.take(row + high) - self._table.take(row + low)


def enumeration_work(null: Null) -> Floats:
    """About how many steps `enumerated_pvalues` takes for each cell, erring high."""
    ellipsoid = _Ellipsoid(null)
    free = null.options - 2
    # The ellipsoid's volume estimates its lattice points. `gain` is the ratio of the volumes of the
    # unit balls in `dimension` and in one dimension less.
    dimension = np.arange(free, 0, -1)
    gain = np.sqrt(np.pi) * np.exp(gammaln((dimension + 1) / 2) - gammaln(dimension / 2 + 1))
    semi_axes = np.sqrt(null.threshold[:, None] * ellipsoid.spread[:, :free])
    factors = np.minimum(1 + gain * semi_axes, ellipsoid.window.width[:, :free])
    log_all = gammaln(null.n + free + 1) - gammaln(null.n + 1) - gammaln(free + 1)
    log_branches = np.minimum(np.log(factors).sum(axis=1), log_all)
    look_up = ellipsoid.rows * ellipsoid.window.width[:, -2] / 2
    return np.asarray(np.exp(np.minimum(log_branches, 100)) + look_up)


def enumerated_pvalues(null: Null) -> Floats:
    """The chance of a statistic at least as large as the observed, to within `null.rounding`."""
    pvalues = np.empty(null.cells)
    for batch in batches(enumeration_work(null) + 500, _BATCH_WORK):
        part = null[batch]
        pvalues[batch] = 1 - _chance_inside(_Ellipsoid(part)) / part.chance_of_sum
    return np.clip(pvalues, 0, 1)


def _chance_inside(ellipsoid: _Ellipsoid) -> Floats:
    null, pair = ellipsoid.null, _LastPair(ellipsoid)
    branches = _Branches(np.arange(null.cells), null.n, null.threshold, np.ones(null.cells))
    if null.options == 2:
        radius = np.sqrt(null.threshold * ellipsoid.spread[:, -1])
        return pair.within(*pair.locate(branches.cell, null.n), radius)
    for option in range(null.options - 3):
        branches = ellipsoid.fix(branches, option)
    inside = branches.chance * _chance_of_last_three(ellipsoid, pair, branches)
    return np.bincount(branches.cell, inside, minlength=null.cells).astype(np.float64)


def _chance_of_last_three(ellipsoid: _Ellipsoid, pair: _LastPair, branches: _Branches) -> Floats:
    """Per branch, the chance of the completions that stay inside.

    Nearly all the work is here, so the branches are not split again. They are sorted by their
    number of possible counts, so that each step works on a leading slice of the arrays.
    """
    option = ellipsoid.null.options - 3
    centre, low, number = ellipsoid.counts(branches, option)
    order = np.argsort(-number)
    cell, low, number = branches.cell[order], low[order], number[order]
    chances = ellipsoid.null.chances(option, ellipsoid.window)
    place = cell * chances.shape[1] + low - ellipsoid.window.low[cell, option]
    row, pair_centre = pair.locate(cell, branches.left[order] - low)
    pair_share, pair_spread = ellipsoid.share[cell, -1], ellipsoid.spread[cell, -1]
    gap = low - centre[order]
    room = branches.slack[order] * pair_spread
    cost = pair_spread / ellipsoid.spread[cell, option]

    total = np.zeros(number.size)
    for step, end in enumerate(np.searchsorted(-number, -np.arange(number.max(initial=0)))):
        radius = np.sqrt(np.maximum(room[:end] - cost[:end] * (gap[:end] + step) ** 2, 0))
        inside = pair.within(
            row[:end] - step * (pair.width + 1), pair_centre[:end] - step * pair_share[:end], radius
        )
        total[:end] += chances.ravel()[step:].take(place[:end]) * inside
    unsorted = np.empty_like(total)
    unsorted[order] = total
    return unsorted
