import numpy as np
import pytest
from numpy.testing import assert_allclose

from mirrorpoll.analysis import evaluate
from mirrorpoll.survey import Basis
from tests.analysis.surveys import draw, probabilities, rows, summary_row, table


@pytest.fixture(scope="module")
def result():
    rng = np.random.default_rng(1)
    shares = rng.dirichlet(np.full(4, 3.0), 40)
    models = {
        "sampled": rows(draw(rng, 300, shares)),
        "greedy": probabilities(np.eye(4)[shares.argmax(axis=1)][None], Basis.EXACT),
    }
    return evaluate(table(rng.multinomial(2000, shares)), models)


def test_a_right_simulator_follows_the_floor_down_to_its_own_score(result):
    curve = result["convergence"].query("simulator == 'sampled'")
    assert curve["respondents"].tolist() == [1, 2, 5, 10, 20, 50, 100, 200, 300]
    assert_allclose(curve["tvd"], curve["tvd_floor"], rtol=0.15)
    assert (curve["tvd_low"] < curve["tvd_high"]).iloc[:-1].all()
    final = summary_row(result, "sampled")[["tvd", "msd", "kl"]].astype(float)
    assert_allclose(curve[["tvd", "msd", "kl"]].iloc[-1], final)


def test_a_greedy_run_is_a_flat_line(result):
    line = result["convergence"].query("simulator == 'greedy'")
    assert line["exact"].tolist() == [True] * 9
    assert_allclose(line["kl"], summary_row(result, "greedy")["kl"])
