import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirrorpoll.formats import Source, read_together
from mirrorpoll.report.csv_files import write_csv
from mirrorpoll.survey import InputError, Status
from tests.formats.surveys import AGREE, SURVEY, codes, question, read_answers, said, survey, write

ONE = survey(AGREE)


@pytest.mark.slow
@given(
    st.lists(st.tuples(*[st.sampled_from([1, 2, 3, -9, None])] * 2), min_size=1, max_size=8),
    st.randoms(use_true_random=False),
)
def test_long_and_wide_agree_in_any_order_of_rows(answers, random):
    wide = pd.DataFrame(answers, columns=["q1", "q2"]).assign(
        respondent=lambda frame: frame.index + 10, wt=lambda frame: frame.index + 0.5
    )
    long = wide.melt(["respondent", "wt"], var_name="question", value_name="answer")
    long = long.iloc[random.sample(range(len(long)), len(long))]
    one, other = (read_answers(table, SURVEY, weight="wt") for table in (wide, long))
    order = other.attributes.index.get_indexer(one.attributes.index)
    assert other.answers[order].tolist() == one.answers.tolist()
    assert other.weights[order].tolist() == one.weights.tolist()


def test_roles_and_questions_can_be_mapped(tmp_path):
    path = write(tmp_path, "who,item,value,sex,ms\n1,Trust,3,f,7\n1,Q2,No,,9\n2.0,trust,1,m,8\n")
    columns = {"respondent": "who", "question": "item", "answer": "value", "q1": "Trust"}
    responses = read_answers(path, SURVEY, columns=columns)
    assert (codes(responses, "q1"), codes(responses, "q2")) == (["3", "1"], ["5", "-"])
    assert responses.attributes.to_dict("list") == {"sex": ["f", "m"]}
    assert said(responses.notes, "left out ms, which varies")
    with pytest.raises(InputError, match="row 3: '9', but the same respondent has '7' in row 2"):
        read_answers(path, SURVEY, columns=columns, attributes=["ms"])
    with pytest.raises(InputError, match="answer=COLUMN"):
        read_answers(path, SURVEY, columns={"question": "item"})


def test_an_unknown_answer_names_its_row_and_question(tmp_path):
    path = write(tmp_path, "respondent,question,answer\n1,q1,1\n1,q2,1\n2,q2,Tea\n")
    with pytest.raises(InputError, match="column 'answer', row 4, question 'q2': 'Tea'"):
        read_answers(path, SURVEY)


def test_weights_may_differ_by_question(tmp_path):
    path = write(tmp_path, "respondent,question,answer,w\n1,q1,1,2\n1,q2,1,3\n2,q2,1,4\n")
    assert read_answers(path, SURVEY, weight="w").weights.tolist() == [[2, 3], [0, 4]]


def test_the_design_counts_respondents_of_the_whole_table(tmp_path):
    rows = [f"{n},{q},1,{n // 3},{n % 2}\n" for n in range(5) for q in ("q1", "q2")]
    path = write(tmp_path, "respondent,question,answer,st,sex\n" + "".join(rows))
    design = read_answers(path, SURVEY, strata="st", where={"sex": 1}).respondents.design
    assert (design.strata.tolist(), design.clusters_in_stratum.tolist()) == ([0, 1], [3, 2])


TWICE = "respondent,question,answer,kind\n1,q1,1,{0}\n2,q1,2,{0}\n1,q1,3,{1}\n2,q1,3,{1}\n"


def test_several_answers_by_one_respondent_are_never_overwritten(tmp_path):
    path = write(tmp_path, TWICE.format("human", "twin"))
    with pytest.raises(InputError, match=r"rows 2 and 4 .* --where kind=VALUE"):
        read_answers(path, ONE)
    with pytest.raises(InputError, match="--simulated-column simulator=kind"):
        read_answers(path, ONE, simulated=True)
    assert codes(read_answers(path, ONE, psu="respondent"), "q1") == ["1", "2", "3", "3"]


