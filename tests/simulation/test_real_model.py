"""Each prompt style, decoding, memory and kind of persona, on a real model."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from mirrorpoll.backends import model_spec, open_backend
from mirrorpoll.study.planning import plan_study
from mirrorpoll.study.simulating import simulate_study
from mirrorpoll.study.study_file import load_study
from mirrorpoll.survey import Basis, Question, Questionnaire
from tests.simulation.scripted import TRAITS, options, people, simulate

pytestmark = pytest.mark.model

AMOUNT = options("Too little", "About right", "Too much")
SURVEY = Questionnaire(
    tuple(Question(id, f"How much do we spend on {id}?", AMOUNT) for id in ("parks", "roads")),
    traits=TRAITS,
)
HUMANS = people(SURVEY)


@pytest.fixture(scope="module")
def model(small_model):
    return open_backend(model_spec(small_model))


def test_sampled_answers_converge_on_the_kept_probabilities(model):
    keys = {"humans": HUMANS, "personas": "groups", "by": ["sex"]}
    exact = simulate(SURVEY, model, decoding="probabilities", **keys)
    greedy = simulate(SURVEY, model, decoding="greedy", **keys)
    drawn = simulate(SURVEY, model, respondents=400, **keys)
    assert (exact.basis, drawn.run.usage.calls) == (Basis.EXACT, 12)
    assert exact.run.label_probability.mean() > 0.8
    chosen = np.take_along_axis(exact.shares, greedy.answers[..., None].astype(int), axis=2)
    np.testing.assert_allclose(chosen[..., 0], exact.shares.max(axis=2), atol=0.05)
    np.testing.assert_allclose(np.eye(3)[drawn.answers].mean(0), exact.shares.mean(0), atol=0.06)


def test_without_a_persona_each_option_order_is_computed_once(model):
    responses = simulate(SURVEY, model, personas="none", respondents=50)
    assert (responses.answers >= 0).all()
    assert (len(responses), responses.run.usage.calls) == (50, 4)


def test_sampled_people_hold_a_conversation_in_letters(model):
    keys = {"personas": "sample", "memory": "conversation", "labels": "letters"}
    responses = simulate(SURVEY, model, humans=HUMANS, respondents=2, **keys)
    assert (responses.answers >= 0).all()
    assert responses.run.label_probability.mean() > 0.5


def test_a_profile_is_written_from_a_history(model, tmp_path):
    records = pd.DataFrame({"id": [1, 1], "bought": ["Hiking boots", "A tent"]})
    personas = {"kind": "history", "file": records, "max_tokens": 8}
    assert (simulate(SURVEY, model, personas=personas, out=tmp_path).answers >= 0).all()
    assert len(pd.read_csv(tmp_path / "profiles.csv")["profile"][0].split()) > 2


def test_a_study_of_every_prompt_style_keeps_each_reply_and_matches_its_plan(small_model, tmp_path):
    (tmp_path / "people.txt").write_text("A retired gardener.\n")
    (tmp_path / "study.yaml").write_text(
        f"questionnaire: q.yaml\nmodel: {small_model}\nmax_tokens: 12\nattempts: 1\n"
        "prompt: [direct, reasoning, distribution]\npersonas: {kind: file, file: people.txt}\n"
    )
    study, out = load_study(tmp_path / "study.yaml"), tmp_path / "out"
    plan = plan_study(study, SURVEY, None, out)
    assert "prompt=direct" in simulate_study(study, SURVEY, None, out).responses
    answers = pd.read_csv(out / "answers.csv")
    assert (len(answers), plan.calls) == (6, 6)
    assert answers["reply"].notna().all()
    assert (answers["answer"].notna() <= (answers["status"] == "answered")).all()
    with closing(sqlite3.connect(out / "run.sqlite")) as database:
        spent = database.execute("SELECT sum(prompt_tokens) FROM replies GROUP BY condition")
        expected = [condition.prompt_tokens for condition in plan.conditions]
        assert [tokens for (tokens,) in spent] == pytest.approx(expected, rel=0.05)
