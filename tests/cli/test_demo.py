import pandas as pd
import pytest

import mirrorpoll as mp
from mirrorpoll.study.example import write_example


def test_the_example_reads_minus_one_as_an_answer(tmp_path):
    write_example(tmp_path)
    humans = mp.read_responses(tmp_path / "humans.csv", tmp_path / "questionnaire.yaml")
    assert (len(humans), len(humans.questionnaire)) == (2348, 18)
    counts = humans.to_frame(labels=True).nataid.value_counts().to_dict()
    assert counts == {"Too much": 1165, "About right": 699, "Too little": 332}


def test_an_edited_example_is_never_replaced(cli, tmp_path):
    study = write_example(tmp_path)
    write_example(tmp_path, respondents=7)
    edited = study.read_text().replace("by: [sex, partyid]", "by: [race]")
    assert "respondents: 7" in edited
    study.write_text(edited)
    assert "mirrorpoll run" in cli(["demo", str(tmp_path)], status=2).stderr
    assert study.read_text() == edited


@pytest.mark.model
def test_a_real_model_answers_the_real_survey(cli, tmp_path, small_model):
    printed = cli(["demo", str(tmp_path), "--model", small_model, "--respondents", "4"]).stdout
    (report,) = tmp_path.glob("*/report.html")
    said = " ".join(printed.split())
    for words in ("perfect simulator", "uniform guessing", "Worst questions", "no weights"):
        assert words in said
    assert said.endswith(str(report))
    answers = pd.read_csv(report.with_name("answers.csv"))
    assert answers.status.tolist() == ["answered"] * 4 * 18
    assert set(answers.answer) <= {-1, 0, 1}
    assert set(answers.sex) <= {"Male", "Female"}
