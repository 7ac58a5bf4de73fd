import csv

import pytest

from mirrorpoll.formats.questionnaires import read_questionnaire
from mirrorpoll.survey import InputError
from tests.formats.surveys import as_yaml

PROMPTS = {
    "Q1": ("1to4", "Rate this; say 1 to 4. Family."),
    "Q111": ("1or2", "Environment or growth?"),
    "Q199": ("1to4", "Are women less corrupt?"),
    "Q122": ("1to3", "Immigration fills jobs."),
    "Q196": ("1to4", "1 means it may, 4 means it may."),
    "Q241": ("1to10", "Tax the rich."),
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "prompts").mkdir()
    (tmp_path / "validators.txt").write_text("\n".join(r for r, _ in PROMPTS.values()))
    for name in ("score.en", "cot.en", "score.cs"):
        lines = [f"{key};{text} ({name})\r\n" for key, (_, text) in PROMPTS.items()]
        (tmp_path / "prompts" / f"{name}.txt").write_bytes("".join(lines).encode("utf-8-sig"))
    return tmp_path


def edit(path, old, new):
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


@pytest.mark.parametrize("part", ["", "prompts", "validators.txt", "prompts/cot.en.txt"])
def test_each_language_and_style_is_kept_word_for_word(folder, part):
    survey = read_questionnaire(folder / part)
    text = PROMPTS["Q1"][1]
    assert survey["Q1"].verbatim == {
        "en": {"direct": f"{text} (score.en)", "reasoning": f"{text} (cot.en)"},
        "cs": {"direct": f"{text} (score.cs)"},
    }
    assert [len(question.options) for question in survey] == [4, 2, 4, 3, 4, 10]


def test_prompts_are_lined_up_with_the_surveys_codes(folder):
    survey = read_questionnaire(folder)
    assert survey.missing == ("-1", "-2", "-3", "-4", "-5")
    assert survey["Q122"].recode == {"0": "1", "1": "2", "2": "3"}
    assert (survey["Q111"].missing, survey["Q241"].missing) == (("3",), ("0",))
    assert (survey["Q199"].column, survey["Q199"].missing) == ("Q119", ("0",))
    assert "Q196 (en, cs) describes both ends" in survey.warnings[0]


def test_prompts_saved_again_by_a_spreadsheet_are_the_same(folder):
    edit(folder / "prompts" / "cot.en.txt", "Tax the rich", 'Tax the "rich"')
    expected = read_questionnaire(folder)
    with (folder / "prompts" / "cot.en.txt").open("w", newline="") as file:
        rows = [[q.id, q.verbatim["en"]["reasoning"], ""] for q in expected]
        csv.writer(file, delimiter=";").writerows([*rows, ["", "", ""]])
    assert read_questionnaire(folder) == expected


def test_corrected_prompts_get_no_correction_or_warning(folder):
    (folder / "prompts" / "score.cs.txt").unlink()
    edit(folder / "validators.txt", "1to3", "0to2")
    for path in (folder / "prompts").iterdir():
        edit(path, "4 means it may", "4 means it may not")
        edit(path, "Are women less corrupt?", "Does politics interest you?")
    survey = read_questionnaire(folder)
    assert (survey["Q122"].recode, survey["Q199"].column, survey.warnings) == ({}, None, ())


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("validators.txt", "1or2\n", "", "5 ranges.*6 prompts"),
        ("validators.txt", "1or2", "1-2", "line 2.*like 1to4"),
        ("validators.txt", "1or2", "1to999999", "line 2.*at most 1,000"),
        ("prompts/cot.en.txt", "Q111;", "Q112;", "only one of them has Q111, Q112"),
        ("prompts/cot.en.txt", "Q111;", "Q1;", "line 2: Q1 is given twice"),
        ("prompts/cot.en.txt", "Rate this", "Rate\nthis too", "line 2.*one line"),
    ],
)
def test_files_that_do_not_line_up_are_refused(folder, name, old, new, message):
    edit(folder / name, old, new)
    with pytest.raises(InputError, match=message):
        read_questionnaire(folder)


@pytest.mark.corpus
def test_the_published_prompts_are_read_whole_and_survive_yaml(corpus, tmp_path):
    survey = read_questionnaire(corpus / "wvs-prompts")
    assert len(survey) == 143
    for language in ("en", "de", "cs"):
        for name, style in (("score", "direct"), ("cot", "reasoning")):
            path = corpus / "wvs-prompts" / "prompts" / f"{name}.{language}.txt"
            lines = [line.split(";", 1) for line in path.read_text(encoding="utf-8").splitlines()]
            expected = [(key, wording.strip()) for key, wording in lines]
            assert [(q.id, q.verbatim[language][style]) for q in survey] == expected
    assert [q.id for q in survey if q.recode] == [f"Q{number}" for number in range(122, 130)]
    assert len([q for q in survey if q.missing]) == 11
    assert "Q196 (en, cs, de)" in survey.warnings[0]
    assert read_questionnaire(as_yaml(tmp_path, survey)) == survey