def test_a_personas_repeated_answers_are_a_cluster(tmp_path):
    responses = read_answers(write(tmp_path, TWICE.format(1, 2)), ONE, simulated=True)
    assert codes(responses, "q1") == ["1", "2", "3", "3"]
    assert responses.respondents.design.clusters.tolist() == [0, 1, 0, 1]
    assert not responses.linked


def test_one_table_with_both_sides_needs_its_roles_mapped_once(tmp_path):
    path = write(tmp_path, TWICE.format("human", "twin").replace("answer", "value"))
    people = Source(path, where={"kind": "human"}, columns={"answer": "value"})
    humans, models = read_together(people, {"m": Source(path, where={"kind": "twin"})})
    assert (codes(humans, "q1"), codes(models["m"], "q1")) == (["1", "2"], ["3", "3"])


def test_answers_without_respondents_are_not_linked(tmp_path):
    responses = read_answers(write(tmp_path, "question,answer\nq1,1\nq1,2\n"), ONE)
    assert (codes(responses, "q1"), responses.linked) == (["1", "2"], False)
    assert said(responses.warnings, "respondent=COLUMN")


SIGNED = survey(question("=q", {"+x": "Plus", "-1": "Minus", "1": "-1"}))


@pytest.fixture
def run_answers(tmp_path):
    first = pd.DataFrame(
        {
            "simulator": "prompt=direct,language=de",
            "respondent": range(7),
            "question": "=q",
            "answer": ["+x", "-1", None, "1", None, None, None],
            "status": ["answered", *(status.value for status in Status)],
            "reply": ['=1, "so"\r\n', "a\x00b", "No.", "1 or 2", "", "", ""],
            "party": "@home",
        }
    )
    write_csv([first, first[:2].assign(simulator="other")], tmp_path / "answers.csv")
    return tmp_path / "answers.csv"


def test_a_runs_answers_read_back_with_their_statuses(run_answers):
    responses = read_answers(run_answers, SIGNED, where={"simulator": "prompt=direct,language=de"})
    assert codes(responses, "=q") == ["+x", "-1", "?", "?", "?", "-", "-"]
    assert responses.run.status_counts()[Status.REFUSED] == 1
    assert set(responses.attributes["party"]) == {"@home"}
    assert "reply" not in responses.attributes


def test_several_simulators_are_split_or_refused(run_answers):
    with pytest.raises(InputError, match="2 simulators"):
        read_answers(run_answers, SIGNED)
    people = Source(pd.DataFrame({"=q": ["Plus"]}))
    _, simulators = read_together(people, {"answers": Source(run_answers)}, SIGNED)
    assert {name: len(read) for name, read in simulators.items()} == {
        "prompt=direct,language=de": 7,
        "other": 2,
    }
    assert np.array_equal(simulators["other"].answers, [[0], [1]])


@pytest.mark.parametrize(
    ("row", "message"), [("1,error", "'error' is not a status"), (",answered", "answer is blank")]
)
def test_a_status_that_makes_no_sense_is_refused(tmp_path, row, message):
    path = write(tmp_path, f"respondent,question,answer,status\n1,q1,1,answered\n2,q1,{row}\n")
    with pytest.raises(InputError, match=f"row 3: .*{message}"):
        read_answers(path, ONE)


def test_full_width_spellings_are_the_same_respondent_question_and_answer():
    rows = {"respondent": ["1", "１", "2"], "question": ["q1", "q2", "ｑ1"], "answer": list("12２")}
    responses = read_answers(pd.DataFrame(rows), SURVEY)
    assert (codes(responses, "q1"), codes(responses, "q2")) == (["1", "2"], ["2", "-"])


@pytest.mark.parametrize("rest", [{"respondent": [1, 2, 3]}, {"count": [5, 6, 7]}])
def test_questions_that_differ_only_in_a_closing_mark_are_warned_of(rest):
    chosen = {"option" if "count" in rest else "answer": [1, 2, 3]}
    responses = read_answers(pd.DataFrame({"question": ["q1.", "q1", "q1"], **chosen, **rest}))
    assert said(responses.warnings, "'q1.' and 'q1'")
