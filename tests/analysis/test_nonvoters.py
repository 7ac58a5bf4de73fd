"""Real people against real people: Ipsos's 2020 survey for FiveThirtyEight."""

import numpy as np
import pandas as pd
import pytest

from mirrorpoll.analysis import Settings, compare_groups, evaluate
from mirrorpoll.survey import NO_ANSWER, Questionnaire
from tests.analysis.surveys import question, rows, summary_row

pytestmark = pytest.mark.corpus

QUICK = Settings(resamples=999)


@pytest.fixture(scope="module")
def people(corpus):
    frame = pd.read_csv(corpus / "nonvoters" / "nonvoters_data.csv")
    return frame.sample(frac=1, random_state=0, ignore_index=True)


def responses(part, whole, *, weighted=True):
    items = whole.filter(regex=r"^Q([2-9]|1[4-7])(_\d+)?$")
    assert items.shape[1] == 45
    survey = Questionnaire(tuple(question(name, items[name].max()) for name in items))
    codes = part[items.columns].to_numpy()
    return rows(
        np.where(codes > 0, codes - 1, NO_ANSWER),
        survey,
        traits={name: part[name].to_numpy() for name in ("gender", "Q30")},
        weights=part["weight"].to_numpy() if weighted else None,
    )


def test_one_random_half_scores_at_the_floor_against_the_other(people):
    one, other = (responses(half, people) for half in (people[::2], people[1::2]))
    result = evaluate(one, {"half": other}, by=["gender"], settings=QUICK)
    whole = summary_row(result, "half")
    assert whole["tvd"] == pytest.approx(whole["tvd_floor"], rel=0.25)
    assert whole[["tvd_low", "equivalent"]].tolist() == [0, 45]
    assert "different" not in set(result["questions"]["verdict"])
    structure = result["structure"]
    assert structure["distance"].tolist() == pytest.approx(structure["distance_floor"], rel=0.2)
    assert structure["p_value"][0] > 0.05


def test_a_copy_shuffled_question_by_question_passes_every_test_but_structure(people):
    humans = responses(people, people, weighted=False)
    shuffled = rows(np.random.default_rng(0).permuted(humans.answers, axis=0), humans.questionnaire)
    result = evaluate(humans, {"shuffled": shuffled}, settings=QUICK)
    assert set(result["questions"]["verdict"]) == {"equivalent"}
    assert result["questions"]["p_permutation"].min() == pytest.approx(1)
    found = result["structure"].iloc[0]
    assert found["p_value"] == 1 / 200
    assert found["distance_debiased"] == pytest.approx(found["norm_human"], rel=0.02)


@pytest.mark.parametrize(("respondents", "floor"), [(200, 0.073), (50, 0.147)])
def test_the_structure_floor_of_a_few_real_people(people, respondents, floor):
    few = responses(people[:respondents], people, weighted=False)
    rest = responses(people[respondents:], people, weighted=False)
    found = evaluate(rest, {"few": few}, settings=QUICK)["structure"].iloc[0]
    assert found["distance_floor"] == pytest.approx(floor, rel=0.06)
    assert found["p_value"] > 0.05


def test_parties_differ_in_structure_far_more_than_the_sexes(people):
    found = compare_groups(responses(people, people, weighted=False), by=["gender", "Q30"])[
        "groups"
    ]
    distance = found.set_index(["group", "other"])["distance"]
    assert distance["Male", "Female"] == pytest.approx(0.041, abs=0.002)
    assert distance["1", "2"] == pytest.approx(0.114, abs=0.002)
