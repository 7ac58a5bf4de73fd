"""Tick-all-that-apply questions in tables that come without a questionnaire."""

import pandas as pd
import pytest

from mirrorpoll.formats import Source, read_together
from tests.formats.surveys import codes, read_answers, said, write


def boxes(responses):
    return {name: "".join(codes(responses, name)) for name in responses.questionnaire.ids}


def column(*cells, **settings):
    return read_answers(pd.DataFrame({"q": cells}), **settings)


def qualtrics(tmp_path, names, wording, *rows):
    lines = [f"StartDate,{names}", f"Start Date,{wording}", *(f"2024-03-01,{row}" for row in rows)]
    return write(tmp_path, "\n".join(lines) + "\n")


def test_codes_in_a_qualtrics_cell_are_ticks_and_no_decimal(tmp_path):
    responses = read_answers(qualtrics(tmp_path, "Q1", "Pets?", "1", '"1,2"', '"2,5"', "", "-99"))
    assert boxes(responses) == {"Q1_1": "110-?", "Q1_2": "011-?", "Q1_5": "001-?"}
    assert responses.questionnaire["Q1_2"].stem == "Pets?"
    assert said(responses.notes, "cells of Q1 list ticks")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Lunch;", "Lunch;Tea;", "Tea;Lunch;", ""], {"Lunch": "111-", "Tea": "011-"}),
        (["Bus", "Bus, Bike", "Bike", "Bus, Car"], {"Bike": "0110", "Bus": "1101", "Car": "0001"}),
        (["A, B", "B, C", "C, A"], {"A": "101", "B": "110", "C": "011"}),
        (
            ["Bus", "Bike", "Bus, Bike", "Bike, Taxi, Uber or Lyft", "Taxi, Uber or Lyft"],
            {"Bike": "01110", "Bus": "10100", "Taxi, Uber or Lyft": "00011"},
        ),
        (
            ["Bus", "Car", "Bus, Car", "Bus, at night", "Bus, at night, Car"],
            {"Bus": "10100", "Bus, at night": "00011", "Car": "01101"},
        ),
        (["0 - 5 km;", "5 - 9 km;0 - 5 km;"], {"0 - 5 km": "11", "5 - 9 km": "01"}),
    ],
)
def test_a_cell_that_lists_ticks_gives_a_question_for_each_choice(cells, expected):
    assert boxes(column(*cells)) == {f"q - {choice}": ticks for choice, ticks in expected.items()}


@pytest.mark.parametrize(
    "cells",
    [
        ["Yes, often", "Yes, sometimes", "No, never", "Yes", "Sometimes"],
        ["White, non-Hispanic", "Black, non-Hispanic", "Hispanic"],
        ["Under $10,000", "$10,000 - $20,000", "$20,000"],
        ["1", "1,5", "2", "2,5", "5"],
        ["1", "1,5", "5", "Don't know"],
        ["1,0", "1,3", "2,3", "3,0"],
    ],
)
def test_a_comma_in_one_answer_is_no_list(cells):
    assert column(*cells, *cells).questionnaire.ids == ("q",)


def test_a_missing_code_in_a_list_is_no_choice_and_no_no():
    responses = column("1", "2", "1,2", "99", "NA", missing=[99])
    assert boxes(responses) == {"q_1": "101?-", "q_2": "011?-"}


def test_both_sides_are_split_alike():
    people, model = (
        pd.DataFrame({"q": c}) for c in (["Bus", "Car", "Bus, Car"], ["Car;Bus", "Car, Tram"])
    )
    _, simulators = read_together(Source(people), {"m": Source(model)})
    assert boxes(simulators["m"]) == {"q - Bus": "10", "q - Car": "11", "q - Tram": "01"}


def test_a_long_table_may_list_ticks():
    table = pd.DataFrame({"respondent": [1, 2, 3], "question": "q", "answer": ["1", "2", "1,2"]})
    assert boxes(read_answers(table)) == {"q_1": "101", "q_2": "011"}


@pytest.mark.parametrize("unticked", ["", "-99"])
@pytest.mark.parametrize(("cat", "dog"), [("1", "1"), ("Cat", "Dog")])
def test_qualtrics_boxes_in_columns_of_their_own(tmp_path, unticked, cat, dog):
    rows = [f"{cat},{unticked}", f"{cat},{dog}", f"{unticked},{dog}", ","]
    path = qualtrics(tmp_path, "Q1_1,Q1_2", "Pets? - Cat,Pets? - Dog", *rows)
    humans, simulators = read_together(Source(path), {"m": Source(path)})
    assert boxes(humans) == boxes(simulators["m"]) == {"Q1_1": "110-", "Q1_2": "011-"}
    assert humans.questionnaire["Q1_2"].text == "Dog"


def test_a_matrix_row_that_everyone_answered_alike_is_no_box(tmp_path):
    path = qualtrics(tmp_path, "Q1_1,Q1_2", "Like? - Cat,Like? - Dog", "1,1", "1,2", ",2")
    assert boxes(read_answers(path)) == {"Q1_1": "11-", "Q1_2": "122"}


def test_a_surveymonkey_choice_may_hold_a_dash(tmp_path):
    text = "Respondent ID,Trips,\n,Short,5 - 10 km\n1,Short,\n2,,5 - 10 km\n3,,\n"
    assert boxes(read_answers(write(tmp_path, text))) == {
        "Trips - Short": "10-",
        "Trips - 5 - 10 km": "01-",
    }
