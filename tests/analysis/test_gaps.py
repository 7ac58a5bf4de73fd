"""Gaps and regressions against `svy` and statsmodels, and the outcome of planted effects."""

from dataclasses import replace

import numpy as np
import pandas as pd
import polars
import pytest
import statsmodels.formula.api as smf
import svy
from numpy.testing import assert_allclose

from mirrorpoll.analysis import Settings, evaluate
from mirrorpoll.survey import Basis, Group, InputError, Questionnaire
from tests.analysis.surveys import numbers, probabilities, question, rows, table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SURVEY = Questionnaire((question("scale", 5), question("list", 3, ordered=False)))


def compared(humans, model, by=(), **settings):
    return evaluate(humans, {"m": model}, by=list(by), settings=Settings(resamples=19, **settings))


@pytest.fixture(scope="module")
def data():
    rng, psu = np.random.default_rng(0), np.repeat(np.arange(48), 15)
    frame = pd.DataFrame({"psu": psu, "stratum": psu // 4, "w": rng.lognormal(0, 0.5, len(psu))})
    frame["side"] = np.where(psu % 7 == 0, "a", rng.choice(["a", "b", "c"], len(psu)))
    frame["age"] = rng.integers(18, 90, len(psu))
    leaning = rng.normal(size=48)[psu] + rng.normal(size=len(psu)) + (frame["side"] == "b")
    frame["scale"] = np.digitize(leaning + frame["age"] / 50, [0, 1, 2, 3]) + 1
    return frame.assign(list=rng.integers(1, 4, len(psu)))


def sample(data, **design):
    traits = {name: data[name].to_numpy() for name in ("side", "age")}
    design = {role: data[column].to_numpy() for role, column in design.items()}
    return rows(data[["scale", "list"]] - 1, SURVEY, traits=traits, **design)


DESIGNS = [{}, {"weights": "w"}, {"weights": "w", "strata": "stratum", "psu": "psu"}]


def svy_fit(data, design, outcome, terms):
    names = {"weights": "wgt", "strata": "stratum", "psu": "psu"}
    given = {"wgt": "one"} | {names[role]: column for role, column in design.items()}
    frame = polars.DataFrame({name: own.tolist() for name, own in data.assign(one=1.0).items()})
    fit = svy.Sample(frame, svy.Design(**given)).glm.fit(outcome, x=terms).to_polars()
    return np.array(fit["estimate"]), np.array(fit["std_err"])


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("reference", [None, "c"])
def test_a_gap_and_its_error_are_those_of_svy(data, design, reference):
    people = sample(data, **design)
    found = compared(people, people, ["side"], reference={"side": reference} if reference else {})
    gaps = found["gaps"].set_index(["group", "question", "option"])
    assert set(gaps["other"]) == {reference or "rest"}
    columns = {"second": data["list"] == 2, "a": data["side"] == "a", "b": data["side"] == "b"}
    wide = data.assign(**{name: own.astype(float) for name, own in columns.items()})
    for outcome, key in [("scale", ("a", "scale", "")), ("second", ("a", "list", "2"))]:
        estimates, errors = svy_fit(wide, design, outcome, ["a", "b"] if reference else ["a"])
        assert_allclose(
            gaps.loc[key, ["gap_human", "se_human"]].tolist(), [estimates[1], errors[1]], rtol=1e-6
        )


@pytest.mark.parametrize("design", DESIGNS)
def test_a_regression_is_that_of_svy(data, design):
    people = sample(data, **design)
    found = compared(people, people, regress="scale ~ age + side + list")["regressions"]
    levels = [("side", "b"), ("side", "c"), ("list", 2), ("list", 3)]
    dummies = {f"d{level}": (data[name] == level).astype(float) for name, level in levels}
    estimates, errors = svy_fit(data.assign(**dummies), design, "scale", ["age", *dummies])
    assert found["term"].tolist()[:4] == ["Intercept", "age", "side[b]", "side[c]"]
    assert_allclose(found["estimate_human"], estimates, rtol=1e-6)
    assert_allclose(found["se_human"], errors, rtol=1e-6)


def test_a_clustered_regression_is_that_of_statsmodels(data):
    people = sample(data, weights="w", psu="psu")
    found = compared(people, people, regress="scale ~ side + age", reference={"side": "b"})
    clustered = {"groups": data["psu"], "use_correction": False}
    fit = smf.wls("scale ~ C(side, Treatment('b')) + age", data, weights=data["w"]).fit(
        cov_type="cluster", cov_kwds=clustered
    )
    assert_allclose(found["regressions"]["estimate_simulated"], fit.params)
    assert_allclose(found["regressions"]["se_simulated"], fit.bse * np.sqrt(48 / 47))


def arms(seed, effects, n=4000):
    arm = np.arange(n) % 2
    values = np.random.default_rng(seed).normal(size=(n, len(effects))) + np.outer(arm, effects)
    return numbers(values, traits={"arm": np.array(["control", "treated"])[arm]})


def test_each_planted_effect_gets_its_outcome_as_a_gap_and_as_a_coefficient():
    planted = {
        "reversed": (0.4, -0.4),
        "exaggerated": (0.3, 0.9),
        "understated": (0.9, 0.3),
        "missed": (0.5, 0),
        "invented": (0, 0.5),
        "reproduced": (0.5, 0.5),
        "inconclusive": (0, 0),
    }
    human, simulated = np.array(list(planted.values())).T
    formulas = [f"q{n} ~ arm" for n in range(len(planted))]
    result = compared(
        arms(1, human), arms(2, simulated), reference={"arm": "CONTROL"}, regress=formulas
    )
    assert result["gaps"]["outcome"].tolist() == list(planted)
    assert_allclose(result["gaps"]["d_human"], human, atol=0.1)
    assert result["regressions"]["outcome"].dropna().tolist() == list(planted)
    assert result["gap_summary"].loc[0, list(planted)].tolist() == [1] * 7


@pytest.mark.parametrize("stretch", [1, 2])
@pytest.mark.slow
def test_the_slope_is_not_shrunk_by_the_noise_in_peoples_gaps(stretch):
    effects = np.random.default_rng(0).normal(0, 0.3, 150)
    found = compared(arms(1, effects, 120), arms(2, stretch * effects, 120), ["arm"])["gap_summary"]
    assert found["slope_low"][0] < stretch < found["slope_high"][0] < 1.35 * stretch
    assert found["slope"][0] > 0.88 * stretch


def test_gaps_that_are_only_noise_have_no_slope():
    found = compared(arms(1, [0] * 30, 200), arms(2, [0] * 30, 200), ["arm"])["gap_summary"]
    assert np.isnan(found["slope"][0])
    assert "mostly noise" in found["note"][0]


def test_small_groups_and_rare_options_are_not_taken_for_gaps():
    rng, survey = np.random.default_rng(0), [question(f"q{n}", 3, ordered=False) for n in range(40)]
    group = {"g": np.minimum(np.arange(900) // 6, 20)}
    people, model = (
        rows(
            rng.choice(3, (900, 40), p=[0.9, 0.08, 0.02]),
            Questionnaire(tuple(survey)),
            traits=group,
        )
        for _ in range(2)
    )
    gaps = compared(people, model, ["g"])["gaps"]
    assert (gaps[["p_human", "p_difference"]] <= 0.05).mean().max() < 0.05
    assert set(gaps["outcome"]) == {"inconclusive"}


def test_a_group_of_one_has_a_gap_but_no_test_and_a_warning():
    people = rows([0, 1, 2, 1, 0], traits={"g": list("abbbb")})
    result = compared(people, people, ["g"])
    (gap,) = result["gaps"].to_dict("records")
    assert (gap["gap_human"], pd.isna(gap["outcome"]), "one answer" in gap["note"]) == (
        -1,
        True,
        True,
    )
    assert any("Only one person belongs to g=a" in warning for warning in result.warnings)


def test_a_model_that_ignores_the_groups_misses_their_gap():
    model = replace(arms(2, [0]), respondents=rows([0] * 4000).respondents)
    (gap,) = compared(arms(1, [0.5]), model, ["arm"])["gaps"].to_dict("records")
    assert (gap["gap_simulated"], gap["outcome"]) == (0, "missed")


def test_a_steered_models_rest_is_made_up_like_the_peoples():
    groups = [Group("g", name) for name in "abc"]
    shares = np.array([[0.9, 0.1], [0.5, 0.5], [0.2, 0.8]])
    people = table(shares * [[100], [200], [1000]], groups=groups)
    model = probabilities(shares[:, None], Basis.EXACT, steered_to=tuple(groups))
    gaps = compared(people, model)["gaps"]
    assert_allclose(gaps["gap_human"][0], 0.1 - (0.5 * 200 + 0.8 * 1000) / 1200)
    assert_allclose(gaps["gap_simulated"], gaps["gap_human"])
    assert_allclose(gaps["se_human"][0], np.sqrt(0.09 / 100 + 0.75 * 0.25 / 1200))
    assert set(gaps["outcome"]) == {"reproduced"}


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("scale ~ aeg", "'aeg' is neither a question nor a column.*Did you mean 'age'"),
        ("scale ~ age * side", "without products"),
        ("scale ~ __import__('os').getcwd()", "neither a question"),
        ("scale ~ age + born", "collinear: 'born' follows"),
        ("scale ~ planet", "'planet' never varies"),
        ("list ~ age", "'list' is neither ordered"),
        ("scale ~ age + AGE", "twice"),
        *((text, "Write it as") for text in ("scale", "scale ~", "~ age", "a ~ b ~ c", "a ~ b +")),
    ],
)
def test_a_formula_that_cannot_be_fitted_names_the_cause(data, formula, cause):
    people = sample(data)
    people.attributes["born"], people.attributes["planet"] = 2020 - data["age"], "Earth"
    with pytest.raises(InputError, match=cause):
        compared(people, people, regress=formula)


def test_a_simulator_that_cannot_be_fitted_keeps_its_other_results(data):
    result = compared(sample(data), sample(data.assign(age=40)), regress="scale ~ age")
    assert result["regressions"]["estimate_human"].notna().all()
    assert result["regressions"]["estimate_simulated"].isna().all()
    assert any("cannot be fitted to 'm', since 'age' never varies" in w for w in result.warnings)


def test_an_unknown_reference_is_refused(data):
    with pytest.raises(InputError, match="names 'z', but nobody has that side"):
        compared(sample(data), sample(data), reference={"side": "z"})


def test_a_model_that_never_varies_has_no_effects_made_of_rounding_error(data):
    model = sample(data.assign(scale=3), weights="w", psu="psu")
    result = compared(sample(data), model, ["side"], regress="scale ~ side + age")
    assert (result["gaps"].query("question == 'scale'")["p_simulated"] == 1).all()
    assert (result["regressions"]["p_simulated"][1:] == 1).all()


def by_quota(seed, sizes, **design):
    group = np.repeat([0, 1, 2], sizes)
    values = np.random.default_rng(seed).normal(np.array([0, 1, 2.0])[group])
    return numbers(values, traits={"g": group}, **design)


@pytest.mark.parametrize("design", [{}, {"psu": np.arange(2500) // 5}])
def test_other_group_sizes_do_not_change_the_gaps_to_the_rest(design):
    result = compared(by_quota(1, [1500, 500, 500]), by_quota(2, [500, 500, 1500], **design), ["g"])
    assert_allclose(result["gaps"]["gap_simulated"], [-1.5, 0.5, 1.75], atol=0.12)
    assert set(result["gaps"]["outcome"]) == {"reproduced"}
    assert any("weighted to the people's sizes" in note for note in result.notes)


def test_a_model_that_lacks_a_group_has_no_rest():
    gaps = compared(by_quota(1, [500, 500, 500]), by_quota(2, [500, 500, 0]), ["g"])["gaps"]
    assert gaps[["gap_simulated", "outcome"]].isna().all(axis=None)


def test_a_stray_word_among_numbers_does_not_make_each_number_a_term(data):
    people = sample(data.assign(age=["Refused", *data["age"][1:].astype(str)]))
    with pytest.raises(InputError, match="'age' holds numbers, but also Refused"):
        compared(people, people, regress="scale ~ age")
