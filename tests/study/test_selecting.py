import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import mirrorpoll as mp

pytestmark = pytest.mark.filterwarnings("ignore::mirrorpoll.MirrorpollWarning")


def table(seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": range(60),
            "arm": rng.integers(0, 2, 60),
            "price": rng.lognormal(3, 1, 60).round(2),
            "trust": rng.choice([1, 2, 4, -9], 60),
            "colour": rng.choice(["red", "green", "blue"], 60),
        }
    )


def sides(**keywords):
    return [mp.read_responses(table(n), attributes=None, missing=[-9], **keywords) for n in (0, 1)]


def evaluate(*samples, **keywords):
    return mp.evaluate(*samples, resamples=19, **keywords)


def test_converting_answers_in_hand_is_the_same_as_reading_them_as_numbers():
    late, early = evaluate(*sides(), numeric="*"), evaluate(*sides(numeric="*"))
    late, early = (r.questions.set_index("question").sort_index() for r in (late, early))
    assert list(late.index) == ["arm", "colour", "price", "trust"]
    columns = ["tvd", "n_human", "mean_human", "sd_simulated"]
    pd.testing.assert_frame_equal(late[columns], early[columns])
    assert late.mean_human["price"] == pytest.approx(table(0).price.mean())


def test_a_converted_column_is_no_longer_said_to_be_left_out():
    assert any("measurements: price" in note for note in sides()[0].notes)
    assert not any("price" in note for note in evaluate(*sides(), numeric="price").notes)


def test_bare_codes_stand_for_the_numbers_that_the_questionnaire_gives_them():
    survey = {"questions": [{"id": "x", "options": ["Few", "Many"], "values": [3, 30]}]}
    people = mp.read_responses(pd.DataFrame({"x": [1, 2]}), survey)
    row = evaluate(people, mp.read_responses(pd.DataFrame({"x": [2, 2]})), numeric="x").questions
    assert (row.mean_human[0], row.mean_simulated[0]) == (16.5, 30)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"numeric": "colour"}, "column 'colour', respondent .*: 'blue' is not a number"),
        ({"numeric": "prize"}, "`numeric` has 'prize'.* Did you mean 'price'"),
        ({"numeric": "id", "person": "id"}, "cannot be a question too"),
        ({"question": "trusts"}, "Did you mean 'trust'"),
        ({"skip": "*"}, "leaves no question"),
        ({"skip": [3]}, "`skip` takes text"),
        ({"simulated_person": "id"}, "`simulated_person` also needs `person`"),
    ],
)
def test_a_bad_choice_names_its_cause(keywords, message):
    with pytest.raises(mp.InputError, match=message):
        evaluate(*sides(), **keywords)


def test_counts_can_be_narrowed_but_are_no_numbers():
    rows = {"question": list("aaabb"), "option": [1, 2, 3, 1, 2], "count": [5, 5, 5, 30, 10]}
    counts = mp.read_responses(pd.DataFrame(rows))
    people = mp.read_responses(pd.DataFrame({"a": [1, 2], "b": [1, 2]}))
    assert evaluate(counts, people, skip="a").questions.tvd.tolist() == [0.25]
    with pytest.raises(mp.InputError, match="holds counts"):
        evaluate(counts, people, numeric="a")


def test_skipping_a_term_leaves_its_regression_as_it_was():
    formula = "price ~ trust + colour"
    kept, skipped = (
        evaluate(*sides(numeric="price"), regress=formula, questions=questions)
        for questions in ("*", "price")
    )
    assert skipped.questions.question.tolist() == ["price"]
    pd.testing.assert_frame_equal(kept.tables["regressions"], skipped.tables["regressions"])


def test_groups_are_compared_on_the_chosen_numbers():
    people = mp.read_responses(table(0), attributes=["arm", "price"])
    result = mp.compare_groups(people, by="arm", numeric="price", skip="colour")
    assert result.groups.questions.tolist() == [2, 2]


def test_a_frame_offers_numbers_without_non_response():
    question = {"id": "x", "options": {0: "No", 5: "Yes"}, "nonresponse": {9: "Unsure"}}
    people = mp.read_responses(pd.DataFrame({"x": [5, 9, None, 0]}), {"questions": [question]})
    assert_array_equal(people.to_frame(numbers=True)["x"], [5, np.nan, np.nan, 0])
    assert people.to_frame()["x"].tolist()[:2] == ["5", "9"]


@pytest.mark.parametrize(
    ("source", "message"),
    [({"questions": []}, "0 questions"), ({"questions": [{"id": "a"}]}, "`options`"), ([], "list")],
)
def test_a_questionnaire_from_python_is_checked_like_a_file(source, message):
    with pytest.raises(mp.InputError, match=message):
        mp.read_questionnaire(source)
