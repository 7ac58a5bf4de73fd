import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from mirrorpoll.cli.commands import app

QUESTIONNAIRE = """\
scales:
  amount: {1: Too little, 2: About right, 3: Too much}
questions:
  - {id: parks, text: "Spending on parks?", options: amount}
  - {id: roads, text: "Spending on roads?", options: amount}
"""


@pytest.fixture
def cli():
    def invoke(line, status=0):
        result = CliRunner().invoke(app, line, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A folder, made current, with people, a model that misses `roads`, and their questionnaire."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)

    def sample(size, roads):
        return pd.DataFrame(
            {
                "sex": rng.choice(["F", "M"], size),
                "parks": rng.choice([1, 2, 3], size, p=[0.5, 0.3, 0.2]),
                "roads": rng.choice([1, 2, 3], size, p=roads),
            }
        )

    humans = sample(2000, [0.2, 0.3, 0.5]).assign(wt=rng.uniform(0.5, 2, 2000).round(3))
    humans.to_csv("humans.csv", index=False)
    sample(1500, [0.7, 0.2, 0.1]).to_csv("model.csv", index=False)
    (tmp_path / "questionnaire.yaml").write_text(QUESTIONNAIRE)
    return tmp_path
