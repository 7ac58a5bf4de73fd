"""The readers and `init` take a kind of question that they have never heard of."""

from dataclasses import dataclass, replace

import pandas as pd
import pytest

from mirrorpoll.formats import Source, read_together
from mirrorpoll.formats.questionnaires import read_questionnaire
from mirrorpoll.study.drafting import draft_study
from mirrorpoll.survey import Option
from mirrorpoll.survey.kinds import KINDS, Choice, Kind
from tests.formats.surveys import AGREE, as_yaml, codes, question, read_answers, survey


@dataclass(frozen=True)
class YesOrNoToEach(Kind):
    name = "each"

    def check(self, question):
        pass

    def columns(self, question):
        yes_no = (Option("1", "Yes"), Option("0", "No"))
        return tuple(
            replace(question, id=f"{question.id}_{option.code}", options=yes_no, kind=Choice())
            for option in question.options
        )


PETS = question("pets", ["Cat", "Dog"], text="Which do you keep?", kind=YesOrNoToEach())
SURVEY = survey(AGREE, PETS)
WIDE = pd.DataFrame({"respondent": [1, 2], "q1": [1, 3], "pets_1": [1, 0], "pets_2": ["No", "No"]})
LONG = WIDE.melt("respondent", var_name="question", value_name="answer")


@pytest.mark.parametrize("table", [WIDE, LONG], ids=["wide", "long"])
def test_each_of_its_columns_is_read(table):
    responses = read_answers(table, SURVEY)
    assert (codes(responses, "pets_1"), codes(responses, "pets_2")) == (["1", "0"], ["0", "0"])


def test_a_run_lends_its_columns():
    humans, _ = read_together(Source(WIDE), {"run": Source(read_answers(LONG, SURVEY))})
    assert humans.questionnaire.ids == ("q1", "pets_1", "pets_2")
    assert codes(humans, "pets_1") == ["1", "0"]


def test_a_draft_keeps_the_question_as_it_is_asked(tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, YesOrNoToEach.name, YesOrNoToEach)
    WIDE.assign(pets_2=[-9, 1]).to_csv(tmp_path / "people.csv", index=False)
    asked = as_yaml(tmp_path, survey(AGREE, PETS, replace(PETS, id="wanted")))
    draft = draft_study([asked, tmp_path / "people.csv"], tmp_path / "draft")
    drafted = read_questionnaire(draft.files[0])
    assert (drafted.ids, drafted["pets"], drafted.missing) == (("q1", "pets"), PETS, ("-9",))
    assert "Left out (not in the data): wanted." in draft.notes
    assert "needs-mending" not in [found.code for found in draft.diagnostics]
