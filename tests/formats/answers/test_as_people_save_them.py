import zipfile

import pandas as pd
import pyreadstat
import pytest

from mirrorpoll.formats import Source, read_together
from mirrorpoll.formats.questionnaires import read_questionnaire
from mirrorpoll.survey import InputError
from tests.formats.surveys import SURVEY, codes, read_answers, said, write
from tests.survey.labels import group_labels


@pytest.mark.parametrize(
    "title",
    [
        "Survey, wave 2,,\nExported 2024,,\n,,\n",
        "Results, wave 2, final\n",
        "Results, 2024, all\n",
        "Results, all, final\n\n",
    ],
)
def test_commas_in_a_title_do_not_make_it_the_header(tmp_path, title):
    read = read_answers(write(tmp_path, title + "id,q1,q2\n1,1,2\n2,3,1\n"))
    assert read.questionnaire.ids == ("q1", "q2")
    assert codes(read, "q1") == ["1", "3"]


@pytest.mark.parametrize(
    "text",
    [
        "q1,q2\n\nAgree,Yes\n\n1,2\n\n2,1\n",
        "Your age,Your pay\nUnknown,Declined\n1,2\n2,3\n",
        "Your age,Your pay\nNA,.d\n1,2\n2,3\n",
    ],
)
def test_words_in_the_first_row_do_not_make_it_the_header(tmp_path, text):
    assert len(read_answers(write(tmp_path, text)).answers) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"q1","q2"\n"1",2,3\n"2",2,1\n', "row 2: 3 cells.*name every column"),
        ('"id,q1,q2"\n"1,1,2"\n"2,3,1"\n', "each row is a single cell"),
        ("question,answer,count\nq1,Yes,6\nq1,No,4\n", "--column option=answer"),
        ("question,answer,percent\nq1,Yes,60\nq1,No,40\n", "--column share=percent"),
        ("id,question,response\n1,q1,Yes\n1,q2,2\n", "answer=COLUMN"),
    ],
)
def test_a_table_that_would_be_misread_is_refused_with_the_cure(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_answers(write(tmp_path, text))


def test_a_code_and_its_label_need_no_mark_if_both_fit(tmp_path):
    read = read_answers(write(tmp_path, "q1,q2\n1 Agree,4-Yes\n3 disagree,2 None\n"), SURVEY)
    assert (codes(read, "q1"), codes(read, "q2")) == (["1", "3"], ["4", "2"])
    with pytest.raises(InputError, match="'2 Agree' is neither"):
        read_answers(write(tmp_path, "q1,q2\n2 Agree,1\n"), SURVEY)


def test_a_trait_keeps_its_labels_beside_a_bare_missing_code(tmp_path):
    path = write(tmp_path, "q1,sex\n1,1: Male\n2,2: Female\n1,-9\n")
    read = read_answers(path, attributes=["sex"], missing=[-9])
    groups = group_labels(read, "sex")
    assert (list(groups.categories), list(groups.codes)) == (["Male", "Female"], [0, 1, -1])


def test_na_as_a_group_gets_a_warning(tmp_path):
    path = write(tmp_path, "q1,sex\n1,M\n2,NA\n1,F\n")
    assert said(read_answers(path, attributes=["sex"]).warnings, "sex", "--missing NA")
    assert not read_answers(path, attributes=["sex"], missing=["NA"]).warnings


def test_a_table_compared_with_itself_gets_a_warning(tmp_path):
    source = Source(write(tmp_path, "q1\n1\n2\n"))
    assert said(read_together(source, {"model": source})[1]["model"].warnings, "the same cells")


def test_groups_formed_from_a_question_get_a_warning(tmp_path):
    source = Source(write(tmp_path, "q1,q2\n1,1\n2,2\n"))
    assert said(read_together(source, {}, SURVEY, by=["Q2"])[0].warnings, "q2", "by definition")


def test_a_sheet_whose_labels_may_hold_codes_gets_a_warning(tmp_path):
    path = write(tmp_path, "id,text,options\nq1,Vote?,0 No; 1 Yes\nq2,Days?,1 day; 2 days\n")
    assert said(read_questionnaire(path).warnings, "options of q1 begin with numbers")


def test_a_column_of_many_numbers_keeps_its_values():
    given = {"serial": range(40_000, 43_000), "income": [n + 0.5 for n in range(3_000)]}
    read = read_answers(pd.DataFrame({"q1": 1, "q2": 2, **given}), SURVEY)
    assert read.attributes.to_dict("list") == {name: list(v) for name, v in given.items()}


def write_zsav(path):
    pyreadstat.write_sav(pd.DataFrame({"q1": [1, 3], "q2": [4, 5]}), path, compress=True)


def write_ods(path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>"
        for row in (["q1", "q2"], [1, "Yes"], [3, "No"])
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:spreadsheet><table:table table:name="a">{rows}</table:table>'
            "</office:spreadsheet>",
        )


@pytest.mark.parametrize(("name", "writer"), [("a.zsav", write_zsav), ("a.ods", write_ods)])
def test_rarer_formats_are_read_unless_cut_off(tmp_path, name, writer):
    writer(path := tmp_path / name)
    read = read_answers(path, SURVEY)
    assert (codes(read, "q1"), codes(read, "q2")) == (["1", "3"], ["4", "5"])
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="cut off"):
        read_answers(path, SURVEY)
