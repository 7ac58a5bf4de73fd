"""OpinionQA, the World Values Survey and llm-survey-eval, in small files of the same layout."""

import json

import pandas as pd
import pytest

from mirrorpoll.formats import Source, read_together
from mirrorpoll.survey import InputError
from tests.formats.surveys import codes, question, read_answers, survey, write
from tests.survey.labels import group_labels


def opinionqa_folder(folder, keys, responses=None):
    folder.mkdir()
    info = {"key": keys, "question": "Approve?", "references": "['Yes', 'No', 'Refused']"}
    info |= {"option_mapping": "{1.0: 'Yes', 2.0: 'No', 99.0: 'Refused'}"}
    pd.DataFrame({**info, "option_ordinal": "[1.0, 2.0]"}).to_csv(folder / "info.csv")
    traits = pd.DataFrame({"key": ["SEX"], "options": "['Male', 'Female', 'Refused']"})
    traits.to_csv(folder / "metadata.csv")
    if responses:
        pd.DataFrame(responses).to_csv(folder / "responses.csv")
    return folder


@pytest.fixture
def waves(tmp_path):
    first = {"A_W26": ["Yes", "Refused"], "SEX": ["Male", "Refused"], "WEIGHT_W26": [0.5, 1.5]}
    second = {"B_W92": ["No", None], "C_W92": "No", "SEX": "Female", "WEIGHT_W92": [2, 3]}
    opinionqa_folder(tmp_path / "American_Trends_Panel_W26", ["A_W26"], first)
    opinionqa_folder(tmp_path / "American_Trends_Panel_W92", ["B_W92", "C_W92"], second)
    return tmp_path


@pytest.mark.parametrize("file", ["", "responses.csv"])
def test_a_wave_brings_its_questionnaire_and_weight(waves, file):
    responses = read_answers(waves / "American_Trends_Panel_W26" / file)
    assert codes(responses, "A_W26") == ["1", "99"]
    assert responses.weights.tolist() == [0.5, 1.5]
    assert list(group_labels(responses, "SEX").categories) == ["Male"]


def test_disagreement_500_gives_each_question_its_own_waves_people(waves):
    folder = waves / "Pew_American_Trends_Panel_disagreement_500"
    opinionqa_folder(folder, ["B_W92", "A_W26"])
    model = Source(pd.DataFrame({"A_W26": [2], "B_W92": ["Yes"]}))
    humans, simulators = read_together(Source(folder), {"m": model}, by=["sex"])
    assert codes(humans, "B_W92") == ["2", "-", "-", "-"]
    assert codes(humans, "A_W26") == ["-", "-", "1", "99"]
    assert humans.weights.tolist() == [2, 3, 0.5, 1.5]
    assert list(group_labels(humans, "sex"))[:3] == ["Female", "Female", "Male"]
    assert simulators["m"].answers.tolist() == [[0, 1]]


def test_a_wave_that_is_not_there_is_named(waves):
    with pytest.raises(InputError, match="American_Trends_Panel_W50"):
        read_answers(opinionqa_folder(waves / "some", ["A_W26", "D_W50"]))


WVS = survey(
    question("Q1", ["a", "b"]), question("Q122", ["a", "b", "c"], recode={"0": "1", "1": "2"})
)


def test_the_world_values_surveys_codes(tmp_path):
    rows = "B_COUNTRY_ALPHA;W_WEIGHT;Q1;Q122\nDEU;0,5;-1;0\nDEU;1,5;-4;1\nUSA;1;2;-2\n"
    path = write(tmp_path, rows)
    responses = read_answers(path, WVS, weight="W_WEIGHT", where={"B_COUNTRY_ALPHA": "DEU"})
    assert (codes(responses, "Q1"), codes(responses, "Q122")) == (["?", "-"], ["1", "2"])
    assert codes(read_answers(path), "Q1") == ["?", "-", "2"]


def test_conversations_keep_the_prompts_codes(tmp_path):
    for name, results in {"a": {"Q1": 2, "Q122": 1}, "b": {"Q1": None}}.items():
        write(tmp_path, json.dumps({"messages": [], "results": results}), f"{name}.json")
    responses = read_answers(tmp_path, WVS)
    assert (codes(responses, "Q1"), codes(responses, "Q122")) == (["2", "?"], ["1", "-"])
    assert list(responses.attributes.index) == ["a", "b"]
    write(tmp_path, '{"messages": [], "results": {"Q1": 7}}', "c.json")
    with pytest.raises(InputError, match=r"row c\.json: '7'"):
        read_answers(tmp_path, WVS)
    write(tmp_path, '{"messages": []}', "c.json")
    with pytest.raises(InputError, match=r"c\.json is not a finished conversation"):
        read_answers(tmp_path, WVS)


def test_any_other_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="Name the file of answers"):
        read_answers(tmp_path)
