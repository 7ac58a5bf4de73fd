from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from statsmodels.stats.weightstats import DescrStatsW

from mirrorpoll.stats import structure
from mirrorpoll.stats.complex_samples import Clusters
from mirrorpoll.stats.structure import Scores


def correlated(rng, rows, questions=4):
    values = rng.standard_normal((rows, 1)) + rng.standard_normal((rows, questions))
    return np.clip(values.round(), -2, 2).astype(np.float32)


@pytest.mark.parametrize("missing", [0.0, 0.3])
@pytest.mark.parametrize("rows", [60, 9000])
def test_correlations_are_weighted_and_pairwise_complete(missing, rows):
    rng = np.random.default_rng(0)
    values, weights = correlated(rng, rows) + 1990, rng.lognormal(0, 0.7, rows)
    values[rng.random(values.shape) < missing] = np.nan
    scores = Scores(values, weights)
    for place, pair in enumerate(combinations(range(4), 2)):
        both = ~np.isnan(values[:, pair]).any(axis=1)
        expected = DescrStatsW(values[both][:, pair].astype(float), weights[both]).corrcoef[0, 1]
        assert scores.correlations[place] == pytest.approx(expected, abs=1e-10)
        assert scores.answered[place] == both.sum()
        kish = weights[both].sum() ** 2 / (weights[both] ** 2).sum()
        assert scores.effective[place] == pytest.approx(kish)


def test_a_question_that_never_varies_within_a_pair_has_no_correlation():
    values = np.array([[1, 0.1, 3], [2, 0.1, 3], [3, 0.1, 3], [np.nan, 0.1, 1]], dtype=np.float32)
    scores = Scores(values, np.array([0.3, 0.7, 0.11, 0.9]))
    assert np.isnan(scores.correlations).all()
    assert scores.constant.tolist() == [False, True, False]


def test_probabilities_have_the_correlation_of_the_answers_they_would_draw():
    chance = np.array([[0.2, 0.2], [0.8, 0.8]], dtype=np.float32)
    # Cov = 0.09 between personas, and each answer's variance is 0.25.
    scores = Scores(chance, np.ones(2), spread=chance * (1 - chance))
    assert scores.correlations[0] == pytest.approx(0.36, abs=1e-6)


@pytest.mark.parametrize("rows", [300, 3000])
def test_resampling_finds_the_spread_of_correlations_over_fresh_samples(rows):
    rng = np.random.default_rng(1)

    def fresh():
        return Scores(correlated(rng, rows, 8), rng.lognormal(0, 0.5, rows))

    spread = np.std([fresh().correlations for _ in range(200)], axis=0).mean()
    noise = structure.own_noise(fresh(), Clusters.independent(rows), np.arange(28), rng)
    assert_allclose(noise.std(axis=0).mean(), spread, rtol=0.12)


def test_the_test_counts_draws_at_least_as_far():
    found = structure.against_noise(5.0, np.array([1.0, 1.0, 3.0, 5.0]))
    assert found == pytest.approx((3.0, 2 / 5))
