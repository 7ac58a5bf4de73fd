"""What a cell means, given a questionnaire."""

import pandas as pd
import pytest

from mirrorpoll.survey import InputError
from tests.formats.surveys import AGREE, SURVEY, codes, question, read_answers, said, survey, write


def read(asked, cells, missing_codes=("-9",), **arguments):
    frame = pd.DataFrame({asked.id: pd.Series(cells, dtype=object)})
    return read_answers(frame, survey(asked, missing=missing_codes), **arguments)


@pytest.mark.parametrize(
    "cell",
    [3, 3.0, "3.0", "3,0", "03", " disagree ", "Disagree.", "3: Disagree", "3 = DISAGREE"]
    + [f"3{mark}Disagree" for mark in (". ", " - ", ") ")]
    + ["(3) Disagree", "Disagree (3)"],
)
def test_every_spelling_of_an_option(cell):
    responses = read(AGREE, [cell, 1])
    assert codes(responses, "q1") == ["3", "1"]
    assert not responses.warnings


def test_not_asked_is_kept_apart_from_no_answer():
    cells = [None, "NA", ".", ".i", "-9", "-9: Refused", ".d", ".n: No answer", "Don’t know", 8]
    assert codes(read(AGREE, cells), "q1") == ["-", "-", "-", "-", "?", "?", "?", "?", "8", "8"]


def test_options_named_like_blanks_survive(tmp_path):
    responses = read_answers(write(tmp_path, "q1,q2\n1,None\n1,NA\n1,yes\n1,No\n1,\n"), SURVEY)
    assert codes(responses, "q2") == ["2", "3", "4", "5", "-"]


def test_an_unknown_answer_names_file_column_row_value_and_cure(tmp_path):
    with pytest.raises(InputError, match=r"answers\.csv, column 'Q1', row 3: '99' .*--missing"):
        read_answers(write(tmp_path, "Q1,q2\n1,1\n99,1\n"), SURVEY)
    responses = read_answers(tmp_path / "answers.csv", SURVEY, missing=[99.0])
    assert codes(responses, "q1") == ["1", "?"]


CHILDREN = question("kids", ["0", "1", "2", "3"])  # the codes are 1 to 4


def test_the_column_decides_between_a_code_and_another_options_label():
    assert codes(read(CHILDREN, [0, 1, 2]), "kids") == ["1", "2", "3"]
    assert codes(read(CHILDREN, [4, 1, 2]), "kids") == ["4", "1", "2"]


@pytest.mark.parametrize("cells", [[1, 2, 3], [0, 2, 4]], ids=["fits both", "fits neither"])
def test_a_code_that_is_another_options_label_is_ambiguous(cells):
    with pytest.raises(InputError, match="is ambiguous"):
        read(CHILDREN, cells)


def test_a_label_that_two_options_share_is_refused():
    with pytest.raises(InputError, match="several options have the label 'Other'"):
        read(question("q", ["Other", "Bus", "Other"]), ["Bus", "Other"])


def test_a_cell_whose_code_and_label_disagree_is_never_read_silently():
    swapped = read(AGREE, ["1: Disagree", "3: Agree"])
    assert codes(swapped, "q1") == ["3", "1"]
    assert said(swapped.warnings, "matched by label")
    assert said(read(AGREE, ["1: Banana"]).warnings, "'1: Banana' as 'Agree'")
    with pytest.raises(InputError, match="is ambiguous"):
        read(AGREE, ["1: Disagree", "2: Unsure"])


def test_recode_applies_once_and_only_to_people():
    shifted = question("q", ["a", "b", "c"], recode={"0": "1", "1": "2", "2": "3"})
    assert codes(read(shifted, [0, 1, 2.0, -9]), "q") == ["1", "2", "3", "?"]
    assert codes(read(shifted, [1, 2, 3], simulated=True), "q") == ["1", "2", "3"]


def test_column_applies_only_to_people():
    moved = survey(question("Q199", ["a", "b"], column="Q119", missing=("0",)))
    frame = pd.DataFrame({"Q119": [0, 2], "Q199": [1, 1]})
    assert codes(read_answers(frame, moved), "Q199") == ["?", "2"]
    assert codes(read_answers(frame, moved, simulated=True), "Q199") == ["1", "1"]


def test_a_missing_code_that_is_also_an_option_is_warned_of():
    scale = question("q", {n: str(n) for n in range(1, 11)})
    general = read(scale, [9, 10], missing_codes=("9",))
    assert codes(general, "q") == ["9", "10"]
    assert said(general.warnings, "counts as an answer", "q (9)")
    flagged = read(scale, [9, 10], missing=[9])
    assert codes(flagged, "q") == ["?", "10"]
    assert said(flagged.warnings, "--missing names an option")


BOXES = survey(
    *(
        question(f"Q5_{n}", {1: "Yes", 0: "No"}, text=text, recode={"": "0", text: "1"})
        for n, text in ((1, "Bus"), (2, "Car, van"))
    )
)


@pytest.mark.parametrize(
    "table",
    [
        {"Q5_1": [1, None, 1, None], "Q5_2": [None, 1, 1, None]},
        {"Q5_1": ["Bus", "", "Bus", ""], "Q5_2": ["", "Car, van", "Car, van", ""]},
        {"Q5": ["1", "2", "1,2", ""]},
        {"Q5": ["Bus", "Car, van", "Bus,Car, van", ""]},
    ],
)
def test_an_unticked_box_is_no_unless_the_whole_list_is_blank(table):
    responses = read_answers(pd.DataFrame(table), BOXES)
    assert codes(responses, "Q5_1") == ["1", "0", "1", "-"]
    assert codes(responses, "Q5_2") == ["0", "1", "1", "-"]
