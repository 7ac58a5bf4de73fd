"""Questions, options and groups that the two sides list differently, or only one side has."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mirrorpoll.analysis import Settings, check_groups, evaluate
from mirrorpoll.survey import (
    EVERYONE,
    NO_ANSWER,
    Group,
    InputError,
    Option,
    Question,
    Questionnaire,
    Trait,
)
from tests.analysis.surveys import cell, question, questionnaire, rows, summary_row, table

SEXES = [Group("sex", "Female"), Group("sex", "Male")]


def coded(*codes, inferred=True):
    options = tuple(Option(code, code) for code in codes)
    return Questionnaire((Question("q0", "", options),), inferred=inferred)


def says(sentences, *words):
    return any(all(word in sentence for word in words) for sentence in sentences)


class TestQuestions:
    def test_they_pair_by_id_and_options_by_code(self):
        first, second = question("a", 2), question("b", 3)
        flipped = replace(second, id="B", options=second.options[::-1])
        humans = rows([[0, 2], [1, 2]], Questionnaire((first, second)))
        model = rows([[0, 0], [0, 1]], Questionnaire((flipped, first)))
        assert evaluate(humans, {"model": model})["questions"]["tvd"].tolist() == [0, 0]

    def test_one_that_a_side_lacks_is_an_empty_row_with_its_reason(self):
        humans = rows([[0, 1], [1, 1]], Questionnaire((question("both"), question("ours"))))
        model = rows([[0, 1], [0, 1]], Questionnaire((question("both"), question("theirs"))))
        result = evaluate(humans, {"model": model})
        assert result["questions"]["tvd"].isna().tolist() == [False, True, True]
        assert result["questions"]["note"].tolist() == [
            "",
            "no simulated answers",
            "no human answers",
        ]
        assert summary_row(result, "model")[["questions", "tvd"]].tolist() == [1, 0.5]
        assert says(result.warnings, "ours")
        assert says(result.warnings, "theirs")

    def test_none_in_common_is_an_error(self):
        with pytest.raises(InputError, match="shares no question"):
            evaluate(rows([0, 1]), {"m": rows([0, 1], Questionnaire((question("other"),)))})

    def test_options_gathered_from_answers_are_united_along_the_scale(self):
        result = evaluate(rows([0, 1], coded("1", "10")), {"m": rows([0, 1], coded("2", "10"))})
        assert [option.code for option in result.questionnaire["q0"].options] == ["1", "2", "10"]
        assert cell(result)[["tvd", "wasserstein"]].tolist() == [0.5, 0.5]

    def test_a_declared_scale_outranks_a_guessed_one(self):
        declared = Questionnaire((question("q0", 3, nonresponse=(Option("8", "Unsure"),)),))
        result = evaluate(rows([0, 1, 2, 2], coded("1", "3", "8")), {"m": rows([0, 2], declared)})
        assert cell(result)[["tvd", "nonresponse_human"]].tolist() == [0, 0.5]

    def test_codes_on_one_side_and_words_on_the_other_are_an_error(self):
        with pytest.raises(InputError, match="lists each code with its label"):
            evaluate(rows([0, 1], coded("1", "2")), {"m": rows([0, 1], coded("No", "Yes"))})

    def test_answers_beyond_a_declared_scale_are_warned_of(self):
        result = evaluate(rows([0, 1, 2], coded("-9", "1", "2")), {"m": rows([0, 1])})
        assert says(result.warnings, "q0", "does not list")

    def test_two_declared_scales_that_disagree_are_an_error(self):
        humans = rows([0, 1], coded("1", "2", inferred=False))
        with pytest.raises(InputError, match="'q0': the option 0 is not"):
            evaluate(humans, {"m": rows([0, 1], coded("0", "1", inferred=False))})


class TestGroups:
    survey = questionnaire(
        1,
        2,
        traits={"sex": Trait(options={"0": "Male", "1": "Female"}), "age": Trait(bands=(18, 45))},
    )
    humans = rows(
        [0, 0, 1, 1, 1],
        survey,
        traits={"sex": ["1", "1", "0", "0", None], "age": [20, 50, 30, 31, 70]},
    )

    def tvd(self, model, by=("sex",)):
        found = evaluate(self.humans, {"model": model}, by=by)["questions"]
        return dict(zip(found["group"], found["tvd"], strict=True))

    def test_codes_on_one_side_meet_labels_on_the_other(self):
        model = rows([0, 1], traits={"Sex": ["female", "MALE"]})
        assert self.tvd(model) == pytest.approx({"all": 0.1, "Male": 0, "Female": 0})

    def test_bands_and_crossed_columns(self):
        found = self.tvd(self.humans, by=["age", "sex:age", "age"])
        assert list(found) == ["all", "18-44", "45+", "Male:18-44", "Female:18-44", "Female:45+"]
        assert set(found.values()) == {0}

    def test_a_simulator_without_the_column_meets_every_group_whole(self):
        result = evaluate(self.humans, {"model": rows([0, 0, 0, 1])}, by=["sex"])
        assert result["questions"]["n_simulated"].tolist() == [4, 4, 4]
        assert says(result.notes, "'model'", "not divided by sex")
        assert says(result.notes, "human sample", "no value for sex", ": 1.")

    def test_steered_rows_meet_only_their_own_group(self):
        model = rows([0, 1, 1, 1], steered_to=(SEXES[0], SEXES[1], SEXES[1], EVERYONE))
        result = evaluate(self.humans, {"model": model}, by=["sex", "age"])
        assert result["questions"]["n_simulated"].tolist() == [1, 2, 1, 1, 1]
        assert result["questions"]["tvd"].tolist()[:3] == pytest.approx([0.4, 0, 0])
        assert not says(result.notes, "not compared")
        assert says(evaluate(self.humans, {"model": model}).notes, "groups of sex", "not compared")

    def test_a_group_on_one_side_only_is_an_empty_row_with_its_reason(self):
        model = rows([0, 1], traits={"sex": ["Female", "Other"]})
        result = evaluate(self.humans, {"model": model}, by=["sex"])
        assert cell(result, group="Male")["note"] == "no simulated answers"
        assert cell(result, group="Other")["note"] == "no human answers"
        assert result["questions"]["p_adjusted"].count() == 2
        assert says(result.warnings, "sex=Male")
        assert says(result.warnings, "sex=Other")

    def test_groups_that_look_alike_are_warned_of(self):
        humans = rows([0, 1, 1], traits={"town": ["Bern", "Bern.", "Basel"]})
        warnings = evaluate(humans, {"model": rows([0, 1])}, by=["town"]).warnings
        assert says(warnings, "look alike", "'Bern' and 'Bern.'")
        assert not says(warnings, "look alike", "Basel")

    def test_counts_meet_rows(self):
        model = table([[9, 0], [1, 3]], groups=[Group("Sex", "1"), Group("Sex", "male")])
        assert self.tvd(model) == pytest.approx({"all": 10 / 13 - 0.4, "Male": 0.25, "Female": 0})

    def test_a_table_brings_its_own_groups_and_its_whole_sample_is_their_sum(self):
        humans = table([[30, 10], [10, 50]], groups=SEXES)
        result = evaluate(humans, {"model": table([1, 1])})
        assert result.groups == (EVERYONE, *SEXES)
        assert_allclose(result.humans.counts.shares[0, 0], [0.4, 0.6])
        assert says(result.notes, "sum of the groups of sex")

    def test_shares_without_sizes_are_not_added_up(self):
        humans = table([[30, 10], [10, 50]], groups=SEXES, sized=False)
        result = evaluate(humans, {"model": table([1, 1])})
        assert result["questions"]["tvd"].isna().tolist() == [True, False, False]
        assert set(result["comparisons"]["scope"]) == {"subgroups"}
        assert says(result.notes, "whole sample is not compared")

    @pytest.mark.parametrize(
        ("humans", "by", "message"),
        [
            (humans, "sexx", "Did you mean 'sex'"),
            (humans, "sex:q0", "'q0' was read as a question"),
            (humans, "all", "name of the whole sample"),
            (table([[1, 1], [1, 1]], groups=SEXES), "age", "no counts whose `attribute` is 'age'"),
            (rows([0, 1], traits={"void": [None, None]}), "void", "nobody has a value"),
            (rows([0] * 1001, traits={"id": range(1001)}), "id", "1,001 different values"),
        ],
    )
    def test_a_bad_column_is_refused_alike_before_and_during_an_evaluation(
        self, humans, by, message
    ):
        with pytest.raises(InputError, match=message):
            check_groups(humans, [by])
        with pytest.raises(InputError, match=message):
            evaluate(humans, {"model": rows([0, 1])}, by=[by])


class TestBadInput:
    @pytest.mark.parametrize("weight", [-1.0, np.nan, np.inf])
    def test_a_negative_or_missing_weight_is_an_error_that_names_its_place(self, weight):
        fields = {"source": "people.csv", "design_columns": {"weight": "wt"}}
        humans = rows([0, 1, 1], weights=np.array([1, weight, 1]), **fields)
        with pytest.raises(InputError, match=r"people\.csv, column 'wt'.*respondent 1\."):
            evaluate(humans, {"model": rows([0, 1])})

    def test_zero_weights_drop_out_and_are_counted(self):
        result = evaluate(rows([0, 1, 1], weights=np.array([2, 0, 2.0])), {"model": rows([0, 1])})
        assert cell(result)[["n_human", "tvd"]].tolist() == [2, 0]
        assert says(result.notes, "weight of 0", ": 1.")
        with pytest.raises(InputError, match="every weight is 0"):
            evaluate(rows([0, 1], weights=np.zeros(2)), {"model": rows([0, 1])})

    def test_a_model_that_mostly_refuses_is_warned_of(self):
        result = evaluate(rows([0, 1]), {"model": rows([0, 1, NO_ANSWER, NO_ANSWER])})
        assert says(result.warnings, "non-response of 'model'", "q0")

    def test_no_simulator(self):
        with pytest.raises(InputError, match="at least one simulator"):
            evaluate(rows([0, 1]), {})

    @pytest.mark.parametrize(
        "setting",
        [
            {"alpha": 5},
            {"alpha": float("nan")},
            {"margin": 0},
            {"resamples": 0},
            {"resamples": 99.5},
            {"seed": -1},
            {"nonresponse": "drop"},
            {"conventions": "radios"},
        ],
    )
    def test_a_bad_setting_is_named(self, setting):
        with pytest.raises(InputError, match=f"`{next(iter(setting))}`"):
            Settings(**setting)
