from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mirrorpoll.analysis import evaluate
from mirrorpoll.survey import NO_ANSWER, Basis, Option, Questionnaire
from tests.analysis.surveys import cell, probabilities, question, repeated, rows

MODEL = {"model": rows([0, 1, 2])}


def kish(weights):
    return weights.sum() ** 2 / (weights**2).sum()


def rao_scott(shares, variance):
    return (len(shares) - 1) / (variance / shares).sum()


@pytest.mark.parametrize("heavy_option", [0, 2])
def test_weights_give_the_smaller_of_kish_and_rao_scott(heavy_option):
    answers = repeated([10, 30, 160])
    weights = np.where(answers == heavy_option, 4.0, 1.0)
    chose = np.eye(3)[answers]
    shares = np.average(chose, axis=0, weights=weights)
    variance = (weights[:, None] ** 2 * (chose - shares) ** 2).sum(axis=0) / weights.sum() ** 2
    sizes = kish(weights), rao_scott(shares, variance)
    assert np.argmin(sizes) == (heavy_option == 0)
    found = cell(evaluate(rows(answers, weights=weights), MODEL))
    assert found[["n_human", "n_eff_human"]].tolist() == pytest.approx([200, min(sizes)])


def test_groups_and_filters_are_domains_of_the_design_as_in_svy():
    import polars
    import svy

    rng = np.random.default_rng(0)
    psu = np.repeat(np.arange(36), 20)
    data = {
        "psu": psu,
        "stratum": psu // 3,
        "weight": rng.lognormal(0, 0.4, len(psu)),
        "answer": np.where(rng.random(len(psu)) < 0.5, psu % 3, rng.integers(0, 3, len(psu))),
        "side": np.where((rng.random(len(psu)) < 0.8) & (psu % 5 > 0), "a", "b"),
    }
    oracle = svy.Sample(
        polars.DataFrame(data), svy.Design(stratum="stratum", psu="psu", wgt="weight")
    )
    found = oracle.estimation.prop("answer", by="side").to_polars()
    found = found.filter(found["side"] == "a").sort("answer")
    expected = rao_scott(found["est"].to_numpy(), found["se"].to_numpy() ** 2)

    humans = rows(
        data["answer"],
        traits={"side": data["side"]},
        weights=data["weight"],
        strata=data["stratum"],
        psu=psu,
    )
    grouped = evaluate(humans, MODEL, by=["side"])
    assert_allclose(grouped.humans.counts.shares[1, 0], found["est"].to_numpy())
    assert cell(grouped, group="a")["n_eff_human"] == pytest.approx(expected)
    kept = data["side"] == "a"
    filtered = rows(
        data["answer"][kept],
        weights=data["weight"][kept],
        design=humans.respondents.design.take(kept),
    )
    assert cell(evaluate(filtered, MODEL))["n_eff_human"] == pytest.approx(expected)


def test_strata_with_one_cluster_are_merged_with_a_warning():
    psu = np.repeat(np.arange(12), 10)
    answers = (psu + np.arange(120) % 2) % 3
    lonely = evaluate(rows(answers, psu=psu, strata=np.minimum(psu, 4)), MODEL)
    merged = evaluate(rows(answers, psu=psu, strata=psu >= 4), MODEL)
    assert cell(lonely)["n_eff_human"] == cell(merged)["n_eff_human"] < 60
    assert any("single cluster" in warning for warning in lonely.warnings)
    assert not merged.warnings


def test_a_group_within_a_few_clusters_is_warned_of():
    psu = np.repeat(np.arange(20), 10)
    humans = rows(np.arange(200) % 3, psu=psu, traits={"town": np.where(psu < 2, "Ely", "York")})
    (warning,) = evaluate(humans, MODEL, by=["town"]).warnings
    assert "town=Ely" in warning
    assert "York" not in warning


def test_weights_may_differ_by_question():
    weights = np.array([[1, 3], [1, 1], [2, np.nan]])
    result = evaluate(rows([[0, 0], [1, 1], [1, -1]], weights=weights), {"m": rows([[0, 1]])})
    assert_allclose(result.humans.counts.shares[0], [[0.25, 0.75], [0.75, 0.25]])


class TestProbabilitiesFromPersonas:
    humans = rows(repeated([5, 5, 5]))

    def size(self, shares, **fields):
        model = probabilities(np.asarray(shares)[:, None], Basis.PROBABILITIES, **fields)
        return cell(evaluate(self.humans, {"model": model}))["n_eff_simulated"]

    def test_the_size_follows_the_largest_eigenvalue(self):
        shares = np.random.default_rng(0).dirichlet([1, 4, 2], 30)
        mean = shares.mean(axis=0)
        scaled = np.cov(shares.T, ddof=0) / 30 / np.sqrt(np.outer(mean, mean))
        assert self.size(shares) == pytest.approx(29 / (30 * np.linalg.eigvalsh(scaled).max()))

    def test_fewer_than_five_count_as_themselves(self):
        assert self.size(np.random.default_rng(0).dirichlet([9, 9, 9], 4)) == 4

    def test_asking_a_few_again_adds_nothing(self):
        shares = np.repeat(np.random.default_rng(0).dirichlet([9, 9, 9], 3), 20, axis=0)
        assert self.size(shares, psu=np.arange(60) // 20) == 3

    def test_identical_personas_are_exact_unless_they_are_only_unanimous(self):
        assert self.size([[0.2, 0.3, 0.5]] * 20) == np.inf
        assert self.size([[0.0, 0.0, 1.0]] * 20) == 20

    def test_probability_on_nonresponse_is_left_out_of_the_shares(self):
        survey = Questionnaire((question("q0", 2, nonresponse=(Option("8", "Unsure"),)),))
        shares = [[[0.1, 0.1, 0.8]], [[0.6, 0.2, 0.2]], [[np.nan] * 3]]
        model = probabilities(shares, Basis.PROBABILITIES, survey)
        model = replace(model, answers=np.array([[2], [0], [NO_ANSWER]], dtype=np.int16))
        result = evaluate(rows([0, 1], survey), {"model": model})
        assert_allclose(result.simulators["model"].counts.shares[0, 0], [0.7, 0.3])
        assert cell(result)["nonresponse_simulated"] == pytest.approx(2 / 3)
