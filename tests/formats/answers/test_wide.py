import numpy as np
import pandas as pd
import pytest

from mirrorpoll.survey import InputError, Trait
from tests.formats.surveys import AGREE, SURVEY, codes, question, read_answers, said, survey, write
from tests.survey.labels import group_labels

ONE = survey(AGREE, traits={"sex": Trait("Sex", {"0": "Male", "1": "Female"})})
PEOPLE = (
    "id,q1,sex,age,st,cl\na,1,0,30,1,1\nb,2,1,NA,1,2\nc,3,1,41,2,1\nd,1,0,52,2,2\ne,2,0,9,2,3\n"
)


def test_a_german_spreadsheet_gives_the_same_result(tmp_path):
    clean = "q1,q2,wt,size\n1,1,0.5,1.5\n3,2,1.25,2\n-9,,1200.5,2\n"
    german = "Umfrage\r\n\r\nQ1;Q2;WT;size\r\n1,0;café;0,5;1,5\r\n;;;\r\nDisagree;NONE;1,25;2\r\n"
    paths = write(tmp_path, clean), write(tmp_path, german + "-9;;1.200,5;2", "de.csv", "cp1252")
    for path in paths:
        responses = read_answers(path, SURVEY, weight="wt")
        assert responses.answers.tolist() == [[0, 0], [2, 1], [-2, -1]]
        assert responses.weights.tolist() == [0.5, 1.25, 1200.5]
        assert responses.attributes["size"].tolist() == [1.5, 2, 2]


def test_other_columns_are_attributes_unless_narrowed(tmp_path):
    responses = read_answers(write(tmp_path, PEOPLE), ONE)
    assert list(responses.attributes.columns) == ["id", "sex", "age", "st", "cl"]
    assert list(responses.attributes.index) == list("abcde")
    assert responses.attributes["age"].mean() == 33
    narrowed = read_answers(tmp_path / "answers.csv", ONE, attributes=["SEX:st"])
    assert list(narrowed.attributes.columns) == ["sex", "st"]
    with pytest.raises(InputError, match="Did you mean 'age'"):
        read_answers(tmp_path / "answers.csv", ONE, attributes=["ages"])


def test_a_question_can_form_groups(tmp_path):
    responses = read_answers(write(tmp_path, "q1\nAgree\n3\n8\n"), ONE, attributes=["q1"])
    assert list(group_labels(responses, "q1").fillna("Agree")) == ["Agree", "Disagree", "Agree"]
    assert group_labels(responses, "q1").isna().tolist() == [False, False, True]


def test_attributes_that_spell_out_their_codes():
    frame = pd.DataFrame({"q1": [1, 2, 3], "party": ["2: Green", "1: Red", ".d: Don't know"]})
    assert list(group_labels(read_answers(frame, ONE), "party").categories) == ["Red", "Green"]


def test_a_missing_code_in_a_grouping_column_is_warned_of():
    frame = pd.DataFrame({"q1": [1, 2, 3], "party": [1, 2, 99]})
    assert said(read_answers(frame, ONE, attributes=["party"]).warnings, "--missing=99")
    declared = read_answers(frame, ONE, attributes=["party"], missing=[99])
    assert list(group_labels(declared, "party").categories) == ["1", "2"]
    assert not declared.warnings


@pytest.mark.parametrize("wanted", [1, "1.0", "female", ["Female"], np.array([1])])
def test_where_takes_codes_or_labels(tmp_path, wanted):
    responses = read_answers(write(tmp_path, PEOPLE), ONE, where={"Sex": wanted})
    assert codes(responses, "q1") == ["2", "3"]


def test_where_finds_labels_by_their_code_and_refuses_a_typo():
    frame = pd.DataFrame({"q1": [1, 2], "sex": ["Male", "Female"]})
    assert codes(read_answers(frame, ONE, where={"sex": 0}), "q1") == ["1"]
    with pytest.raises(InputError, match=r"'Femal'\. Did you mean 'Female'"):
        read_answers(frame, ONE, where={"sex": ["Male", "Femal"]})
    with pytest.raises(InputError, match="no row passes"):
        read_answers(frame, ONE, where={"sex": "Male", "q1": "Neither"})


def test_a_filtered_sample_is_a_domain_of_the_whole_design(tmp_path):
    path = write(tmp_path, PEOPLE + "f,junk,0,1,,\n")
    design = read_answers(path, ONE, strata="st", psu="cl", where={"sex": 1}).respondents.design
    assert design.clusters_in_stratum.tolist() == [2, 3]
    assert (design.strata.tolist(), design.clusters.tolist()) == ([0, 1], [1, 2])


