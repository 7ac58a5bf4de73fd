"""Number questions, and twins against their own people, recomputed the plain way."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.weightstats import DescrStatsW

from mirrorpoll.analysis import Settings, evaluate
from mirrorpoll.survey import Basis, Questionnaire
from tests.analysis.surveys import cell, numbers, probabilities, question, rows

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def compared(humans, model, by=()):
    return evaluate(humans, {"m": model}, by=list(by), settings=Settings(resamples=199))


@pytest.mark.parametrize("offset", [0, 1e10])
def test_numbers_have_their_own_mean_median_spread_and_correlation(offset):
    rng = np.random.default_rng(0)
    people, model = (rng.lognormal(0, s, (301, 2)).cumsum(axis=1) for s in (0.6, 0.2))
    result = compared(numbers(people + offset), numbers(model + offset))
    found = cell(result)
    expected = [people[:, 0].mean(), np.median(model[:, 0])]
    assert_allclose(
        found[["mean_human", "median_simulated"]].astype(float) - offset, expected, atol=1e-4
    )
    assert_allclose(found["sd_ratio"], model[:, 0].std() / people[:, 0].std(), rtol=1e-4)
    assert_allclose(found["sd_human"], people[:, 0].std(ddof=1), rtol=1e-4)
    assert_allclose(result["correlations"]["r_human"], np.corrcoef(people.T)[0, 1], rtol=1e-4)


def test_numbers_are_cut_at_the_peoples_weighted_quintiles():
    people = numbers(np.arange(1.0, 9), weights=np.array([2, 2, 1, 1, 1, 1, 1, 1.0]))
    found = compared(people, numbers([0.0, 2, 2.5, 99]))["toplines"]
    labels = ["up to 1", "over 1 to 2", "over 2 to 4", "over 4 to 6", "over 6"]
    assert found["label"].tolist() == labels
    assert_allclose(found["share_human"], 0.2)
    assert found["share_simulated"].tolist() == [0.25, 0.25, 0.25, 0, 0.25]


@pytest.mark.parametrize(("heap", "others"), [(0, 5), (100, 5), (7, 7)])
def test_a_heap_at_one_number_never_makes_any_answer_a_match(heap, others):
    people = numbers([heap] * 950 + [others] * 50)
    assert cell(compared(people, numbers([3.0] * 1000)))["verdict"] == "different"
    assert cell(compared(people, people))["verdict"] == "equivalent"


def test_a_few_extreme_numbers_are_warned_of():
    values = np.random.default_rng(0).normal(50, 10, 300)
    warnings = compared(numbers([*values, 9999]), numbers(values + 9)).warnings
    (extreme,) = (text for text in warnings if "extreme" in text)
    assert "the human sample" in extreme
    assert "q0 (9999)" in extreme


def test_probabilities_have_the_spread_of_the_answers_that_they_would_draw():
    model = probabilities([[[0.25, 0.5, 0.25]]], Basis.EXACT)
    found = cell(compared(rows([0, 1, 2]), model))
    assert_allclose(
        found[["mean_simulated", "sd_simulated", "sd_human"]].tolist(), [2, 0.5**0.5, 1]
    )


def test_an_ordered_question_has_a_weighted_correlation_and_accuracies():
    rng = np.random.default_rng(0)
    y, weights = rng.integers(0, 5, 200), rng.lognormal(0, 0.4, 200)
    # Two rows for each of the first 150 people, and one that is nobody's twin
    twin_of = np.array([*range(150), *range(150), -1])
    answers = np.where(rng.random(301) < 0.5, y[twin_of], rng.integers(0, 5, 301))
    found = compared(rows(y, weights=weights), rows(answers, twin_of=twin_of))["persons"].iloc[0]

    y, f, w = y[:150], (answers[:150] + answers[150:300]) / 2, weights[:150]
    pair_weights = np.outer(w, w) * (1 - np.eye(150))
    expected = {
        "n": 150,
        "correlation": DescrStatsW(np.c_[y, f], w).corrcoef[0, 1],
        "accuracy": 1 - np.average(abs(y - f), weights=w) / 4,
        "accuracy_constant": max(1 - np.average(abs(y - c), weights=w) / 4 for c in range(5)),
        "accuracy_shuffled": 1 - np.average(abs(y[:, None] - f), weights=pair_weights) / 4,
    }
    assert found[list(expected)].to_dict() == pytest.approx(expected)


def test_an_unordered_question_has_cohens_kappa():
    rng, survey = np.random.default_rng(0), Questionnaire((question("q0", 4, ordered=False),))
    y = rng.integers(0, 4, 300)
    f = np.where(rng.random(300) < 0.4, y, rng.integers(0, 3, 300))
    found = compared(rows(y, survey), rows(f, survey, twin_of=np.arange(300)))["persons"].iloc[0]
    assert found["correlation"] == pytest.approx(cohens_kappa(pd.crosstab(y, f).to_numpy()).kappa)
    assert found["accuracy"] == pytest.approx((y == f).mean())
    assert found["accuracy_constant"] == pytest.approx(np.bincount(y).max() / 300)


@pytest.mark.slow
def test_the_interval_of_a_correlation_covers_it_under_clusters():
    rng, psu = np.random.default_rng(0), np.arange(400) // 10
    shared, own, twins = (
        rng.normal(size=(40, 150))[psu] + rng.normal(size=(400, 150)) for _ in "abc"
    )
    people = numbers(shared + own, psu=psu, weights=rng.lognormal(0, 0.3, 400))
    found = compared(people, numbers(shared + twins, twin_of=np.arange(400)))["persons"]
    assert ((found["correlation_low"] < 0.5) & (found["correlation_high"] > 0.5)).mean() >= 0.9


@pytest.mark.parametrize(("knows", "verdict"), [(0, "no"), (0.2, "partly"), (1, "yes")])
def test_a_twin_must_know_more_than_its_traits(knows, verdict):
    rng, party = np.random.default_rng(0), np.arange(800) % 2
    own, noise = rng.normal(size=(2, 800, 4))
    twins = party[:, None] + knows * own + 0.4 * noise
    people = numbers(party[:, None] + own, traits={"party": party})
    model = numbers(twins, traits={"party": party}, twin_of=np.arange(800))
    result = compared(people, model, ["party"])
    assert_allclose(result["persons"]["correlation_traits"].mean(), np.sqrt(0.25 / 1.25), atol=0.04)
    assert result.verdicts["m"].uses["individuals"].verdict == verdict


def test_a_handful_of_twins_show_nothing_and_unweighted_twins_are_warned_of():
    values = np.random.default_rng(0).normal(size=(300, 6))
    people = numbers(values, weights=np.resize([1, 2.0], 300))
    result = compared(people, numbers(values[:9], twin_of=np.arange(9)))
    assert result.verdicts["m"].uses["individuals"].verdict == "unknown"
    assert any("their twins in 'm' are not" in warning for warning in result.warnings)


def test_matching_bands_do_not_hide_a_mean_that_is_far_off():
    rng = np.random.default_rng(0)
    people, model = (rng.integers(1, 6, 2000) * (rng.random(2000) < 0.15) for _ in range(2))
    result = compared(numbers(people), numbers(100 * model))
    assert cell(result)["verdict"] == "equivalent"
    assert result.verdicts["m"].uses["overall"].verdict == "partly"
