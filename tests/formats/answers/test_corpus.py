"""Public survey files, against tallies made with the csv module and against published means."""

import csv
from collections import Counter

import numpy as np
import pytest

from mirrorpoll.formats import Source, read_together
from mirrorpoll.formats.questionnaires import read_questionnaire
from tests.formats.surveys import codes, read_answers, tally

pytestmark = pytest.mark.corpus

LONG = {"respondent": "TWIN_ID", "question": "variable_name", "answer": "value"}


def columns_of(path, header_rows=1):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    return dict(zip(rows[0], zip(*rows[header_rows:], strict=True), strict=True))


def expected(cells, blank=("",), missing=()):
    return Counter("-" if c in blank else "?" if c in missing else c for c in cells)


def test_nonvoters(corpus):
    path = corpus / "nonvoters" / "nonvoters_data.csv"
    columns = columns_of(path)
    responses = read_answers(path, weight="weight", missing=[-1])
    assert set(responses.questionnaire.ids) == columns.keys() - {"RespId", "weight", "ppage"}
    for name in responses.questionnaire.ids:
        assert tally(responses, name) == expected(columns[name], ("NA",), ("-1",))
    assert responses.weights.tolist() == [float(cell) for cell in columns["weight"]]
    assert not responses.warnings


@pytest.mark.parametrize(
    ("name", "questions"),
    [("consumer_minimalism", 16), ("hiring_algorithms", 82), ("preference_redistribution", 27)],
)
def test_each_qualtrics_export_loads_against_its_own_qsf(corpus, name, questions):
    folder = corpus / "qualtrics" / name
    path = folder / "response.csv"
    columns = columns_of(path, header_rows=3 if "ImportId" in path.read_text("utf-8") else 2)
    responses = read_answers(path, read_questionnaire(folder / "survey.qsf"))
    alone = read_answers(path)
    assert len(responses.questionnaire) == questions
    for question_id in responses.questionnaire.ids:
        assert tally(responses, question_id) == expected(columns[question_id])
        assert tally(alone, question_id) == expected(columns[question_id])


def test_surveymonkey(corpus):
    path = corpus / "surveymonkey" / "steak-risk-survey.csv"
    columns, responses = columns_of(path, header_rows=2), read_answers(path)
    assert list(responses.questionnaire.ids) == list(columns)[1:]
    for name in responses.questionnaire.ids:
        assert tally(responses, name) == expected(columns[name])


@pytest.fixture(scope="module")
def twins(corpus):
    path = corpus / "twins" / "redistribution_answers.csv"
    people, model = (
        Source(path, where={"respondent_type": kind}, columns=LONG) for kind in ("human", "twin")
    )
    humans, simulators = read_together(people, {"twin": model})
    return columns_of(path), {"human": humans, "twin": simulators["twin"]}


def test_twins_tallies(twins):
    columns, sides = twins
    names = ("respondent_type", "variable_name", "value")
    rows = Counter(zip(*(columns[name] for name in names), strict=True))
    read = {
        (kind, name, "" if code == "-" else f"{code}.0"): times
        for kind, responses in sides.items()
        for name in responses.questionnaire.ids
        for code, times in tally(responses, name).items()
    }
    assert read == rows


def test_twins_means_equal_the_published_ones(corpus, twins):
    published = columns_of(corpus / "twins" / "redistribution_published.csv")
    humans, model = twins[1].values()
    order = model.attributes.index.get_indexer(humans.attributes.index)
    assert len(published["variable name"]) == 6
    for row, name in enumerate(published["variable name"]):
        place = humans.questionnaire.index(name)
        pairs = np.array([humans.answers[:, place], model.answers[order, place]])
        values = np.array(humans.questionnaire[name].positions)[pairs[:, (pairs >= 0).all(axis=0)]]
        means = [float(published[column][row]) for column in ("mean_human", "mean_twin")]
        assert values.shape[1] == int(published["sample size"][row])
        assert values.mean(axis=1) == pytest.approx(means, abs=1e-12)


def test_argyle_from_flags_alone(corpus):
    path = corpus / "argyle" / "anesgpt3_task3.csv"
    people = {"ideology": "V161126", "pid7": "V161158x", "patriotism": "V162125x"}
    model = {name: f"{name}_gpt3" for name in people}
    missing = ["-9", "-8", "-7", "-6", "-1", "99"]
    humans, simulators = read_together(
        Source(path, columns=people, missing=missing), {"gpt3": Source(path, columns=model)}
    )
    columns = columns_of(path)
    assert set(humans.questionnaire.ids) == people.keys()
    for responses, mapped in ((humans, people), (simulators["gpt3"], model)):
        for name, column in mapped.items():
            assert tally(responses, name) == expected(columns[column], missing=missing)
        assert not responses.warnings


def test_every_closed_column_of_argyle(corpus):
    path = corpus / "argyle" / "anesgpt3_task3.csv"
    columns, responses = columns_of(path), read_answers(path)
    assert len(responses.questionnaire) == 23
    for name in responses.questionnaire.ids:
        assert codes(responses, name) == list(columns[name])


def test_boxes_that_are_inferred_from_an_export_are_those_of_its_survey(corpus):
    folder = corpus / "qualtrics" / "story_beliefs"
    survey = read_questionnaire(folder / "survey.qsf")
    boxes = [question.id for question in survey if "" in question.recode]
    known = read_answers(folder / "response.csv", survey.select(boxes), attributes=[])
    inferred = read_answers(folder / "response.csv", attributes=[])
    assert len(boxes) == 15
    for name in boxes:
        assert codes(inferred, name) == codes(known, name)