def test_a_blank_stratum_is_refused(tmp_path):
    with pytest.raises(InputError, match="column 'st', row 7: `strata` is blank"):
        read_answers(write(tmp_path, PEOPLE + "f,1,0,1,NA,1\n"), ONE, strata="st")


@pytest.mark.parametrize("weight", ["", "NA", "-1", "heavy", "inf", "1e999", "50%"])
def test_a_bad_weight_is_refused(tmp_path, weight):
    with pytest.raises(InputError, match=f"column 'w', row 3: the weight '{weight}'"):
        read_answers(write(tmp_path, f"q1,w\n1,1.5\n2,{weight}\n"), ONE, weight="w")


def test_only_someone_without_answers_may_lack_a_weight(tmp_path):
    path = write(tmp_path, "id,q1,w\n1,1,2\n2,,\n")
    assert read_answers(path, ONE, weight="w").weights.tolist() == [2, 0]
    with pytest.raises(InputError, match="every weight is 0"):
        read_answers(write(tmp_path, "q1,w\n1,0\n"), ONE, weight="w")


def test_a_weight_that_reads_two_ways_is_refused_unless_the_file_tells(tmp_path):
    with pytest.raises(InputError, match="'1,234' may have a decimal mark or a thousands"):
        read_answers(write(tmp_path, 'q1,w\n1,"1,234"\n2,2\n'), ONE, weight="w")
    for text in ("q1;w\n1;1,234\n2;2\n", 'q1,w\n1,"1,234"\n2,"2,0"\n'):
        assert read_answers(write(tmp_path, text), ONE, weight="w").weights.tolist() == [1.234, 2]


def test_mapped_columns_take_the_place_of_those_with_the_name():
    frame = pd.DataFrame({"q1": [1, 1], "V7": [2, 3], "gender": [0, 1]})
    responses = read_answers(frame, ONE, columns={"Q1": "v7", "sex": "gender"})
    assert codes(responses, "q1") == ["2", "3"]
    assert list(group_labels(responses, "sex")) == ["Male", "Female"]
    with pytest.raises(InputError, match="no column 'V8' for 'q1'"):
        read_answers(frame, ONE, columns={"q1": "V8"})
    with pytest.raises(InputError, match="maps 'V7', which is no question"):
        read_answers(frame, ONE, columns={"V7": "q1"}, attributes=[])


def test_only_a_model_may_lack_a_question():
    frame = pd.DataFrame({"q1": [1], "q_2": [1]})
    with pytest.raises(InputError, match=r"1 of the 2 questions: q2\. Did you mean 'q_2'"):
        read_answers(frame, SURVEY)
    simulated = read_answers(frame, SURVEY, simulated=True)
    assert simulated.questionnaire.ids == ("q1",)
    assert said(simulated.notes, "no answers to q2")


def test_a_column_may_be_named_by_its_wording():
    asked = survey(question("parks", ["Good", "Bad"], stem="Rate these", text="Parks"))
    assert codes(read_answers(pd.DataFrame({"Rate these - Parks": ["Bad"]}), asked), "parks") == [
        "2"
    ]


STACKED = pd.DataFrame({"id": [1, 2, 1, 2], "kind": list("hhtt"), "q1": [1, 2, 3, 3]})


def test_a_repeated_identifier_is_never_read_silently():
    assert said(read_answers(STACKED, ONE).warnings, "'id' repeats", "(h, t)", "--where kind=VALUE")
    assert not read_answers(STACKED, ONE, where={"kind": "h"}).warnings
    assert not read_answers(STACKED, ONE, psu="id").warnings
    with pytest.raises(InputError, match="--simulated-where kind=VALUE"):
        read_answers(STACKED, ONE, simulated=True)


def test_a_personas_repeated_rows_are_a_cluster():
    responses = read_answers(STACKED.assign(kind=[1, 1, 2, 2]), ONE, simulated=True)
    assert responses.respondents.design.clusters.tolist() == [0, 1, 0, 1]
    assert responses.attributes.index.is_unique
    assert said(responses.warnings, "count as a cluster")


def test_pooled_models_and_qualtrics_previews_are_warned_of(tmp_path):
    pooled = read_answers(pd.DataFrame({"model": ["a", "b"], "q1": [1, 2]}), ONE, simulated=True)
    assert said(pooled.warnings, "2 models", "simulator=model")
    text = "StartDate,Status,q1\nStart Date,Type,Agree?\nx,Survey Preview,1\ny,IP Address,2\n"
    assert said(read_answers(write(tmp_path, text), ONE, attributes=[]).warnings, "1 of the rows")


def test_a_header_alone_is_refused(tmp_path):
    for asked in (ONE, None):
        with pytest.raises(InputError, match="no rows"):
            read_answers(write(tmp_path, "q1,sex\n"), asked)
