"""Results depend on the answers and the seed, and on nothing else."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mirrorpoll.analysis import Settings, compare_groups, evaluate
from mirrorpoll.survey import NO_ANSWER, Basis, Group
from tests.analysis.surveys import draw, probabilities, rows, table

SHARES = np.random.default_rng(0).dirichlet(np.full(3, 3.0), 5)
KEYS = ["simulator", "model", "attribute", "group", "other", "question", "metric", "respondents"]
KEYS += ["option", "use"]
DESIGNS = {
    "weights": lambda rng, n: {},
    "strata": lambda rng, n: {"strata": rng.integers(0, 5, n)},
    "clusters": lambda rng, n: {"strata": rng.integers(0, 5, n), "psu": rng.integers(0, 6, n)},
}


def columns_of(seed, n, design):
    rng = np.random.default_rng(seed)
    answers = draw(rng, n, SHARES, loading=0.6)
    answers[rng.random(answers.shape) < 0.1] = NO_ANSWER
    own = {"answers": answers, "sex": rng.choice(["f", "m"], n), "weights": rng.choice([1, 1.7], n)}
    return own | DESIGNS[design](rng, n)


def built(columns, order=slice(None), scale=1.0):
    own = {name: values[order] for name, values in columns.items()}
    traits, weights = {"sex": own.pop("sex")}, own.pop("weights") * scale
    return rows(own.pop("answers"), traits=traits, weights=weights, **own)


def reversed_questions(side):
    survey = side.questionnaire.select(side.questionnaire.ids[::-1])
    shares = {"shares": side.shares[:, ::-1]} if hasattr(side, "shares") else {}
    return replace(side, questionnaire=survey, answers=side.answers[:, ::-1], **shares)


def assert_same(one, other):
    assert one.tables.keys() == other.tables.keys()
    for name, frame in one.tables.items():
        keys, frames = [key for key in KEYS if key in frame], [frame, other.tables[name]]
        if name == "correlations":  # each pair is listed in the questions' order
            frames = [
                f.assign(question=f[keys[-2:]].min(axis=1), other=f[keys[-2:]].max(axis=1))
                for f in frames
            ]
        frames = [f.sort_values(keys, ignore_index=True) for f in frames]
        pd.testing.assert_frame_equal(*frames, rtol=1e-6, atol=1e-10, obj=name)


@pytest.mark.parametrize(("design", "n"), [*((name, 200) for name in DESIGNS), ("weights", 2200)])
@pytest.mark.slow
def test_the_order_of_rows_and_columns_and_the_scale_of_weights_do_not_matter(design, n):
    rng = np.random.default_rng(5)
    humans, model = columns_of(1, n, design), columns_of(2, 150, "weights")
    shares = rng.dirichlet(np.ones(3), (60, 5))
    plain = evaluate(
        built(humans),
        {"rows": built(model), "personas": probabilities(shares, Basis.PROBABILITIES)},
        by=["sex"],
    )
    assert plain["structure"]["p_value"].notna().all()
    shuffled = reversed_questions(built(humans, rng.permutation(n), scale=12345.678))
    models = {
        "rows": built(model, rng.permutation(150), scale=1e-7),
        "personas": reversed_questions(probabilities(shares[::-1], Basis.PROBABILITIES)),
    }
    assert_same(plain, evaluate(shuffled, models, by=["sex"]))
    assert_same(compare_groups(built(humans), by=["sex"]), compare_groups(shuffled, by=["sex"]))


def test_the_order_of_a_table_of_counts_does_not_matter():
    rng, groups = np.random.default_rng(0), [Group("g", name) for name in "abc"]
    human, model = rng.multinomial(200, SHARES, (2, 3, 5))
    plain = evaluate(table(human, groups=groups), {"model": table(model, groups=groups)})
    survey = plain.questionnaire.select(plain.questionnaire.ids[::-1])
    backwards = table(human[::-1, ::-1], survey, groups=groups[::-1])
    assert_same(plain, evaluate(backwards, {"model": table(model, groups=groups)}))


def test_one_seed_gives_one_result_and_another_gives_another():
    humans, model = built(columns_of(1, 200, "clusters")), built(columns_of(2, 90, "weights"))
    first, again, other = (
        evaluate(humans, {"model": model}, settings=Settings(seed=seed)) for seed in (1, 1, 2)
    )
    for name, frame in first.tables.items():
        pd.testing.assert_frame_equal(frame, again.tables[name], check_exact=True)
    assert first["summary"]["tvd_high"][0] != other["summary"]["tvd_high"][0]
    assert first["structure"]["distance_floor"][0] != other["structure"]["distance_floor"][0]


def test_a_simulator_scores_the_same_beside_another():
    humans, model, rival = (built(columns_of(seed, 120, "weights")) for seed in range(3))
    alone, together = evaluate(humans, {"m": model}), evaluate(humans, {"rival": rival, "m": model})
    for name in ("questions", "summary", "structure", "convergence"):
        frames = [r.tables[name].query("simulator == 'm'") for r in (alone, together)]
        pd.testing.assert_frame_equal(*(frame.reset_index(drop=True) for frame in frames))
