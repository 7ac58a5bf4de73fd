import csv

import pytest
from openpyxl import Workbook

from mirrorpoll.formats.questionnaires import read_questionnaire
from mirrorpoll.survey import InputError, Option, Question, Translation

ROWS = [
    ["ID", "Question text", "Options", "Non-response", "Ordered", "Ask if", "Text (de)", "Notes"],
    ["", "Section A", "", "", "", "", "", ""],
    ["vote", "Did you vote?", "1=Yes; 0=No", "8=Don't know", "", "", "Gewählt?", "new"],
    ["party", "For whom, café owner?", "Left | None | NA", "", "no", "vote=Yes", "", ""],
    ["why", "Why?", "", "", "", "", "", ""],
]
EXPECTED = (
    Question(
        "vote",
        "Did you vote?",
        (Option("1", "Yes"), Option("0", "No")),
        nonresponse=(Option("8", "Don't know"),),
        translations={"de": Translation("Gewählt?")},
    ),
    Question(
        "party",
        "For whom, café owner?",
        (Option("1", "Left"), Option("2", "None"), Option("3", "NA")),
        ordered=False,
        ask_if={"vote": ("1",)},
    ),
)


@pytest.fixture
def read(tmp_path):
    def read(rows, encoding="utf-8", delimiter=","):
        with (tmp_path / "sheet.csv").open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(rows)
        return read_questionnaire(tmp_path / "sheet.csv")

    return read


@pytest.mark.parametrize(
    ("encoding", "delimiter"), [("utf-8", ","), ("cp1252", ";"), ("utf-16", "\t")]
)
@pytest.mark.parametrize("title", [[], [["Our survey"], []]])
def test_a_sheet_is_read_however_it_is_saved(read, encoding, delimiter, title):
    survey = read([*title, *ROWS], encoding, delimiter)
    assert survey.questions == EXPECTED
    assert "Left out (rows without options): Section A, why." in survey.notes
    assert "Left out (columns that are not read): notes." in survey.notes


def test_a_workbook_gives_the_same_questions(tmp_path):
    book = Workbook()
    for row in ROWS:
        book.active.append(row)
    book.save(tmp_path / "sheet.xlsx")
    assert read_questionnaire(tmp_path / "sheet.xlsx").questions == EXPECTED


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Agree;Disagree;", {"1": "Agree", "2": "Disagree"}),
        ("2: Yes, often\n1: No; never", {"2": "Yes, often", "1": "No; never"}),
        ("1=Yes, often, 2=No", {"1": "Yes, often", "2": "No"}),
        ("-1 = Bad | 0 | +1 = Good", {"-1": "Bad", "0": "0", "1": "Good"}),
        ("1. One; 2) Two; 3 - Three", {"1": "One", "2": "Two", "3": "Three"}),
        ("m=Male; f=Female", {"m": "Male", "f": "Female"}),
        ("18-29; 30 - 44; <=5; 9:30", {"1": "18-29", "2": "30 - 44", "3": "<=5", "4": "9:30"}),
        ("1.5 hours; $10,000", {"1": "1.5 hours", "2": "$10,000"}),
        ("0 to 2", {"0": "0", "1": "1", "2": "2"}),
        ('["Yes; often", "No"]', {"1": "Yes; often", "2": "No"}),
    ],
)
def test_options_are_read_as_people_type_them(read, cell, expected):
    (question,) = read([["id", "text", "options"], ["q", "Well?", cell]])
    assert [(option.code, option.label) for option in question.options] == list(expected.items())


def test_options_may_have_a_column_each_and_a_gap_keeps_the_codes(read):
    header = ["variable", "question", "option 1", "option 2", "option 3", "values", "recode"]
    first, second = read(
        [header, ["a", "A?", "x", "y", "z", "1; 2; 1,5", "0=1"], ["b", "B?", "x", "", "z", "", ""]]
    )
    assert (first.values, first.recode) == ((1, 2, 1.5), {"0": "1"})
    assert second.options == (Option("1", "x"), Option("3", "z"))


def test_commas_and_a_misspelt_column_get_a_warning(read):
    survey = read([["id", "text", "options", "orderd"], ["q", "Well?", "Yes, No", "no"]])
    assert [option.label for option in survey["q"].options] == ["Yes", "No"]
    assert "Did you mean 'ordered'?" in survey.warnings[0]
    assert "split at each comma" in survey.warnings[1]
    assert [(found.code, found.questions) for found in survey.diagnostics] == [
        ("columns-left-out", ()),
        ("misspelt-column", ()),
        ("options-split-at-commas", ("q",)),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["b", "B?", "1=Yes; often; 2=No", ""], "'often' has no code"),
        (["b", "B?", "05-Jan", ""], "not a list"),
        (["", "B?", "x; y", ""], "`id` is missing"),
        (["b", "B?", "x; y", "a"], "Write it like `voted=1"),
        (["b", "B?", "x; y", "a=3"], "not an option of 'a'"),
        (["b", "B?", "x; y", "a!=1"], "not an earlier question"),
    ],
)
def test_a_mistake_is_refused_with_its_row(read, row, message):
    with pytest.raises(InputError, match=rf"sheet\.csv, row 3.*{message}"):
        read([["id", "text", "options", "ask_if"], ["a", "A?", "x; y", ""], row])
