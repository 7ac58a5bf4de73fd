"""However little there is to compare, a value is either right or empty with a reason."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirrorpoll.analysis import Settings, compare_groups, evaluate
from mirrorpoll.analysis.settings import CONVENTIONS
from mirrorpoll.survey import NO_ANSWER, NOT_ASKED, Basis, Group, Option, Questionnaire
from tests.analysis.surveys import cell, draw, question, rows, run_record, summary_row, table

pytestmark = pytest.mark.filterwarnings("error")

SURVEY = Questionnaire(
    (
        question("scale", 4, nonresponse=(Option("8", "Unsure"),)),
        question("list", 3, ordered=False),
        question("binary", 2),
        question("single", 1),
    )
)
CHOICES = np.array([5, 3, 2, 1])
UNIT_INTERVAL = ["tvd", "tvd_floor", "tvd_upper", "msd", "ks", "p_permutation", "p_adjusted"]


def ragged_side(rng, kind, respondents):
    if kind == "counts":
        counts = rng.integers(0, 3, (2, 4, 5)) * (np.arange(5) < CHOICES[:, None])
        groups = [Group("g", "a"), Group("g", "c")]
        return table(counts, SURVEY, groups=groups, sized=rng.random() < 0.5)
    answers = rng.integers(-2, CHOICES, (respondents, 4))
    fields = {"traits": {"g": ["a", "b", *rng.choice(["a", "b"], respondents)][:respondents]}}
    if rng.random() < 0.5:
        fields["weights"] = rng.choice([0, 0.5, 3], respondents) + (np.arange(respondents) == 0)
    if rng.random() < 0.5:
        fields |= {
            "psu": rng.integers(0, 4, respondents),
            "strata": rng.integers(0, 3, respondents),
        }
    if kind != Basis.SAMPLED:
        shares = rng.random((respondents, 4, 5)) * (np.arange(5) < CHOICES[:, None])
        shares /= shares.sum(axis=-1, keepdims=True)
        fields["shares"] = np.where(answers[..., None] < 0, np.nan, shares)
    run = run_record(answers, rng.integers(0, np.minimum(CHOICES, 2), answers.shape))
    return rows(answers, SURVEY, basis=kind, run=run, **fields)


def assert_every_gap_has_a_reason(result):
    for name, frame in result.tables.items():
        if "note" in frame:
            # Means and spreads follow `note`, and are empty by rules of their own.
            gaps = frame.loc[:, :"note"].isna().any(axis=1)
            assert (frame.loc[gaps, "note"].str.len() > 0).all(), name


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    human_kind=st.sampled_from(["counts", Basis.SAMPLED]),
    kind=st.sampled_from(["counts", *Basis]),
    sizes=st.tuples(*[st.sampled_from([1, 2, 7, 90])] * 2),
    conventions=st.sampled_from(list(CONVENTIONS)),
)
@pytest.mark.slow
def test_ragged_samples_leave_no_gap_unexplained(seed, human_kind, kind, sizes, conventions):
    rng = np.random.default_rng(seed)
    humans, model = ragged_side(rng, human_kind, sizes[0]), ragged_side(rng, kind, sizes[1])
    chosen = Settings(resamples=99, conventions=conventions)
    result = evaluate(humans, {"model": model}, by=["g"], settings=chosen)
    assert_every_gap_has_a_reason(result)
    values = result["questions"][UNIT_INTERVAL]
    assert not ((values < 0) | (values > 1 + 1e-12)).any(axis=None)
    summary = result["summary"]
    assert not (
        (summary["tvd_low"] > summary["tvd"]) | (summary["tvd"] > summary["tvd_high"])
    ).any()
    if human_kind == "counts" or sizes[0] == 90:
        assert_every_gap_has_a_reason(compare_groups(humans, by=["g"], settings=chosen))


def test_one_person_has_a_distance_but_no_floor_interval_or_structure():
    result = evaluate(rows([[0, 1]]), {"model": rows([[0, 1], [1, 0], [1, 1]])})
    assert cell(result)["tvd"] == pytest.approx(2 / 3)
    assert cell(result)["verdict"] == "inconclusive"
    assert np.isnan(cell(result)["tvd_floor"])
    assert summary_row(result, "model")[["tvd_low", "tvd_high"]].isna().all()
    assert result["structure"]["distance"].isna().all()
    assert_every_gap_has_a_reason(result)


@pytest.mark.parametrize("answers", [[NO_ANSWER] * 3, [NOT_ASKED] * 3, []])
def test_a_model_that_never_answers_gets_no_score(answers):
    humans = rows([[0, 1], [1, 0], [1, 1]])
    model = rows(np.c_[answers, answers], humans.questionnaire)
    result = evaluate(humans, {"model": model})
    assert result["summary"]["tvd"].isna().all()
    assert result["questions"]["verdict"].isna().all()
    assert "no answer from 'model' to q0, q1" in result.warnings[0]
    assert_every_gap_has_a_reason(result)


def test_a_model_that_always_answers_alike_has_no_correlations_and_is_flagged():
    humans = rows(draw(np.random.default_rng(0), 300, np.full((4, 3), 1 / 3), loading=0.8))
    result = evaluate(humans, {"model": rows(np.ones((80, 4)), humans.questionnaire)})
    found = result["structure"].iloc[0]
    assert found[["norm_simulated", "constant_questions", "p_value"]].tolist() == [0, 4, 0.005]
    assert found["distance"] == pytest.approx(found["norm_human"])
    assert result.correlations["model"].constant == ("q0", "q1", "q2", "q3")
    assert "same answer to q0, q1, q2, q3" in result.warnings[0]


def test_one_pooled_option_gives_p_one():
    found = cell(evaluate(rows([1] * 30), {"model": rows([1] * 20)}))
    assert found[["tvd", "p_permutation", "p_chi2"]].tolist() == [0, 1, 1]
