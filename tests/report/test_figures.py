import matplotlib as mpl
import numpy as np
import pytest

from mirrorpoll.report import figures
from tests.report import cases

OWN = {"shares", "verdicts", "rejection_rates", "entropy", "structure"}


def test_figures_exist_only_where_there_is_data():
    assert {"ranking", "convergence", *OWN} <= set(figures(cases.bad()))
    assert set(figures(cases.without_sizes())) == {"ranking", "shares", "entropy"}
    assert not any(name.endswith("-silent") for name in figures(cases.silent()))
    assert set(figures(cases.regions())) == {"groups-region"}


def test_each_simulator_has_its_own_unless_they_are_limited():
    assert {f"{name}-far" for name in OWN} < set(figures(cases.several()))
    assert {"metric_correlations", "language_match"} < set(figures(cases.several()))
    assert "shares-far" not in figures(cases.several(), most_simulators=2)


def test_names_that_spell_alike_get_different_files():
    model = cases.sample(20, 2)
    result = cases.compared(cases.sample(50, 1), {"A b": model, "a/B": model, "模型": model})
    assert {"shares-a-b", "shares-a-b-2", "shares-unnamed"} < set(figures(result))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", [cases.tiny, cases.several, cases.hostile_regions, *cases.ODD])
def test_every_figure_draws_without_a_warning_or_a_change_of_settings(case):
    before = dict(dict.items(mpl.rcParams))  # looking `backend` up would import pyplot
    for figure in figures(case(), most_simulators=1).values():
        assert figure._repr_png_().startswith(b"\x89PNG")
        assert figure.canvas.manager is None
    assert dict(dict.items(mpl.rcParams)) == before


def test_the_shares_figure_draws_the_raw_shares_of_the_worst_question():
    result = cases.bad()
    worst = int(np.argmax(result["questions"]["tvd"][:6]))
    people, model = figures(result)["shares"].axes[0].containers
    answers = cases.from_run(cases.sample(300, 2, shift=-2)).answers[:, worst]
    expected = np.bincount(cases.sample(1000, 1).answers[:, worst]) / 1000
    np.testing.assert_allclose(people.datavalues, expected)
    np.testing.assert_allclose(model.datavalues, np.bincount(answers[answers >= 0]) / 270)


def test_people_lie_below_the_diagonal_and_the_model_above():
    matrix = figures(cases.bad())["structure"].axes[0].images[0].get_array()
    people = np.corrcoef(cases.sample(1000, 1).answers.T)
    assert matrix[4, 1] == pytest.approx(people[4, 1], abs=1e-5)
    assert matrix[1, 4] == cases.bad().correlations["model"].simulated[1, 4]


def test_dollar_signs_are_drawn_and_not_read_as_a_formula(tmp_path):
    with mpl.rc_context({"svg.fonttype": "none"}):
        figures(cases.hostile())["ranking"].savefig(tmp_path / "ranking.svg")
    assert ">$x^$ [red] {{ 7*7 }}</text>" in (tmp_path / "ranking.svg").read_text()
