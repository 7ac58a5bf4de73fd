"""A run's answers.csv gives the numbers of its folder, or none."""

import numpy as np
import pandas as pd
import pytest

from mirrorpoll.analysis.settings import Settings
from mirrorpoll.formats import Source
from mirrorpoll.formats.questionnaires import read_questionnaire
from mirrorpoll.study.comparing import Scope
from mirrorpoll.study.evaluating import FileComparison
from mirrorpoll.study.readers import read_responses
from mirrorpoll.survey import InputError
from tests.simulation.scripted import EXACT, Scripted, hashed, simulate, weighed

QUESTIONNAIRE = """
scales: {amount: {-1: Too little, 0: About right, 1: Too much}}
questions:
  - {id: q0, text: "Topic 0?", options: amount}
  - {id: q1, text: "Topic 1?", options: amount}
  - {id: q2, text: "Topic 2?", options: amount, ask_if: {q0: [0, 1]}}
traits:
  sex: {text: Sex, options: {0: Male, 1: Female}}
  age: {text: Age, bands: [18, 45]}
  status: {text: Marital status, options: {1: Single, 2: Married}}
"""
BY = ["sex", "age", "status"]
RNG = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {"sex": RNG.integers(0, 2, 60), "age": RNG.integers(18, 80, 60), "status": [1, 2] * 30}
)
HUMANS = PEOPLE.assign(**{f"q{n}": RNG.integers(-1, 2, 60) for n in range(3)})


def sometimes_refusing(request):
    return "I must decline." if request.seed % 11 == 0 else hashed(request)


@pytest.fixture
def run(tmp_path):
    path = tmp_path / "questionnaire.yaml"
    path.write_text(QUESTIONNAIRE)
    survey = read_questionnaire(path)
    comparison = FileComparison(Source(HUMANS), Scope(Settings(resamples=99), BY), path)

    def run(backend, **keys):
        humans = read_responses(HUMANS, survey)
        simulate(survey, backend, humans=humans, by=BY, respondents=80, out=tmp_path, **keys)
        return lambda name: comparison.against([("model", Source(tmp_path / name))])

    return run


@pytest.mark.parametrize(
    "keys",
    [
        {"personas": "none"},
        {"personas": "none", "memory": "conversation"},
        {"personas": "sample"},
        {"personas": {"kind": "file", "file": PEOPLE[:9].assign(weight=range(1, 10))}},
    ],
    ids=["unlinked", "linked", "clustered", "weighted"],
)
@pytest.mark.slow
def test_a_sample_scores_as_its_folder_does(run, keys):
    evaluate = run(Scripted(sometimes_refusing), **keys)
    folder, file = evaluate("."), evaluate("answers.csv")
    for table in ("questions", "summary", "structure"):
        pd.testing.assert_frame_equal(getattr(file, table), getattr(folder, table))


@pytest.mark.parametrize(
    ("backend", "keys", "kind"),
    [
        (Scripted(weighed, **EXACT), {"decoding": "probabilities"}, "likeliest"),
        (
            Scripted(lambda request: "1: 20%\n2: 30%\n3: 50%"),
            {"prompt": "distribution"},
            "likeliest",
        ),
        (Scripted(), {"decoding": "greedy"}, "exact"),
        (Scripted(), {"personas": "groups"}, "steered"),
    ],
)
def test_what_is_no_sample_is_refused(run, backend, keys, kind):
    evaluate = run(backend, **keys)
    with pytest.raises(InputError, match=f"`{kind}` answers .* Name the run's folder"):
        evaluate("answers.csv")
    if kind == "likeliest":
        with pytest.raises(InputError, match="name the run's folder"):
            evaluate("shares.csv")
