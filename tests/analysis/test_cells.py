"""The table of questions against published values and SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats as scipy_stats
from scipy.spatial.distance import jensenshannon

from mirrorpoll.analysis import Settings, evaluate
from mirrorpoll.survey import NO_ANSWER, NOT_ASKED, STATUSES, Basis, Option, Questionnaire, Status
from tests.analysis.surveys import (
    cell,
    probabilities,
    question,
    repeated,
    rows,
    run_record,
    table,
)

DONT_KNOW = (Option("8", "Don't know"),)


def compared(human, simulated, asked=None, **settings):
    survey = Questionnaire((asked or question("q0", len(human)),))
    sides = rows(repeated(human), survey), rows(repeated(simulated), survey)
    return cell(evaluate(sides[0], {"model": sides[1]}, settings=Settings(**settings)))


@pytest.mark.parametrize(
    ("human", "simulated", "expected"),
    [
        (
            [56, 52, 75, 179, 91, 197, 4],
            [2, 0, 0, 1, 8, 510, 412],
            {"top_rank_match": 1, "rank_correlation": 0.6261, "tvd": 0.6809},
        ),
        (
            [2335, 2159, 273, 113, 27],
            [405, 517, 13, 0, 0],
            {"top_rank_match": 0, "rank_correlation": 0.9360, "tvd": 0.1130},
        ),
        (
            [360, 935, 850],
            [4, 871, 60],
            {"top_rank_match": 1, "rank_correlation": 1, "tvd": 0.4957},
        ),
        ([766, 1457], [301, 634], {"tvd": 0.0227, "homogeneity": 1, "cramers_v": 0.0219}),
        ([1243, 824], [188, 747], {"top_rank_match": 0, "rank_correlation": 0, "jsd": 0.0863}),
        (
            [30, 236, 373, 17],
            [0, 703, 232, 0],
            {"rank_correlation": 0.8689, "tvd": 0.3921, "wasserstein": 0.4180},
        ),
    ],
)
def test_the_examples_of_the_radius_paper(human, simulated, expected):
    found = compared(human, simulated)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=5e-5)


def test_every_column_agrees_with_scipy_when_questions_differ_in_length():
    human, simulated, values = np.array([40, 25, 35]), np.array([10, 30, 20]), (1, 4, 2)
    survey = Questionnaire((question("q0", 3, values=values), question("long", 7)))
    sides = [rows(np.c_[repeated(side), repeated(side)], survey) for side in (human, simulated)]
    found = cell(evaluate(sides[0], {"model": sides[1]}))
    scores = [np.repeat(values, side) for side in (human, simulated)]
    expected = {
        "p_chi2": scipy_stats.chi2_contingency([human, simulated]).pvalue,
        "cramers_v": scipy_stats.contingency.association([human, simulated]),
        "jsd": jensenshannon(human, simulated) ** 2,
        "kl": scipy_stats.entropy(human + 0.5, simulated + 0.5),
        "wasserstein": scipy_stats.wasserstein_distance(*scores),
        "ks": scipy_stats.ks_2samp(*scores).statistic,
        "msd": ((scores[0].mean() - scores[1].mean()) / 3) ** 2,
        "rank_correlation": (scipy_stats.spearmanr(human, simulated).statistic + 1) / 2,
        "entropy_human": scipy_stats.entropy(human, base=2),
        "tvd_upper": 0.25 + scipy_stats.norm.ppf(0.95) * np.sqrt(1 / 100 + 1 / 60) / 2,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_the_permutation_p_value_agrees_with_shuffling_every_way():
    human, simulated = [4, 1, 1], [0, 3, 2]

    def chi_square(first, second):
        counts = [np.bincount(side.astype(int), minlength=3) for side in (first, second)]
        return scipy_stats.chi2_contingency(counts).statistic

    exact = scipy_stats.permutation_test(
        (repeated(human), repeated(simulated)), chi_square, alternative="greater"
    )
    assert compared(human, simulated)["p_permutation"] == pytest.approx(exact.pvalue)


@pytest.mark.parametrize(
    ("human", "simulated", "verdict"),
    [
        ([500, 500], [510, 490], "equivalent"),
        ([50_000, 50_000], [53_000, 47_000], "equivalent"),  # significant, but within the margin
        ([500, 500], [300, 700], "different"),
        ([50, 50], [10, 10], "inconclusive"),
    ],
)
def test_verdicts(human, simulated, verdict):
    assert cell(evaluate(table(human), {"model": table(simulated)}))["verdict"] == verdict


def test_each_simulator_is_its_own_family_of_tests():
    rng = np.random.default_rng(0)
    humans = table(rng.multinomial(300, [0.5, 0.5], 20))
    models = {str(p): table(rng.multinomial(100, [p, 1 - p], 20)) for p in (0.42, 0.2)}
    for _, own in evaluate(humans, models)["questions"].groupby("simulator"):
        expected = scipy_stats.false_discovery_control(own["p_permutation"])
        assert_allclose(own["p_adjusted"], expected)


def test_an_unordered_question_has_no_metrics_along_a_scale_unless_it_has_two_options():
    found = compared([5, 9, 3], [4, 4, 4], question("q0", 3, ordered=False))
    assert found[["msd", "wasserstein", "ks", "ks_reject"]].isna().all()
    assert "no order" in found["note"]
    binary = compared([6, 2], [4, 4], question("q0", 2, ordered=False))
    assert binary["wasserstein"] == pytest.approx(0.25)


class TestNonresponse:
    asked = question("q0", 2, nonresponse=DONT_KNOW)

    def test_it_is_a_rate_and_not_a_share(self):
        found = compared([30, 30, 40], [50, 50, 0], self.asked)
        assert found[["tvd", "n_human", "nonresponse_human"]].tolist() == [0, 60, 0.4]

    def test_included_it_is_an_option_with_no_place_on_the_scale(self):
        found = compared([30, 30, 40], [50, 50, 0], self.asked, nonresponse="include")
        columns = ["tvd", "wasserstein", "ks", "nonresponse_human"]
        assert found[columns].tolist() == pytest.approx([0.4, 0, 0, 0.4])

    @pytest.mark.parametrize("conventions", ["radius", "misalignment"])
    def test_two_conventions_place_it_last(self, conventions):
        found = compared([30, 30, 40], [50, 50, 0], self.asked, conventions=conventions)
        assert found[["wasserstein", "ks"]].tolist() == pytest.approx([0.6, 0.4])

    def test_those_never_asked_are_not_part_of_the_rate(self):
        humans = rows([0, 1, NO_ANSWER, NO_ANSWER, NOT_ASKED], weights=np.array([3, 3, 1, 1, 9.0]))
        assert cell(evaluate(humans, {"model": rows([0, 1])}))["nonresponse_human"] == 0.25

    def test_included_refusals_are_an_option_but_unreadable_replies_are_not(self):
        answers = [0, 1, NO_ANSWER, NO_ANSWER]
        outcomes = (Status.ANSWERED, Status.ANSWERED, Status.REFUSED, Status.UNREADABLE)
        run = run_record(answers, statuses=[STATUSES.index(status) for status in outcomes])
        result = evaluate(
            rows(answers),
            {"model": rows(answers, run=run)},
            settings=Settings(nonresponse="include"),
        )
        assert_allclose(result.humans.counts.shares[0, 0], [0.25, 0.25, 0.5])
        assert_allclose(result.simulators["model"].counts.shares[0, 0], [1 / 3] * 3)
        assert result.questionnaire["q0"].choices[-1].label == "No answer"

    @pytest.mark.parametrize("nonresponse", ["exclude", "include"])
    @pytest.mark.parametrize("offered", [(), DONT_KNOW])
    def test_counts_give_what_their_rows_give(self, nonresponse, offered):
        survey = Questionnaire((question("q0", 2, nonresponse=offered),))
        counts = [30, 20, 10][: survey.width]
        as_rows = rows([*repeated(counts), *[NO_ANSWER] * 15], survey)
        as_counts = table(counts, survey, nonresponse=np.array([[15 / len(as_rows)]]))
        model, settings = {"model": rows([0, 1, 1], survey)}, Settings(nonresponse=nonresponse)
        one, other = (
            cell(evaluate(side, model, settings=settings)) for side in (as_rows, as_counts)
        )
        assert one.to_dict() == pytest.approx(other.to_dict(), nan_ok=True)


class TestConventions:
    def test_radius_ranks_densely_and_corrects_for_continuity(self):
        dense = compared([2335, 2159, 273, 113, 27], [405, 517, 13, 0, 0], conventions="radius")
        assert dense["rank_correlation"] == pytest.approx(0.92, abs=0.005)
        counts = [[766, 1457], [301, 634]]
        assert compared(*counts)["p_chi2"] == pytest.approx(0.219, abs=5e-4)
        yates = scipy_stats.chi2_contingency(counts, correction=True).pvalue
        assert compared(*counts, conventions="radius")["p_chi2"] == pytest.approx(yates)

    def test_radius_scores_a_flat_side_zero_and_wants_tied_leaders_to_fill_the_top_group(self):
        for conventions, flat, tied in (("standard", 0.5, 1), ("radius", 0, 0)):
            found = compared([9, 5, 1], [4, 4, 4], conventions=conventions)
            assert found["rank_correlation"] == flat
            found = compared([31, 30, 29], [5, 5, 1], conventions=conventions)
            assert found["top_rank_match"] == tied

    def test_misalignment_applies_ks_to_every_question_as_listed(self):
        sides = [50, 0, 50], [0, 100, 0]
        for asked in (question("q0", 3, ordered=False), question("q0", 3, values=(1, 2, 1.5))):
            assert compared(*sides, asked, conventions="misalignment")["ks"] == 0.5
        assert compared(*sides, question("q0", 3, values=(1, 2, 1.5)))["ks"] == 1

    def test_llm_survey_eval_smooths_its_own_way_and_scales_by_the_observed_range(self):
        human, simulated = np.array([0, 6, 4, 0, 0]), np.array([0, 0, 5, 5, 0])
        found = compared(human, simulated, conventions="llm-survey-eval")
        assert found["kl"] == pytest.approx(scipy_stats.entropy(human + 1, simulated + 0.01))
        assert found["msd"] == pytest.approx((1.1 / 2) ** 2)

    def test_llm_survey_eval_ignores_weights_and_counts_a_greedy_run_once(self):
        humans = rows([0, 0, 0, 1], weights=np.array([1, 1, 1, 9.0]))
        greedy = rows([0], humans.questionnaire, basis=Basis.EXACT)
        result = evaluate(humans, {"m": greedy}, settings=Settings(conventions="llm-survey-eval"))
        assert cell(result)["kl"] == pytest.approx(scipy_stats.entropy([4, 2], [1.01, 0.01]))
        assert any("ignore the weights" in warning for warning in result.warnings)


class TestSharesThatAreNotSampled:
    humans = rows(repeated([12, 8, 0]), Questionnaire((question("q0", 3),)))

    def found(self, shares, basis):
        return cell(evaluate(self.humans, {"model": probabilities(shares, basis)}))

    def test_exact_shares_are_tested_as_a_known_distribution(self):
        found = self.found([[[0.4, 0.6, 0]], [[0.6, 0.4, 0]]], Basis.EXACT)
        assert found["n_eff_simulated"] == np.inf
        assert found["p_permutation"] == pytest.approx(scipy_stats.binomtest(12, 20).pvalue)
        assert found["kl"] == pytest.approx(
            scipy_stats.entropy([12.5, 8.5, 0.5], [10.5, 10.5, 0.5])
        )

    def test_an_answer_that_exact_shares_rule_out_gives_p_zero(self):
        found = self.found([[[1, 0, 0]]], Basis.EXACT)
        assert found[["p_permutation", "verdict"]].tolist() == [0, "different"]

    def test_stated_shares_get_distances_only(self):
        found = self.found([[[0.5, 0.25, 0.25]]] * 30, Basis.STATED)
        assert found["tvd"] == pytest.approx(0.25)
        assert found["kl"] == pytest.approx(scipy_stats.entropy([12, 8, 0], [2, 1, 1]))
        tests = ["tvd_floor", "tvd_upper", "homogeneity", "p_permutation", "ks_reject", "verdict"]
        assert found[tests].isna().all()
        assert "no sample size" in found["note"]

    def test_an_infinite_kl_is_empty_and_is_not_skipped_by_the_mean(self):
        result = evaluate(table([[5, 5], [5, 5]]), {"m": table([[1, 0], [1, 1]], sized=False)})
        for row in (cell(result), result["summary"].iloc[0]):
            assert np.isnan(row["kl"])
            assert "KL is infinite" in row["note"]
