"""The structure table and the comparison of groups."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mirrorpoll.analysis import Settings, compare_groups, evaluate
from mirrorpoll.survey import NOT_ASKED, Basis, InputError, Option, Questionnaire
from tests.analysis.surveys import draw, probabilities, question, rows, summary_row, table

SHARES = np.full((4, 4), 0.25)


def answers(seed, respondents=200, loading=0.7):
    return draw(np.random.default_rng(seed), respondents, SHARES, loading=loading)


def test_distances_agree_with_pandas_on_ordered_questions_without_nonresponse():
    survey = Questionnaire(
        (
            question("z", 3, nonresponse=(Option("8", "Unsure"),)),
            question("list", 4, ordered=False),
            question("uneven", 4, values=(1, 9, 2, 3)),
            question("a", 4),
        )
    )
    sides = answers(0), answers(1, loading=0.3)
    human, model = (
        pd.DataFrame(
            {
                "z": np.where(side[:, 0] < 3, side[:, 0], np.nan),
                "uneven": np.take([1, 9, 2, 3], side[:, 2]),
                "a": side[:, 3],
            }
        )
        .corr()
        .to_numpy()
        for side in sides
    )
    pairs, frobenius = np.triu_indices(3, 1), np.linalg.norm(human - model)

    def found(**settings):
        models = {"m": rows(sides[1], survey)}
        return evaluate(rows(sides[0], survey), models, settings=Settings(**settings))

    result = found(nonresponse="include")
    assert result.correlations["m"].question_ids == ("z", "uneven", "a")
    assert_allclose(result.correlations["m"].simulated, model)
    columns = ["norm_human", "distance", "frobenius"]
    expected = [np.sqrt(np.mean(part[pairs] ** 2)) for part in (human, human - model)]
    assert result["structure"].loc[0, columns].tolist() == pytest.approx([*expected, frobenius])

    published = found(conventions="llm-survey-eval")["structure"].iloc[0]
    expected = [1000 * np.linalg.norm(human[pairs]) / 3, 1000 * frobenius / 6, frobenius]
    assert published[columns].tolist() == pytest.approx(expected)
    standard = found()["structure"].iloc[0]
    assert published["distance_floor"] / published["distance"] == pytest.approx(
        standard["distance_floor"] / standard["distance"]
    )


def test_pairs_that_people_were_never_both_asked_are_dropped_on_both_sides():
    split = answers(0)
    split[:100, 0] = split[100:, 1] = NOT_ASKED
    result = evaluate(rows(split), {"m": rows(answers(1))})
    assert result["structure"]["pairs"][0] == 5
    assert np.isnan(result.correlations["m"].simulated[0, 1])
    assert any("1 of 6 pairs" in note for note in result.notes)


@pytest.mark.parametrize(("respondents", "tested"), [(49, False), (50, True)])
def test_the_floor_needs_fifty_respondents(respondents, tested):
    row = evaluate(rows(answers(0)), {"m": rows(answers(1, respondents))})["structure"].iloc[0]
    assert row["distance"] > 0
    assert row[["distance_floor", "distance_debiased", "p_value"]].notna().tolist() == [tested] * 3


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (table(SHARES * 100), "table of counts"),
        (rows(answers(1), linked=False), "not one respondent"),
        (probabilities(SHARES[None], Basis.EXACT), "not one respondent"),
    ],
)
def test_structure_needs_rows_that_are_respondents(model, reason):
    result = evaluate(rows(answers(0)), {"m": model})
    assert np.isnan(result["structure"]["distance"][0])
    assert reason in result["structure"]["note"][0]
    assert not result.correlations


def test_two_groups_are_as_far_apart_as_an_evaluation_of_one_by_the_other():
    first, second = answers(0, 300), answers(1, 200, loading=0.2)
    traits = {"side": ["a"] * 300 + ["b"] * 200, "third": np.arange(500) % 3}
    found = compare_groups(rows(np.r_[first, second], traits=traits), by=["side", "third"])[
        "groups"
    ]
    assert found["attribute"].tolist() == ["side"] * 2 + ["third"] * 6
    expected = evaluate(rows(first), {"b": rows(second)})
    row, means, structure = found.iloc[0], ["tvd", "tvd_floor", "msd", "kl"], expected["structure"]
    assert row[means].tolist() == pytest.approx(summary_row(expected, "b")[means].tolist())
    assert row[["norm", "norm_other", "distance"]].tolist() == pytest.approx(
        structure.loc[0, ["norm_human", "norm_simulated", "distance"]].tolist()
    )
    assert row["distance_floor"] == pytest.approx(structure["distance_floor"][0], rel=0.2)


@pytest.mark.parametrize(("by", "message"), [([], "Name one with `by`"), (["land"], "everyone's")])
def test_comparing_groups_needs_two(by, message):
    with pytest.raises(InputError, match=message):
        compare_groups(rows([0, 1], traits={"land": ["UK", "UK"]}), by=by)
