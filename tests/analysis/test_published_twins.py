"""Peng et al.'s twins and Argyle et al.'s GPT-3 answers, against what the authors published."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import mirrorpoll as mp
from mirrorpoll.analysis.effects.outcomes import with_outcomes
from mirrorpoll.analysis.effects.stretch import stretch

pytestmark = [
    pytest.mark.corpus,
    pytest.mark.filterwarnings("ignore::mirrorpoll.MirrorpollWarning"),
]


@pytest.fixture(scope="module")
def mega(corpus):
    published = pd.read_csv(corpus / "mega/published.csv", index_col="question")
    arms = published["arm"].dropna().unique().tolist()
    keys = {"numeric": published.index.tolist(), "attributes": ["id", *arms]}
    humans = mp.read_responses(corpus / "mega/humans.csv", **keys)
    model = mp.read_responses(corpus / "mega/model.csv", simulated=True, **keys)
    return published, mp.evaluate(humans, model, by=arms, person="id", resamples=99).tables


def test_correlations_and_accuracies(mega, corpus):
    published, tables = mega
    found = tables["persons"].set_index("question").reindex(published.index)
    assert_allclose(found["correlation"], published["correlation"], atol=1e-6)
    assert found["correlation"].mean() == pytest.approx(0.218, abs=5e-4)
    # The authors divide by each scale's stated range, which the data alone do not show.
    people = pd.read_csv(corpus / "mega/humans.csv")[published.index]
    shorter = (people.max() - people.min()) / (published["max"] - published["min"])
    assert_allclose(1 - (1 - found["accuracy"]) * shorter, published["accuracy"], atol=1e-6)


def test_ratios_of_standard_deviations(mega):
    published, tables = mega
    found = (
        tables["questions"].query("group == 'all'").set_index("question").reindex(published.index)
    )
    # The authors leave out the people whose twin gave no answer.
    paired = found["n_human"] == found["n_simulated"]
    assert_allclose(found["sd_ratio"][paired], published["sd_ratio"][paired], atol=1e-6)
    assert_allclose(found["sd_ratio"], published["sd_ratio"], atol=0.004)


def test_cohens_d(mega):
    published, tables = mega
    effects = published.dropna(subset="d_human").reset_index().rename(columns={"arm": "attribute"})
    found = effects[["attribute", "question"]].merge(tables["gaps"])
    # The authors list some experiments' arms in the other order.
    sign = (found["d_human"] * effects["d_human"] > 0) * 2 - 1
    for column in ("d_human", "d_simulated"):
        assert_allclose(sign * found[column], effects[column], atol=1e-6)
    assert len(found) == 47

    large = (found["gap_human"] - found["gap_simulated"]).abs() >= 0.1 * found["sd_human"]
    outcomes = with_outcomes(found.assign(large=large), "gap", 0.05)["outcome"]
    assert outcomes.value_counts().to_dict() == {
        **{"reproduced": 10, "missed": 13, "understated": 3},
        **{"exaggerated": 2, "invented": 2, "inconclusive": 17},
    }
    assert stretch(found)["slope"] == pytest.approx(0.67, abs=0.005)


def test_gpt_3_reverses_the_gap_in_church_going(corpus, tmp_path):
    (file,) = (corpus / "argyle").glob("*.csv")
    flags = "--column church=V161244 --simulated-column church=church_goer_gpt3 --by V161342"
    flags += " --missing=-9 --missing=-8 --missing=-1"
    command = ["evaluate", file, file, *flags.split(), "--out", tmp_path, "--no-report"]
    done = subprocess.run(
        [sys.executable, "-m", "mirrorpoll", *command], capture_output=True, text=True
    )
    assert "It reverses the gap" in " ".join(done.stdout.split()), done.stderr
    gaps = json.loads((tmp_path / "result.json").read_text())["gaps"]
    # Men, women, and eleven others
    assert [gap["outcome"] for gap in gaps] == ["reversed", "reversed", "inconclusive"]
