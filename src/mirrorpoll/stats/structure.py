"""Correlations between questions, and how far sampling noise alone moves them.

The distance between two samples' correlations is the self-correlation distance of Libovický,
"On the Credibility of Evaluating LLMs using Survey Questions". Pairs of questions lie along one
axis, in the order of `numpy.triu_indices`.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.stats.design import Clusters, Floats, Indices, bootstrap_multipliers, kish_size

DRAWS = 199
# Beyond these sizes a correlation's noise is normal and shrinks as 1 / sqrt(n), so it is cheaper
# to scale it than to draw every row.
_MOST_ROWS_BOOTSTRAPPED = 2000
_MOST_ROWS_DRAWN = 1000
_JACKKNIFE_GROUPS = 200
_LEAST_FREEDOM = 5
_BLOCK_ROWS = 8192
_BATCH_ELEMENTS = 100_000

Reals = NDArray[np.floating[Any]]


class NoiseTest(NamedTuple):
    floor: float
    pvalue: float


@dataclass(frozen=True, eq=False)
class Scores:
    """Respondents' scale positions, (rows, questions), NaN where there is none.

    A row that holds probabilities has their mean in `values` and their variance in `spread`, and
    its correlations are those of the answers that it would draw.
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
        """Kish's size of those rows."""
        return kish_size(self.moments[0].astype(np.float64), self._over_both(self.weights**2))

    @cached_property
    def constant(self) -> NDArray[np.bool_]:
        """The questions that were answered, always alike."""
        alike = np.fmax.reduce(self.values, axis=0) == np.fmin.reduce(self.values, axis=0)
        return np.asarray(alike if self.spread is None else alike & ~(self.spread > 0).any(axis=0))

    @cached_property
    def _centre(self) -> NDArray[np.float32]:
        # Centring keeps the sums small, so that their differences keep their digits.
        known = np.maximum((~np.isnan(self.values)).sum(axis=0), 1)
        return np.asarray(np.nansum(self.values, axis=0, dtype=np.float64) / known, np.float32)

    def moments_of(self, rows: Indices, weights: Reals) -> Reals:
        """Per pair, the weighted sums of 1, x, y, xx, yy and xy, in the precision of `weights`.

        `rows` and `weights` may have a leading axis of draws, which then follows the six sums.
        """
        x = np.subtract(self.values[rows], self._centre, dtype=weights.dtype)
        missing = np.isnan(x)
        x[missing] = 0
        squares = x * x
        if self.spread is not None:
            squares += np.where(missing, 0, self.spread[rows])
        first, second = pair_indices(x.shape[-1])
        products = (x.mT @ (x * weights[..., None]))[..., first, second]
        if missing.any():
            known = (~missing).astype(weights.dtype)
            weighted = known * weights[..., None]
            total = (known.mT @ weighted)[..., first, second]
            sums: list[Reals] = [power.mT @ weighted for power in (x, squares)]
            sides = [own[..., i, j] for own in sums for i, j in ((first, second), (second, first))]
        else:
            total = np.broadcast_to(weights.sum(axis=-1, keepdims=True), products.shape)
            sums = [weights[..., None, :] @ power for power in (x, squares)]
            sides = [own[..., 0, i] for own in sums for i in (first, second)]
        return np.stack([total, *sides, products])

    def batches_of_draws(self, rows: int) -> list[slice]:
        """Runs of draws whose arrays stay in the processor's cache."""
        questions = self.values.shape[1]
        step = max(1, _BATCH_ELEMENTS // (questions * (rows + 3 * questions)))
        return [slice(start, start + step) for start in range(0, DRAWS, step)]

    def _over_both(self, amounts: Floats) -> Floats:
        total = np.zeros((self.values.shape[1],) * 2)
        for start in range(0, len(amounts), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            known = (~np.isnan(self.values[block])).astype(np.float64)
            total += (known * amounts[block, None]).T @ known
        return total[pair_indices(len(total))]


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


def own_noise(scores: Scores, clusters: Clusters, rng: np.random.Generator) -> Reals:
    """(DRAWS, pairs): how the sample's correlations move when its clusters are resampled."""
    if len(scores.values) > _MOST_ROWS_BOOTSTRAPPED:
        noise = _jackknife_noise(scores, clusters.pooled(_JACKKNIFE_GROUPS, rng), rng)
    else:
        noise = _bootstrap_noise(scores, clusters, rng)
    if len(clusters) < len(scores.values):
        # A few clusters measure the noise roughly, so it gets Student's tails at the same variance.
        freedom = max(len(clusters) - len(np.unique(clusters.stratum)), _LEAST_FREEDOM)
        scale = 1 / np.sqrt(rng.chisquare(freedom, DRAWS))
        noise *= (scale / root_mean_square(scale))[:, None]
    return noise


def _bootstrap_noise(scores: Scores, clusters: Clusters, rng: np.random.Generator) -> Reals:
    noise = np.empty((DRAWS, len(scores.correlations)), dtype=np.float32)
    multipliers = bootstrap_multipliers(clusters, DRAWS, rng)[:, clusters.of_row]
    weights, rows = (scores.weights * multipliers).astype(np.float32), np.arange(len(scores.values))
    for draws in scores.batches_of_draws(len(rows)):
        noise[draws] = _correlations(scores.moments_of(rows, weights[draws])) - scores.correlations
    return np.nan_to_num(noise, copy=False)


def _jackknife_noise(scores: Scores, groups: Clusters, rng: np.random.Generator) -> Reals:
    """Normal draws with the delete-a-group jackknife's covariance, from one pass over the rows."""
    shifts = np.empty((len(groups), len(scores.correlations)), dtype=np.float32)
    for group in range(len(groups)):
        rows = np.flatnonzero(groups.of_row == group)
        rest = scores.moments - scores.moments_of(rows, scores.weights[rows])
        shifts[group] = np.nan_to_num(_correlations(rest) - scores.correlations)
    shifts -= shifts.mean(axis=0)
    mixing = rng.standard_normal((DRAWS, len(groups))) * np.sqrt(1 - 1 / len(groups))
    noise: Reals = mixing.astype(np.float32) @ shifts
    return noise


def null_distances(
    people: Scores, noise: Reals, kept: NDArray[np.bool_], sizes: Floats, rng: np.random.Generator
) -> Floats:
    """Distances between a bootstrap of the people and a perfect simulator, over the kept pairs.

    `noise` is the people's `own_noise`. The perfect simulator is people drawn by weight, and each
    pair's noise is scaled to `sizes`, the simulated respondents who answered both questions.
    """
    truth, sizes = people.correlations[kept], sizes[kept]
    answering_both = np.mean(people.moments[0][kept]) / people.weights.sum()
    rows = int(np.clip(round(sizes.mean() / answering_both), 3, _MOST_ROWS_DRAWN))
    cumulative = np.cumsum(people.weights)
    drawn = np.searchsorted(cumulative, rng.random((DRAWS, rows)) * cumulative[-1])
    ones = np.ones(rows, dtype=np.float32)
    distances = np.empty(DRAWS)
    for draws in people.batches_of_draws(rows):
        moments = people.moments_of(drawn[draws], ones)
        error = np.nan_to_num(_correlations(moments)[:, kept]) - truth
        error *= np.sqrt(np.maximum(moments[0][:, kept] - 1, 1) / np.maximum(sizes - 1, 1))
        distances[draws] = np.sqrt(np.mean((noise[draws, kept] - error) ** 2, axis=1))
    return distances


def noise_gaps(first: Reals, second: Reals, kept: NDArray[np.bool_]) -> Floats:
    """Distances between two samples' `own_noise`, over the kept pairs."""
    gaps = first - second
    return np.asarray(np.sqrt(np.square(gaps, out=gaps) @ kept.astype(gaps.dtype) / kept.sum()))


def against_noise(distance: float, null: Floats) -> NoiseTest:
    """The draws' root mean square, and (1 + draws at least as far) / (1 + draws)."""
    reaching = np.count_nonzero(null >= distance - 1e-9)
    return NoiseTest(root_mean_square(null), float((1 + reaching) / (1 + len(null))))


def _correlations(moments: Reals) -> Reals:
    total, x, y, xx, yy, xy = moments
    tolerance = 1e-4 if moments.dtype == np.float32 else 1e-10
    with np.errstate(divide="ignore", invalid="ignore"):
        spread_x, spread_y = xx - x * x / total, yy - y * y / total
        r = (xy - x * y / total) / np.sqrt(spread_x) / np.sqrt(spread_y)
    varies = (spread_x > tolerance * xx) & (spread_y > tolerance * yy)
    return np.where(varies, np.clip(r, -1, 1), np.nan)
