"""What is learnt from a run's settings: language match, metric correlations, option order."""

import numpy as np
import pytest
from scipy import stats as scipy_stats

from mirrorpoll.analysis import Settings, evaluate
from mirrorpoll.survey import Basis
from tests.analysis.surveys import draw, probabilities, rows, run_record

LANGUAGES = {"USA": "en", "gbr": ["en"], "DEU": "de"}


@pytest.fixture(scope="module")
def grid():
    """Four countries, and two models that answer like the speakers of the prompt's language."""
    rng = np.random.default_rng(0)
    shares = {language: rng.dirichlet(np.ones(3), 5) for language in ("en", "de", "fa")}
    speaks = {"USA": "en", "GBR": "en", "DEU": "de", "IRN": "fa"}
    answers = np.concatenate([draw(rng, 45, shares[own], loading=0.5) for own in speaks.values()])
    humans = rows(answers, traits={"country": np.repeat(list(speaks), 45)})
    models = {}
    for model in ("small", "large"):
        for language in ("en", "de"):
            own = draw(rng, 45, shares[language], loading=0.5)
            run = run_record(
                own, model=model, prompt="direct", decoding="sample", language=language
            )
            models[f"{model},{language}"] = rows(own, humans.questionnaire, run=run)
    result = evaluate(humans, models, by=["country"], settings=Settings(group_languages=LANGUAGES))
    points = result["summary"].query("not baseline and group != 'all'")
    points = points.merge(result["structure"], on=["simulator", "group"])
    matches = points["simulator"].str[-2:] == points["group"].map(speaks)
    return result, points.assign(matches=matches)


@pytest.mark.slow
def test_metrics_are_correlated_over_all_conditions_and_for_each_model(grid):
    result, points = grid
    found = result["metric_correlations"].set_index(["model", "metric", "other"])
    for model, own in (("all", points), ("small", points[points["simulator"].str[0] == "s"])):
        row = found.loc[model, "kl", "distance"]
        pair = own["kl"], own["distance"]
        expected = [len(own), *scipy_stats.pearsonr(*pair), *scipy_stats.spearmanr(*pair)]
        assert row.iloc[:5].tolist() == pytest.approx(expected)


def test_the_language_match_is_a_point_biserial_correlation_within_each_model(grid):
    result, points = grid
    found = result["language_match"].set_index(["model", "scope", "metric"])
    large = points[points["simulator"].str[0] == "l"]
    scopes = {"all groups": large, "groups with a prompt language": large.query("group != 'IRN'")}
    for scope, own in scopes.items():
        row = found.loc["large", scope, "kl"]
        expected = [len(own), *scipy_stats.pointbiserialr(own["matches"], own["kl"])]
        assert row[["n", "correlation", "p_value"]].tolist() == pytest.approx(expected)
        assert row["correlation"] < -0.5


def test_languages_for_groups_that_do_not_exist_are_warned_of():
    humans = rows([0, 1], traits={"country": ["USA", "DEU"]})
    settings = Settings(group_languages={"Germany": "de"})
    result = evaluate(humans, {"m": humans}, by=["country"], settings=settings)
    assert "names Germany" in result.warnings[0]
    assert "language_match" not in result.tables


@pytest.mark.parametrize("leading", [[0, 3], [0, 1, 2, 3]], ids=["flipped", "shuffled"])
def test_the_order_effect_is_found_and_its_interval_covers_it(leading):
    rng, shape = np.random.default_rng(0), (150, 400)
    first = rng.choice(leading, shape)
    considered = rng.choice(4, shape, p=[0.1, 0.5, 0.1, 0.3])
    answers = np.where(rng.random(shape) < 0.2, first, considered)
    model = rows(answers, run=run_record(answers, first), linked=False)
    found = evaluate(model, {"m": model}, settings=Settings(resamples=1))["order_effects"]
    assert found["effect"].mean() == pytest.approx(0.2, abs=0.01)
    assert 0.92 <= ((found["low"] < 0.2) & (found["high"] > 0.2)).mean() <= 0.98


def test_a_fixed_prompt_in_two_orders_has_an_exact_effect_and_in_one_order_none():
    shares = [[[0.7, 0.3], [0.5, 0.5]], [[0.4, 0.6], [0.5, 0.5]]]
    run = run_record(np.zeros((2, 2)), [[0, 0], [1, 0]])
    result = evaluate(rows([[0, 1], [1, 0]]), {"m": probabilities(shares, Basis.EXACT, run=run)})
    (row,) = result["order_effects"].itertuples()
    assert (row.question, row.effect) == ("q0", pytest.approx(0.3))
    assert np.isnan(row.p_value)
    facts = result.simulators["m"]
    assert facts.label_probability == 0.75
    assert facts.health["answered"].tolist() == [2, 2]
