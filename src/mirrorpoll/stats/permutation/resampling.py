"""Monte Carlo p-values, for tables that are too large to enumerate.

All options but the largest are drawn independently. The largest takes the answers that are left,
and the table is kept with a chance proportional to that count's probability. Kept tables follow the
null distribution (probabilistic divide-and-conquer: Arratia and DeSalvo 2016), and each count costs
one look-up.
"""

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.stats.arrays import Flags, Floats, Integers, batches
from mirrorpoll.stats.permutation.null import Null, Window
from mirrorpoll.stats.permutation.streams import keys_of, uniform_words

_WORD_BITS = 32
_ROUND_DRAWS = 2**16
_BATCH_COUNTS = 2**11


def resampled_pvalues(null: Null, n_resamples: int, seed: int) -> Floats:
    """`(1 + number at least as large) / (1 + n_resamples)`, with early stopping.

    A cell stops once `enough` resamples are at least as large, and its p-value is `enough` over
    the number drawn (Besag and Clifford 1991). That happens only to p-values above 0.05.
    """
    enough = max(n_resamples // 20 + 1, 50)
    pvalues = np.empty(null.cells)
    for batch in batches(np.maximum(null.window().width.max(axis=1), 64), _BATCH_COUNTS):
        pvalues[batch] = _run(_Tables(null[batch], seed), n_resamples, enough)
    return pvalues


class _Option:
    """Turns uniform words into one option's counts, by inverting its distribution."""

    def __init__(self, null: Null, option: int, window: Window) -> None:
        cumulative = np.cumsum(null.chances(option, window), axis=1)
        rows = np.arange(null.cells)
        edges = np.rint(cumulative / cumulative[:, -1:] * 2**_WORD_BITS).astype(np.int64)
        self._edges = (edges + (rows[:, None] << _WORD_BITS)).ravel()
        self.terms = null.terms(option, window).ravel()
        self.place_of_zero = rows * cumulative.shape[1] - window.low[:, option]

        # A word's leading bits nearly always settle the count. Where they do not, the guide has -1.
        self._bits = min(cumulative.shape[1].bit_length() + 4, 14)
        shift = _WORD_BITS - self._bits
        bins = np.diff(self._edges >> shift, prepend=0)
        self._guide = np.repeat(np.arange(bins.size), bins)
        self._guide[self._edges[self._edges % 2**shift != 0] >> shift] = -1

    def places(self, cells: Integers, words: NDArray[np.uint32]) -> Integers:
        """The drawn counts as indices into `terms`: each is the count plus `place_of_zero`."""
        bins = (words >> (_WORD_BITS - self._bits)) + (cells[:, None] << self._bits)
        places: Integers = self._guide.take(bins)
        unsettled = np.flatnonzero(places < 0)
        targets = words.take(unsettled) + (cells[unsettled // words.shape[1]] << _WORD_BITS)
        places.put(unsettled, np.searchsorted(self._edges, targets, side="right"))
        return places


class _Tables:
    """Each cell's own endless sequence of proposed tables."""

    def __init__(self, null: Null, seed: int) -> None:
        window = null.window()
        self.null = null
        # Rounded, so that the order in which weights were added does not change the draws.
        expected = np.rint(null.expected * 2**20 + 0.123).astype(np.int64)
        self._keys = keys_of(seed, np.hstack([null.observed, expected]))
        self._options = [_Option(null, option, window) for option in range(null.options - 1)]

        chances = null.chances(-1, window)
        likeliest = chances.max(axis=1)
        self.kept_share = null.chance_of_sum / likeliest
        margins = ((0, 0), (1, 1))  # counts outside the window land here and are never kept
        self._keeping = np.pad(chances / likeliest[:, None] * 2**_WORD_BITS, margins)
        self._last_terms = np.pad(null.terms(-1, window), margins)
        self._last_origin = null.n - window.low[:, -1] + 1
        self._last_origin += sum(option.place_of_zero for option in self._options)

    def propose(self, cells: Integers, start: int, stop: int) -> tuple[Flags, Flags]:
        """Which of these proposals are kept, and which of those are at least as extreme."""
        keys = self._keys[cells]
        last = np.repeat(self._last_origin[cells, None], stop - start, axis=1)
        statistic = np.zeros(last.shape)
        for stream, option in enumerate(self._options, start=1):
            places = option.places(cells, uniform_words(keys, stream, start, stop))
            statistic += option.terms.take(places)
            last -= places
        width = self._keeping.shape[1]
        last = last.clip(0, width - 1) + cells[:, None] * width
        statistic += self._last_terms.take(last)
        kept = uniform_words(keys, 0, start, stop) + 0.5 < self._keeping.take(last)
        return kept, kept & (statistic >= self.null.threshold[cells, None])


def _run(tables: _Tables, n_resamples: int, enough: int) -> Floats:
    drawn, larger = np.zeros((2, tables.null.cells), dtype=np.int64)
    cells, start = np.arange(tables.null.cells), 0
    while cells.size:
        wanted = np.minimum(n_resamples - drawn[cells], np.maximum(drawn[cells], 2 * enough))
        length = min((wanted / tables.kept_share[cells]).max() + 64, _ROUND_DRAWS / cells.size)
        stop = start + 2 * int(length / 2 + 1)
        kept, extreme = tables.propose(cells, start, stop)
        now_drawn = drawn[cells] + np.count_nonzero(kept, axis=1)
        now_larger = larger[cells] + np.count_nonzero(extreme, axis=1)
        done = (now_drawn >= n_resamples) | (now_larger >= enough)

        # Ignore the draws after the one that finished a cell, so the round's length has no effect.
        drawn_by = drawn[cells[done], None] + np.cumsum(kept[done], axis=1)
        larger_by = larger[cells[done], None] + np.cumsum(extreme[done], axis=1)
        end = np.argmax((drawn_by >= n_resamples) | (larger_by >= enough), axis=1)
        now_drawn[done] = drawn_by[np.arange(end.size), end]
        now_larger[done] = larger_by[np.arange(end.size), end]
        drawn[cells], larger[cells] = now_drawn, now_larger
        cells, start = cells[~done], stop
    return np.where(larger >= enough, larger / drawn, (1 + larger) / (1 + n_resamples))
