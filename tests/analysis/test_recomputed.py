"""A weighted, clustered, split-ballot survey as a user gives it, against a plain recomputation."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mirrorpoll as mp
from tests.analysis import recomputing
from tests.analysis.surveys import draw

QUESTIONNAIRE = """
missing: [-9]
questions:
  - {id: scale, text: A, options: [a, b, c, d], nonresponse: {8: Unsure}}
  - {id: uneven, text: B, options: [a, b, c, d], values: [1, 9, 2, 3]}
  - {id: list, text: C, options: [a, b, c, d], ordered: false}
  - {id: pair, text: D, options: [a, b]}
traits:
  age: {bands: [18, 45]}
"""
POSITIONS = {"scale": [1, 2, 3, 4], "uneven": [1, 9, 2, 3], "list": None, "pair": [1, 2]}
NONRESPONSE = {"scale": [8], "uneven": [-9], "list": [-9], "pair": []}
DESIGN = {"weight": "wt", "strata": "stratum", "psu": "psu"}


def respondents(seed, size, shares):
    rng = np.random.default_rng(seed)
    psu = rng.integers(30, size=size)
    trait = (rng.standard_normal(30)[psu] + rng.standard_normal(size)) / np.sqrt(2)
    answers = draw(rng, size, [shares] * 4, loading=0.7, trait=trait) + 1.0
    frame = pd.DataFrame(answers, columns=list(POSITIONS))
    frame["pair"] = 1.0 + (frame["pair"] > 2)
    for question, code in (("scale", 8), ("scale", -9), ("uneven", -9), ("list", -9)):
        frame.loc[rng.random(size) < 0.07, question] = code
    frame.loc[::3, "uneven"] = frame.loc[1::3, "pair"] = np.nan
    return frame.assign(
        sex=rng.choice(["F", "M"], size),
        age=rng.integers(18, 75, size),
        wt=np.exp(0.4 * trait + 0.3 * rng.standard_normal(size)),
        stratum=psu // 3,
        psu=psu % 3,
    )


HUMANS = respondents(0, 900, [0.1, 0.4, 0.35, 0.15])
MODEL = respondents(1, 300, [0.0, 0.45, 0.3, 0.25])


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    path = tmp_path_factory.mktemp("survey") / "questionnaire.yaml"
    path.write_text(QUESTIONNAIRE)
    return mp.read_questionnaire(path)


def inside(frame, group):
    labels = frame["sex"] + np.where(frame["age"] < 45, ":18-44", ":45+")
    return (labels == group) | (group == "all")


def long(frame):
    kept = [column for column in frame if column not in POSITIONS]
    rows = frame.rename_axis("respondent").reset_index()
    return rows.melt(["respondent", *kept], var_name="question", value_name="answer").dropna()


def evaluated(survey, humans=HUMANS, model=MODEL, **settings):
    sides = mp.read_responses(humans, survey, **DESIGN), mp.read_responses(model, survey)
    return mp.evaluate(*sides, by="sex:age", **settings)


def recomputed_cell(row, conventions, included):
    positions = POSITIONS[row.question]
    options = [1, 2] if row.question == "pair" else [1, 2, 3, 4]
    extra = NONRESPONSE[row.question] if included else []
    if positions and extra and conventions in ("radius", "misalignment"):
        positions = [*positions, max(positions) + 1]
    columns, sides = {}, []
    for side, frame in (("human", HUMANS), ("simulated", MODEL)):
        shares, n, n_eff, nonresponse = recomputing.tally(
            *(frame, inside(frame, row.group), row.question, options + extra, options),
            weighted=side == "human" and conventions != "llm-survey-eval",
            designed=side == "human",
        )
        columns |= {f"n_{side}": n, f"n_eff_{side}": n_eff, f"nonresponse_{side}": nonresponse}
        sides.append((shares, n_eff))
    (p, n1), (q, n2) = sides
    return columns | recomputing.metrics(p, q, n1, n2, positions, conventions)


@pytest.mark.filterwarnings("ignore:The llm-survey-eval conventions ignore")
@pytest.mark.parametrize("nonresponse", ["exclude", "include"])
@pytest.mark.parametrize("conventions", ["standard", "radius", "misalignment", "llm-survey-eval"])
def test_every_cell_and_its_means(survey, conventions, nonresponse):
    result = evaluated(survey, conventions=conventions, nonresponse=nonresponse)
    found = result.questions
    assert len(found) == 20
    expected = pd.DataFrame(
        recomputed_cell(row, conventions, nonresponse == "include") for row in found.itertuples()
    )
    # Clusters widen the bound, by an amount that the tests of error rates hold.
    assert (found["tvd_upper"] / expected.pop("tvd_upper")).between(1 - 1e-9, 1.25).all()
    expected["p_adjusted"] = stats.false_discovery_control(found["p_permutation"])
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, rtol=1e-7)

    expected["rejection_rate"] = found["p_permutation"] <= 0.05
    means = expected.drop(columns=["p_chi2", "p_adjusted"]).groupby(found["group"]).mean()
    summary = result.summary.query("~baseline").set_index("group").sort_index()
    np.testing.assert_allclose(summary[means.columns], means, rtol=1e-7)


def test_the_structure_of_every_group(survey):
    def correlations(frame, weight):
        values = [
            frame[question].map(dict(enumerate(positions, start=1)))
            for question, positions in POSITIONS.items()
            if positions
        ]
        pairs = combinations(values, 2)
        return np.array([recomputing.correlation(x, y, weight) for x, y in pairs])

    found = evaluated(survey).structure.query("pairs == 3")
    assert len(found) >= 3
    for row in found.itertuples():
        people, model = (frame[inside(frame, row.group)] for frame in (HUMANS, MODEL))
        ours, theirs = correlations(people, people["wt"]), correlations(model, model["wt"] ** 0)
        expected = np.linalg.norm([ours, theirs, ours - theirs], axis=1) / np.sqrt(3)
        assert [row.norm_human, row.norm_simulated, row.distance] == pytest.approx(expected)


def shuffled(frame):
    return frame.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=1)


@pytest.mark.parametrize(
    "rewritten", [long, shuffled, lambda frame: frame.assign(wt=frame["wt"] * 1234.5)]
)
@pytest.mark.slow
def test_the_shape_and_order_of_a_file_and_the_scale_of_its_weights_change_nothing(
    survey, rewritten
):
    expected, found = evaluated(survey), evaluated(survey, rewritten(HUMANS), rewritten(MODEL))
    for name in ("questions", "summary", "question_summary", "structure", "comparisons"):
        pd.testing.assert_frame_equal(getattr(found, name), getattr(expected, name), rtol=1e-5)


@pytest.mark.parametrize("nonresponse", ["exclude", "include"])
@pytest.mark.parametrize("stated_as", ["count", "share"])
def test_counts_give_the_cells_that_their_rows_give(survey, nonresponse, stated_as):
    counts = long(HUMANS).value_counts(["sex", "question", "answer"]).reset_index()
    counts = counts.rename(columns={"sex": "group", "answer": "option"}).assign(attribute="sex")
    if stated_as == "share":
        counts["n"] = counts.groupby(["group", "question"])["count"].transform("sum")
        counts["share"] = counts.pop("count") / counts["n"]
    model = mp.read_responses(MODEL, survey)
    expected, found = (
        mp.evaluate(mp.read_responses(humans, survey), model, by="sex", nonresponse=nonresponse)
        .questions.set_index(["group", "question"])
        .sort_index()
        for humans in (HUMANS, counts)
    )
    pd.testing.assert_frame_equal(found, expected, rtol=1e-7)
