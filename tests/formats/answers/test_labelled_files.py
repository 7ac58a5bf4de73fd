"""SPSS and Stata files, whose own labels and declarations apply."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from mirrorpoll.formats import Source, read_together
from mirrorpoll.formats.answers import infer_questionnaire
from mirrorpoll.survey import InputError
from tests.formats.surveys import AGREE, codes, options, question, read_answers, said, survey
from tests.survey.labels import group_labels

SCALE = {1: "Agree", 2: "Neither", 3: "Disagree"}


@pytest.fixture
def sav(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"q1": [1, 3, 0, 8, 9.0, np.nan], "sex": [1, 2, 2, 1, 9, 1]}),
        tmp_path / "a.sav",
        column_labels={"q1": "Parks are good", "sex": "Sex"},
        variable_value_labels={
            "q1": {0: "IAP", **SCALE, 8: "Don't know"},
            "sex": {1: "Male", 2: "Female", 9: "Refused"},
        },
        missing_ranges={"q1": [{"lo": 7, "hi": 9}, 0], "sex": [9]},
    )
    return tmp_path / "a.sav"


def test_spss_labels_and_missing_ranges_apply_without_a_questionnaire(sav):
    responses = read_answers(sav, attributes=["sex"])
    assert options(responses, "q1") == [(str(code), label) for code, label in SCALE.items()]
    assert responses.questionnaire["q1"].text == "Parks are good"
    assert codes(responses, "q1") == ["1", "3", "-", "?", "?", "-"]
    assert group_labels(responses, "sex").value_counts().to_dict() == {"Male": 3, "Female": 2}
    assert not responses.warnings


def test_a_declared_code_that_the_questionnaire_offers_is_that_non_response(sav):
    assert codes(read_answers(sav, survey(AGREE)), "q1") == ["1", "3", "-", "8", "?", "-"]


def test_a_declared_code_is_never_an_answer(sav):
    responses = read_answers(sav, survey(question("q1", {**SCALE, 9: "Nine"})))
    assert codes(responses, "q1")[4] == "?"
    assert said(responses.warnings, "declares missing", "q1 (9)")


def test_where_takes_the_files_labels(sav):
    assert codes(read_answers(sav, survey(AGREE), where={"sex": "female"}), "q1") == ["3", "-"]


def test_options_listed_in_another_order_are_matched_by_label(sav):
    responses = read_answers(sav, survey(question("q1", ["Disagree", "Neither", "Agree"])))
    assert codes(responses, "q1")[:2] == ["3", "1"]
    assert said(responses.warnings, "matched by label")
    with pytest.raises(InputError, match="ambiguous"):
        read_answers(sav, survey(question("q1", ["Disagree", "Neither", "Yes"])))


def test_the_files_labels_and_declarations_serve_the_other_side_too(sav):
    model = pd.DataFrame({"Q1": ["disagree", "2", "9", "8", "Don't know"]})
    humans, simulators = read_together(Source(sav), {"m": Source(model)})
    assert codes(simulators["m"], "q1") == ["3", "2", "?", "8", "8"]
    assert len(options(humans, "q1")) == 3


def test_stata_tags_and_labelled_negative_codes(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"q1": [1, "d", "i", 2, "a"], "q2": [1, -1, -4, -7, 2], "s": list("didid")}),
        tmp_path / "a.dta",
        variable_value_labels={
            "q1": {**SCALE, "d": "don't know", "a": "not applicable"},
            "q2": {1: "Yes", 2: "No", -1: "Don´t know", -4: "Not asked", -7: "Deleted"},
        },
        missing_user_values={"q1": ["a", "d", "i"]},
    )
    responses = read_answers(tmp_path / "a.dta")
    assert codes(responses, "q1") == ["1", "?", "-", "2", "-"]
    assert codes(responses, "q2") == ["1", "?", "-", "?", "2"]
    assert codes(responses, "s") == list("didid")


def test_scales_labelled_at_their_ends_and_undeclared_non_response(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"lr": [1, 4, 98], "yn": [1, 5, 5], "pm": [-1, 0, 1]}),
        tmp_path / "a.sav",
        variable_value_labels={
            "lr": {1: "Left", 7: "Right", 98: "Don't know"},
            "yn": {1: "Yes", 5: "No"},
            "pm": {-1: "Worse", 0: "Same", 1: "Better"},
        },
    )
    asked = infer_questionnaire(Source(tmp_path / "a.sav"))
    assert [option.label for option in asked["lr"].options] == ["Left", *"23456", "Right"]
    assert [option.code for option in asked["lr"].nonresponse] == ["98"]
    assert [option.code for option in asked["yn"].options] == ["1", "5"]
    assert asked["pm"].positions == (-1, 0, 1)


def test_labels_give_a_questionnaire_without_any_rows(tmp_path):
    empty = pd.DataFrame({"q1": np.array([], dtype=float)})
    pyreadstat.write_sav(empty, tmp_path / "a.sav", variable_value_labels={"q1": SCALE})
    assert infer_questionnaire(Source(tmp_path / "a.sav"))["q1"].options == AGREE.options
