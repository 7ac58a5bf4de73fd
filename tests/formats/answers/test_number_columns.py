import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_array_equal

from mirrorpoll.formats import Source, Wanted, read_responses, read_together
from mirrorpoll.formats.questionnaires import questionnaire_from_dict
from mirrorpoll.survey import NO_ANSWER, NOT_ASKED, InputError
from mirrorpoll.survey.patterns import QuestionPatterns

NAN = np.nan


def numeric(*patterns, **others):
    return Wanted(QuestionPatterns(numeric=patterns), **others)


def read(data, *patterns, question=None, **source):
    survey = question and questionnaire_from_dict({"questions": [{"id": "x", **question}]})
    data = pd.DataFrame({"x": data}) if isinstance(data, list) else data
    return read_responses(Source(data, **source), survey, wanted=numeric(*patterns or ["x"]))


@pytest.mark.parametrize(
    "text",
    [
        "id,x\n1,1250.5\n2,-3\n3,\n4,-99\n5,0.25\n",
        "id;x\n1;1.250,5\n2;-3\n3;NA\n4;-99,0\n5;0,25\n",
        'id,x\n1,"1,250.50"\n2,−3\n3,.\n4,-99.000\n5,2.5e-1\n',
        "id,question,answer\n1,x,1250.5\n2,x,-3\n3,y,a\n4,x,-99\n1,y,b\n5,x,.25\n",
    ],
)
def test_numbers_are_read_however_they_are_saved(text, tmp_path):
    (path := tmp_path / "people.csv").write_text(text, "utf-8")
    people = read(path, missing=[-99])
    assert_array_equal(people.to_frame()["x"], [1250.5, -3, NAN, NAN, 0.25])
    assert people.answers[:, 0].tolist() == [0, 0, NOT_ASKED, NO_ANSWER, 0]


def test_there_is_no_limit_to_the_different_values():
    values = np.random.default_rng(0).lognormal(size=3000)
    assert_array_equal(read(list(values)).numbers["x"], values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,a\nlots,b\n", r"p\.csv, column 'x', row 3: 'lots' is not a number"),
        ("x,y\n1,a\ninf,b\n", "'inf' is not a number"),
        ("id,question,answer\n1,y,a\n1,x,$5\n", r"column 'answer', row 3, question 'x': '\$5'"),
        ("x;y\n1.250;a\n999;b\n", "decimal mark or a thousands separator"),
        ("question,option,count\nx,1,5\nx,2,7\n", "table of counts"),
        ("xs,y\n1,2\n", "'x', which matches no question. Did you mean 'xs'"),
    ],
)
def test_what_is_no_number_is_refused(text, message, tmp_path):
    (path := tmp_path / "p.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read(path)


@pytest.mark.parametrize(
    ("question", "cells", "numbers"),
    [
        ({"options": {0: "Cold", 100: "Warm"}}, ["Warm", 37, 0], [100, 37, 0]),
        ({"options": [1, 2], "nonresponse": {9: "Unsure"}}, [9, "Unsure", 2], [NAN, NAN, 2]),
        ({"options": [10, 20, 50]}, [50, 10], [50, 10]),
        ({"options": ["Few", "Many"], "values": [3, 30]}, [2, "Few"], [30, 3]),
        ({"options": [1, 2], "recode": {1: 2, 2: 1}, "missing": 8}, [1, 8], [2, NAN]),
    ],
)
def test_a_questionnaire_says_what_cells_stand_for(question, cells, numbers):
    assert_array_equal(read(cells, question=question).numbers["x"], numbers)


def test_a_code_that_the_file_labels_as_no_answer_is_none_on_either_side(tmp_path):
    path = tmp_path / "people.sav"
    labels = {"x": {0: "Cold", 998: "Don't know"}}
    pyreadstat.write_sav(pd.DataFrame({"x": [0, 55, 998]}), path, variable_value_labels=labels)
    model = Source(pd.DataFrame({"x": [998, 3]}))
    people, models = read_together(Source(path), {"m": model}, wanted=numeric("x"))
    assert_array_equal(people.numbers["x"], [0, 55, NAN])
    assert_array_equal(models["m"].numbers["x"], [NAN, 3])


def test_only_values_that_lie_apart_are_suspected_of_being_missing_codes():
    assert "--missing=-9 --missing=999" in read([-9, 0, 40, 100, 999]).warnings[0]
    assert not read([18, 50, 90, 99]).warnings + read([-12.5, -9, 4]).warnings


@pytest.mark.parametrize("declared", [False, True])
def test_a_wildcard_leaves_other_columns_their_jobs(declared):
    rng = np.random.default_rng(0)
    names = ["id", "pid", "w", "area", "village", "arm", "wave", "price", "trust"]
    table = pd.DataFrame({name: rng.integers(1, 4, 30) for name in names})
    table = table.assign(id=range(30), pid=range(30), colour=rng.choice(["red", "blue"], 30))
    survey = questionnaire_from_dict({"questions": [{"id": "trust", "options": [1, 2, 3]}]})
    people, models = read_together(
        Source(table, weight="w", strata="area", psu="village", where={"wave": [1, 2]}),
        {"m": Source(table.copy())},
        survey if declared else None,
        by=["arm"],
        wanted=numeric("*", person="pid"),
    )
    assert set(people.numbers) == set(models["m"].numbers) == {"price", "trust"}
    assert ("colour" in people.questionnaire) != declared


def test_paired_columns_are_not_one_sided_and_measurements_suggest_numeric():
    table = pd.DataFrame({"V1": [1, 2] * 20, "gpt": [2, 1] * 20, "age": range(40), "a": range(40)})
    people, _ = read_together(
        Source(table, columns={"trust": "V1"}),
        {"m": Source(table.drop(columns="a"), columns={"trust": "gpt"})},
    )
    assert "Left out as only one side has them: a." in people.notes
    assert any("age" in note and "--numeric" in note for note in people.notes)


@pytest.mark.parametrize(("weights", "said"), [([1, 1], False), ([1, 2], True)])
def test_weights_that_are_all_one_weight_nothing(weights, said):
    table = pd.DataFrame(
        {"respondent": [1, 2], "question": "x", "answer": [1, 2], "weight": weights}
    )
    run = read_responses(Source(table.assign(answer_kind="linked")), simulated=True)
    _, models = read_together(Source(table, weight="weight"), {"m": Source(table.copy())})
    assert any("weighted" in note for note in run.notes) == said
    assert any("weighted" in warning for warning in models["m"].warnings) == said
