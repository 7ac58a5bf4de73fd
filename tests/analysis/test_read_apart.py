"""Two sides that are each read without a questionnaire, so that neither knows the other's codes."""

import pandas as pd
import pytest

import mirrorpoll as mp

WORDS = ["Agree", "Neutral", "Disagree"]
LABELLED = ["1 - Agree", "2 - Neutral", "3 - Disagree"]


def read(answers, survey=None):
    return mp.read_responses(pd.DataFrame({"q": answers * 10}), survey)


def cell(humans, model):
    return mp.evaluate(humans, model).questions.iloc[0]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (LABELLED, [1, 1, 2]),
        (LABELLED, ["agree", "agree", "Neutral"]),
        (LABELLED, ["1 - Agree", "1 - Agree", "2 - Neutral"]),
    ],
)
@pytest.mark.filterwarnings("ignore:Simulated answers that lie outside")
def test_labelled_codes_meet_bare_codes_and_bare_labels_on_either_side(one, other):
    for humans, model in ((one, other), (other, one)):
        found = cell(read(humans), read(model))
        assert found[["tvd", "wasserstein", "msd"]].tolist() == pytest.approx([1 / 3, 2 / 3, 1 / 9])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ([1, 2, 3], WORDS),
        ([1, 2, 3, "Don't know"], [*WORDS, "Don't know"]),
        (WORDS, ["A", "B", "C"]),
        (["Yes", "No"], [True, False]),
        (LABELLED, ["1 - Disagree", "2 - Neutral", "3 - Agree"]),
        (LABELLED, ["4 - Agree", "5 - Neutral", "6 - Disagree"]),
    ],
)
@pytest.mark.filterwarnings("ignore:Some answers look like non-response")
def test_answers_that_cannot_be_paired_are_refused_on_either_side(one, other):
    for humans, model in ((one, other), (other, one)):
        with pytest.raises(mp.InputError, match=r"question 'q'.*each code with its label"):
            cell(read(humans), read(model))


@pytest.mark.filterwarnings("ignore:Numbers are mixed with text")
def test_words_among_simulated_codes_are_refused():
    with pytest.raises(mp.InputError, match="Always"):
        cell(read([1, 2, 3, 4]), read(["Never", 2, 3, "Always"]))


def test_numbers_that_are_partly_codes_and_partly_labels_are_refused(tmp_path):
    path = tmp_path / "questionnaire.yaml"
    path.write_text("questions: [{id: q, text: Children, options: {1: '0', 2: '1', 3: '2'}}]")
    humans = read([1, 2, 3], mp.read_questionnaire(path))
    assert cell(humans, read([1, 2, 3]))["tvd"] == 0
    with pytest.raises(mp.InputError, match="different codes"):
        cell(humans, read([0, 1, 2]))


@pytest.mark.parametrize(
    ("humans", "model", "stray"),
    [([1, 2, 3], [0, 1, 2], "'0'"), (["Yes", "No"], ["yes.", "no"], "'yes.'")],
)
def test_simulated_answers_outside_the_peoples_are_warned_of(humans, model, stray):
    with pytest.warns(mp.MirrorpollWarning, match=f"outside the people's.*{stray}"):
        cell(read(humans), read(model))


def test_a_point_of_the_scale_that_no_person_chose_is_no_cause_for_a_warning():
    result = mp.evaluate(read([1, 3]), read([1, 2]))
    assert not result.warnings
    assert result.questions[["tvd", "wasserstein"]].iloc[0].tolist() == [0.5, 0.5]
