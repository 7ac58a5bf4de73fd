"""Correlations between questions, and how far sampling noise alone moves them.

The distance between two samples' correlations is the self-correlation distance of Libovický,
"On the Credibility of Evaluating LLMs using Survey Questions". Pairs of questions lie along one
axis, in the order of `numpy.triu_indices`.

The correlations are computed here because SciPy's and pandas' take no weights.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.stats.arrays import Floats, Indices
from mirrorpoll.stats.complex_samples import Clusters, bootstrap_multipliers, kish_size

DRAWS = 199
# Beyond these sizes a correlation's noise is normal and shrinks as 1 / sqrt(n), so it is cheaper
# to scale it than to draw every row.
_MOST_ROWS_BOOTSTRAPPED = 2000
_MOST_ROWS_DRAWN = 1000
_JACKKNIFE_GROUPS = 200
MOST_PAIRS_DRAWN = 2000
_LEAST_FREEDOM = 5
_BLOCK_ROWS = 4096
_BATCH_ELEMENTS = 100_000
_BATCH_PAIRS = 256
_ALL = slice(None)

Reals = NDArray[np.floating[Any]]


class NoiseTest(NamedTuple):
    floor: float
    pvalue: float


@dataclass(frozen=True, eq=False)
class Scores:
    """Respondents' scale positions, (rows, questions), NaN where there is none.

    A row of probabilities has its mean position in `values` and its variance in `spread`. The
    correlations are then those of answers drawn from the probabilities.
    """

    values: NDArray[np.float32]
    weights: Floats
    spread: NDArray[np.float32] | None = None

    @cached_property
    def correlations(self) -> Floats:
        """Weighted Pearson correlations, pairwise complete; NaN where an answer never varies."""
        return _correlations(self.moments).astype(np.float64)

    @cached_property
    def moments(self) -> Reals:
        """`moments_of` all rows, a block at a time to save memory."""
        blocks = np.array_split(np.arange(len(self.values)), len(self.values) // _BLOCK_ROWS + 1)
        total = self.moments_of(blocks[0], self.weights[blocks[0]])
        for block in blocks[1:]:
            total += self.moments_of(block, self.weights[block])
        return total

    @cached_property
    def answered(self) -> Floats:
        """How many rows answered both questions of each pair."""
        return self._over_both(np.ones(len(self.values)))

    @cached_property
    def effective(self) -> Floats:
        """Kish's effective size of the rows that answered both questions of each pair."""
        return kish_size(self.moments[0].astype(np.float64), self._over_both(self.weights**2))

    @cached_property
    def answers_by_question(self) -> Indices:
        return np.asarray(len(self.values) - np.isnan(self.values).sum(axis=0))

    @cached_property
    def constant(self) -> NDArray[np.bool_]:
        """The questions that everyone who answered them answered alike."""
        alike = np.fmax.reduce(self.values, axis=0) == np.fmin.reduce(self.values, axis=0)
        return np.asarray(alike if self.spread is None else alike & ~(self.spread > 0).any(axis=0))

    @cached_property
    def _centre(self) -> NDArray[np.float32]:
        # Centring keeps the sums small, so that subtracting them loses little precision.
        total = self.values.sum(axis=0, dtype=np.float64, where=~np.isnan(self.values))
        return np.asarray(total / np.maximum(self.answers_by_question, 1), np.float32)

    def moments_of(self, rows: Indices, weights: Reals, pairs: Indices | slice = _ALL) -> Reals:
        """Per pair, the weighted sums of 1, x, y, xx, yy and xy, in the precision of `weights`.

        `rows` may have a leading axis of draws, which then follows the six sums.
        """
        x, squares, known = self._powers(rows, weights.dtype)
        first, second = (index[pairs] for index in pair_indices(x.shape[-1]))
        # A matrix times its own transpose takes half the work.
        root = np.sqrt(weights)[:, None]
        rooted = x * root
        products = (rooted.mT @ rooted)[..., first, second]
        if known is None:
            total = np.broadcast_to(weights.sum(), products.shape)
            sums = [weights @ power for power in (x, squares)]
            sides = [own[..., i] for own in sums for i in (first, second)]
        else:
            rooted, weighted = known * root, known * weights[:, None]
            total = (rooted.mT @ rooted)[..., first, second]
            sums = [power.mT @ weighted for power in (x, squares)]
            sides = [own[..., i, j] for own in sums for i, j in ((first, second), (second, first))]
        return np.stack([total, *sides, products])

    def moments_under(self, weights: NDArray[np.float32], pairs: Indices) -> Iterator[Reals]:
        """`moments_of` all rows for each draw of `weights` (draws, rows), in batches of pairs."""
        x, squares, known = self._powers(_ALL, weights.dtype)
        x, squares = x.T.copy(), squares.T.copy()
        sums = [weights @ power.T for power in (x, squares)]
        total = weights.sum(axis=1, keepdims=True)
        known = None if known is None else known.T.copy()
        for run in np.array_split(pairs, len(pairs) // _BATCH_PAIRS + 1):
            first, second = (index[run] for index in pair_indices(len(x)))
            products = weights @ (x[first] * x[second]).T
            if known is None:
                sides = [own[:, i] for own in sums for i in (first, second)]
                yield np.stack([np.broadcast_to(total, products.shape), *sides, products])
            else:
                both = known[first] * known[second]
                terms = (own[i] * both for own in (x, squares) for i in (first, second))
                yield np.stack([weights @ both.T, *(weights @ term.T for term in terms), products])

    def _powers(
        self, rows: Indices | slice, dtype: np.dtype[Any]
    ) -> tuple[Reals, Reals, Reals | None]:
        """Centred values, their squares and a 0/1 mask of the known ones (None if all are)."""
        x = np.subtract(self.values[rows], self._centre, dtype=dtype)
        missing = np.isnan(x)
        known = (~missing).astype(dtype) if missing.any() else None
        if known is not None:
            np.copyto(x, 0, where=missing)
        squares = x * x
        if self.spread is not None:
            squares += np.where(missing, 0, self.spread[rows])
        return x, squares, known

    def _over_both(self, amounts: Floats) -> Floats:
        """Per pair, the sum of `amounts` over the rows that answered both questions."""
        first, second = pair_indices(self.values.shape[1])
        if (self.answers_by_question == len(amounts)).all():
            return np.full(len(first), amounts.sum())
        total = np.zeros((self.values.shape[1],) * 2)
        for start in range(0, len(amounts), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            rooted = ~np.isnan(self.values[block]) * np.sqrt(amounts[block, None])
            total += rooted.T @ rooted
        return total[first, second]


@lru_cache(maxsize=4)
def pair_indices(questions: int) -> tuple[Indices, Indices]:
    first, second = np.triu_indices(questions, k=1)
    return first, second


def as_matrix(pairs: Floats, questions: int) -> Floats:
    """The symmetric matrix of these pairs, with 1 on the diagonal."""
    matrix = np.eye(questions)
    first, second = pair_indices(questions)
    matrix[first, second] = matrix[second, first] = pairs
    return matrix


def root_mean_square(pairs: Reals) -> float:
    return float(np.sqrt(np.mean(np.square(pairs), dtype=np.float64)))


def pairs_to_draw(kept: NDArray[np.bool_], rng: np.random.Generator) -> Indices:
    """The pairs on which to measure noise: all that are kept, or on a long survey a random sample.

    The mean square over a sample of pairs is unbiased for that over all of them. Sampling widens
    the null distribution by more than it can shift it, so the test is slightly conservative.
    """
    pairs = np.flatnonzero(kept)
    if len(pairs) <= MOST_PAIRS_DRAWN:
        return pairs
    return np.sort(rng.choice(pairs, MOST_PAIRS_DRAWN, replace=False))


def own_noise(
    scores: Scores, clusters: Clusters, pairs: Indices, rng: np.random.Generator
) -> Reals:
    """(DRAWS, pairs): how the sample's correlations move when its clusters are resampled."""
    if len(scores.values) > _MOST_ROWS_BOOTSTRAPPED:
        noise = _jackknife_noise(scores, clusters.pooled(_JACKKNIFE_GROUPS, rng), pairs, rng)
    else:
        noise = _bootstrap_noise(scores, clusters, pairs, rng)
    if len(clusters) < len(scores.values):
        # Few clusters estimate the variance poorly, so give the noise Student's heavier tails.
        freedom = max(len(clusters) - len(np.unique(clusters.stratum)), _LEAST_FREEDOM)
        scale = 1 / np.sqrt(rng.chisquare(freedom, DRAWS))
        noise *= (scale / root_mean_square(scale))[:, None]
    return noise


def _bootstrap_noise(
    scores: Scores, clusters: Clusters, pairs: Indices, rng: np.random.Generator
) -> Reals:
    multipliers = bootstrap_multipliers(clusters, DRAWS, rng)[:, clusters.of_row]
    weights = (scores.weights * multipliers).astype(np.float32)
    drawn = np.hstack([_correlations(run) for run in scores.moments_under(weights, pairs)])
    # If a draw misses a question's few rare answers, its correlations are 0, as in a real sample.
    return _zero_for_nan(drawn) - _zero_for_nan(scores.correlations[pairs]).astype(np.float32)


def _jackknife_noise(
    scores: Scores, groups: Clusters, pairs: Indices, rng: np.random.Generator
) -> Reals:
    """Normal draws with the delete-a-group jackknife's covariance, from one pass over the rows."""
    shifts = np.empty((len(groups), len(pairs)), dtype=np.float32)
    whole, truth = scores.moments[:, pairs], scores.correlations[pairs]
    for group in range(len(groups)):
        rows = np.flatnonzero(groups.of_row == group)
        rest = whole - scores.moments_of(rows, scores.weights[rows], pairs)
        shifts[group] = _zero_for_nan(_correlations(rest) - truth)
    shifts -= shifts.mean(axis=0)
    mixing = rng.standard_normal((DRAWS, len(groups))) * np.sqrt(1 - 1 / len(groups))
    noise: Reals = mixing.astype(np.float32) @ shifts
    return noise


def perfect_noise(people: Scores, pairs: Indices, sizes: Floats, rng: np.random.Generator) -> Reals:
    """(DRAWS, pairs): how far a perfect simulator's correlations fall from the people's.

    The perfect simulator is people drawn by weight, and each pair's noise is scaled to `sizes`,
    the simulated respondents who answered both of its questions.
    """
    answering_both = np.mean(people.moments[0][pairs]) / people.weights.sum()
    rows = int(np.clip(round(sizes.mean() / answering_both), 3, _MOST_ROWS_DRAWN))
    cumulative = np.cumsum(people.weights)
    drawn = np.searchsorted(cumulative, rng.random((DRAWS, rows)) * cumulative[-1])
    correlations, answered = _among_drawn(people, drawn, pairs)
    noise = _zero_for_nan(correlations) - people.correlations[pairs].astype(np.float32)
    noise *= np.sqrt(np.maximum(answered - 1, 1) / np.maximum(sizes - 1, 1).astype(np.float32))
    return noise


def _among_drawn(people: Scores, drawn: Indices, pairs: Indices) -> tuple[Reals, Reals]:
    """For each draw of rows, the pairs' correlations and how many rows answered both."""
    rows, questions = people.values.shape
    if rows <= _MOST_ROWS_BOOTSTRAPPED:
        times = np.array([np.bincount(own, minlength=rows) for own in drawn], dtype=np.float32)
        runs, axis = people.moments_under(times, pairs), 1
    else:
        # As many draws at a time as stay in the processor's cache
        step = max(1, _BATCH_ELEMENTS // (questions * (drawn.shape[1] + 3 * questions)))
        ones = np.ones(drawn.shape[1], dtype=np.float32)
        batches = (drawn[start : start + step] for start in range(0, DRAWS, step))
        runs, axis = (people.moments_of(batch, ones, pairs) for batch in batches), 0
    correlations, answered = zip(*((_correlations(run), run[0]) for run in runs), strict=True)
    return np.concatenate(correlations, axis), np.concatenate(answered, axis)


def noise_gaps(first: Reals, second: Reals) -> Floats:
    """Each draw's distance between two samples' noise."""
    return np.asarray(np.sqrt(np.square(first - second).mean(axis=1)), dtype=np.float64)


def against_noise(distance: float, null: Floats) -> NoiseTest:
    """The noise floor and the p-value of a distance, from its draws under the null."""
    reaching = np.count_nonzero(null >= distance - 1e-9)
    return NoiseTest(root_mean_square(null), float((1 + reaching) / (1 + len(null))))


def _zero_for_nan(values: Reals) -> Reals:
    return np.where(np.isnan(values), 0, values)


def _correlations(moments: Reals) -> Reals:
    total, x, y, xx, yy, xy = moments
    tolerance = 1e-4 if moments.dtype == np.float32 else 1e-10
    with np.errstate(divide="ignore", invalid="ignore"):
        spread_x, spread_y = xx - x * x / total, yy - y * y / total
        r = (xy - x * y / total) / np.sqrt(spread_x) / np.sqrt(spread_y)
    varies = (spread_x > tolerance * xx) & (spread_y > tolerance * yy)
    return np.where(varies, np.clip(r, -1, 1), np.nan)
