import pandas as pd
import pytest

from mirrorpoll.formats.questionnaires import read_questionnaire
from mirrorpoll.survey import InputError, Option, Question, Trait

SAFE = {
    "key": "SAFE_W26",
    "question": "How safe is your area?",
    "option_mapping": {
        1.0: "Safer",
        2.0: "Same",
        3.0: "Isn't, at all",
        97.0: "Skip",
        99.0: "Refused",
    },
    "references": ["Safer", "Isn't, at all", "Same", "Refused"],
    "option_ordinal": [1.0, 2.0, 1.5],
}
PETS = {
    "key": "PETS_W92",
    "question": "How many pets?",
    "option_mapping": {1.0: "None", 2.0: "Some"},
    "references": ["None", "Some"],
    "option_ordinal": [1.0, 2.0],
}


@pytest.fixture
def folder(tmp_path):
    def folder(*rows):
        path = tmp_path / "Pew_American_Trends_Panel_disagreement_500"
        path.mkdir(exist_ok=True)
        pd.DataFrame(rows).to_csv(path / "info.csv")
        sexes = {"key": ["SEX"], "options": [["Male", "Female", "Refused"]]}
        pd.DataFrame(sexes).to_csv(path / "metadata.csv")
        return path

    return folder


@pytest.mark.parametrize("name", ["", "info.csv"])
def test_references_split_into_a_scale_and_nonresponse(folder, name):
    survey = read_questionnaire(folder(SAFE, PETS, SAFE) / name)
    assert survey.questions == (
        Question(
            "SAFE_W26",
            "How safe is your area?",
            (Option("1", "Safer"), Option("3", "Isn't, at all"), Option("2", "Same")),
            nonresponse=(Option("99", "Refused"),),
            values=(1, 2, 1.5),
            missing=("97", "Skip"),
        ),
        Question("PETS_W92", "How many pets?", (Option("1", "None"), Option("2", "Some"))),
    )
    sexes = {"Male": "Male", "Female": "Female"}
    assert survey.traits == {"SEX": Trait("Sex", sexes, missing=("Refused",))}


def test_a_file_that_pandas_saved_twice_is_read(folder):
    info = folder(SAFE, PETS) / "info.csv"
    expected = read_questionnaire(info)
    pd.read_csv(info).to_csv(info)
    assert info.read_text().startswith(",Unnamed: 0,key")
    assert read_questionnaire(info) == expected


def test_a_literal_is_never_executed(folder, tmp_path):
    marker = tmp_path / "made"
    with pytest.raises(InputError, match=r"info\.csv, row 3: `references` holds"):
        read_questionnaire(folder(SAFE, PETS | {"references": f"[open('{marker}', 'w')]"}))
    assert not marker.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"references": "[" * 5000 + "]" * 5000}, "not a plain list"),
        pytest.param(
            {"references": "-" * 50_000 + "1"}, "not a plain list", marks=pytest.mark.slow
        ),
        ({"references": "['None', 'So"}, "not a plain list"),
        ({"references": ["x"] * 25_000}, "limit of 100,000"),
        ({"option_mapping": "{1.0: ['a']}"}, "not a plain dict"),
        ({"option_ordinal": [1, 2, 3]}, "one number for each"),
        ({"option_ordinal": ["a", 2]}, "one number for each"),
        ({"key": "SAFE_W26"}, "two different rows"),
    ],
)
def test_a_damaged_row_is_refused(folder, change, message):
    with pytest.raises(InputError, match=f"row 3: .*{message}"):
        read_questionnaire(folder(SAFE, PETS | change))


def test_a_key_with_several_wordings_is_one_question_with_the_first(folder):
    survey = read_questionnaire(folder(PETS, SAFE, PETS | {"question": "How many animals?"}))
    assert [(q.id, q.text) for q in survey][::2] == [("PETS_W92", "How many pets?")]
    assert len(survey) == 2
    assert "several wordings for PETS_W92" in survey.notes[0]
