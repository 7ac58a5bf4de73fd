"""Means, baselines, paired tests and the other tables that sum up the cells."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats as scipy_stats

from mirrorpoll.analysis import Settings, evaluate
from mirrorpoll.analysis.distributions.metrics import METRICS
from mirrorpoll.survey import Group, Questionnaire
from tests.analysis.surveys import question, summary_row, table

GROUPS = [Group("region", name) for name in ("east", "north", "west")]


@pytest.fixture(scope="module")
def result():
    """Three regions that differ, a simulator that knows them and one that ignores them."""
    rng = np.random.default_rng(0)
    truth = rng.dirichlet(np.full(4, 2.0), (3, 30))
    counts = {
        "steered": rng.multinomial(150, truth),
        "blind": rng.multinomial(150, rng.dirichlet(np.ones(4), 30), (3, 30)),
    }
    models = {name: table(own, groups=GROUPS) for name, own in counts.items()}
    return evaluate(table(rng.multinomial(800, truth), groups=GROUPS), models)


@pytest.mark.slow
def test_the_summary_holds_means_and_counts_over_questions(result):
    for (name, group), own in result["questions"].groupby(["simulator", "group"]):
        row = summary_row(result, name, group)
        assert_allclose(row[list(METRICS)].astype(float), own[list(METRICS)].mean())
        assert row["rejection_rate"] == (own["p_permutation"] <= 0.05).mean()
        assert row["ks_rejection_rate"] == own["ks_reject"].mean()
        assert row["different"] == (own["verdict"] == "different").sum()
        assert row[["equivalent", "inconclusive", "different", "untested"]].sum() == 30
        assert row["interval_approximate"]


def test_a_question_is_summed_up_over_subgroups_only(result):
    subgroups = result["questions"].query("simulator == 'blind' and group != 'all'")
    rejected = (subgroups["p_permutation"] <= 0.05).groupby(subgroups["question"], sort=False)
    found = result["question_summary"].query("simulator == 'blind'")
    assert_allclose(found["rejection_rate"], rejected.mean())
    expected = scipy_stats.pearsonr(found["wasserstein"], found["entropy_human"])
    row = (
        result["entropy_correlations"]
        .set_index(["simulator", "metric"])
        .loc["blind", "wasserstein"]
    )
    assert row[["pearson", "p_pearson"]].tolist() == pytest.approx(list(expected))


def test_simulators_are_compared_by_a_paired_t_test_in_both_directions(result):
    whole = result["questions"].query("group == 'all'").set_index("simulator")
    found = result["comparisons"].set_index(["simulator", "other", "metric"])
    assert found.index.is_unique
    for first, second, outcome in (("steered", "blind", "better"), ("blind", "steered", "worse")):
        for metric in ("tvd", "rank_correlation"):
            test = scipy_stats.ttest_rel(whole.loc[first, metric], whole.loc[second, metric])
            row = found.loc[first, second, metric]
            expected = [*test.confidence_interval(), test.pvalue]
            assert_allclose(row[["low", "high", "p_value"]].astype(float), expected)
            assert row["outcome"] == outcome


def test_a_right_simulator_beats_the_population_and_is_level_with_the_perfect_one(result):
    found = result["comparisons"].query("metric == 'tvd'").set_index(["simulator", "other"])
    assert found.loc[("steered", "population"), ["scope", "outcome"]].tolist() == [
        "subgroups",
        "better",
    ]
    assert found.loc[("steered", "perfect"), "outcome"] == "unclear"
    assert found.loc[("blind", "perfect"), "outcome"] == "worse"


def test_each_simulator_has_baselines_under_names_of_their_own(result):
    baselines = result["summary"][result["summary"]["baseline"]]
    assert not result["summary"].duplicated(["simulator", "attribute", "group"]).any()
    named = baselines.query("baseline_kind == 'uniform'").groupby("baseline_for")["simulator"]
    assert named.first().to_dict() == {"steered": "uniform", "blind": "uniform (blind)"}
    assert "all" not in set(baselines.query("baseline_kind == 'population'")["group"])


def test_a_simulator_may_share_a_name_with_a_baseline():
    result = evaluate(table([[5, 9], [9, 2]]), {"random": table([[3, 3], [2, 1]])})
    assert result["summary"]["simulator"].is_unique
    assert "random (random)" in set(result["comparisons"]["other"])


def test_baselines_score_what_their_definitions_give():
    rng, human, n = np.random.default_rng(0), np.array([300, 200, 50, 150, 100, 200]), 40
    survey = Questionnaire((*(question(f"q{at}", 6) for at in range(40)), question("unasked", 9)))
    counts = np.zeros((2, 41, 9))
    counts[0, :40, :6], counts[1, :40, 0] = human, n
    result = evaluate(table(counts[0], survey), {"model": table(counts[1], survey)})

    def mean_tvd(shares):
        return np.abs(rng.multinomial(n, shares, 20_000) / n - human / 1000).sum(axis=1).mean() / 2

    bell = scipy_stats.norm.pdf(np.arange(6), 2.5, 1.5)
    found = result["summary"].set_index("simulator")
    assert found.loc["uniform", "tvd"] == pytest.approx(np.abs(human / 1000 - 1 / 6).sum() / 2)
    assert found.loc["normal", "tvd"] == pytest.approx(mean_tvd(bell / bell.sum()), abs=0.005)
    assert found.loc["random", "tvd"] == pytest.approx(
        mean_tvd(rng.dirichlet(np.ones(6), 20_000)), abs=0.008
    )


@pytest.mark.slow
def test_the_perfect_baseline_is_what_a_perfect_simulator_scores_on_every_metric():
    rng = np.random.default_rng(0)
    truth = rng.dirichlet(np.full(4, 4.0), 2500)
    result = evaluate(
        table(rng.multinomial(900, truth)),
        {"model": table(rng.multinomial(300, truth))},
        settings=Settings(resamples=19),
    )
    model, perfect = (summary_row(result, name) for name in ("model", "perfect"))
    assert_allclose(*(row[list(METRICS)].astype(float) for row in (perfect, model)), rtol=0.1)
    assert model["perfect_equivalence_rate"] == pytest.approx(model["equivalent"] / 2500, abs=0.04)


def equivalence_rate(humans, respondents):
    model = table(humans.counts.shares * respondents)
    return summary_row(evaluate(humans, {"m": model}), "m")["perfect_equivalence_rate"]


@pytest.mark.parametrize(
    ("respondents", "rate"), [(100, 0), (200, 0.13), (500, 0.76), (1000, 0.97)]
)
def test_the_outlook_for_five_equal_options_and_a_thousand_people(respondents, rate):
    outlook = equivalence_rate(table([200] * 5), respondents)
    assert outlook == pytest.approx(rate, abs=0.02)


def test_the_respondents_needed_are_the_fewest_that_reach_four_questions_in_five():
    humans = table([[200] * 5, [900, 100, 0, 0, 0]])
    needed = summary_row(evaluate(humans, {"m": humans}), "m")["respondents_needed"]
    rates = [equivalence_rate(humans, n) for n in (needed - 1, needed)]
    assert rates[0] < 0.8 <= rates[1]
    by_question = evaluate(humans, {"m": humans})["questions"]["respondents_needed"]
    assert by_question[1] < needed < by_question[0]
    few = summary_row(evaluate(table([20] * 5), {"m": table([20] * 5)}), "m")
    assert np.isnan(few["respondents_needed"])
    assert "too few people" in few["note"]
