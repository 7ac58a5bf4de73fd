"""False alarms, power and coverage of `evaluate`, over seeded samples from known populations.

One call holds many trials: each question is one for the tests of cells, and each group for the
structure test and the intervals. Each bound leaves room for the sampling error of its trials.
"""

import numpy as np
import pytest
from scipy.stats import binom, norm

import mirrorpoll as mp
from mirrorpoll.stats import structure
from mirrorpoll.survey import Basis
from tests.analysis import null_samples as null
from tests.analysis.null_samples import Sample, as_groups
from tests.analysis.surveys import draw, probabilities, rows, table

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mirrorpoll.MirrorpollWarning")]

DESIGNS = [
    null.unweighted,
    null.weighted,
    null.clustered,
    null.near_unanimous,
    null.personas,
    null.repeated_personas,
]


def cells_of(humans, simulated):
    return mp.evaluate(humans, simulated, resamples=199).questions


def result_of(pairs, **fields):
    """Pairs of a human and a simulated sample, evaluated with each pair as one group."""
    humans, simulated = (as_groups(samples, **fields) for samples in zip(*pairs, strict=True))
    return mp.evaluate(humans, simulated, by="trial", resamples=199)


def structure_of(pairs):
    found = result_of(pairs).structure.query("attribute == 'trial'")
    assert found["p_value"].count() == len(pairs)
    return found


@pytest.mark.parametrize("design", [*DESIGNS, null.exact])
def test_the_permutation_test_keeps_its_level(design):
    humans, simulated = design(np.random.default_rng(0), 2000)
    # Unlinked answers spare `evaluate` the correlations of two million pairs of questions.
    found = cells_of(humans.responses(), simulated.responses(linked=False))
    assert found["p_permutation"].count() == 2000
    assert np.mean(found["p_permutation"] <= 0.05) <= 0.07
    assert np.mean(found["verdict"] == "different") <= 0.002


@pytest.mark.parametrize("design", [null.weighted, null.clustered])
def test_these_designs_would_fail_if_taken_for_simple_random_samples(design):
    humans, simulated = design(np.random.default_rng(0), 600)
    respondents = len(humans.answers)
    chosen = humans.answers[..., None] == np.arange(humans.options)
    totals = (chosen * humans.weights.reshape(respondents, -1, 1)).sum(axis=0)
    naive = table(respondents * totals / totals.sum(axis=-1, keepdims=True))
    assert np.mean(cells_of(naive, simulated.responses())["p_permutation"] <= 0.05) > 0.09


def test_the_permutation_test_has_the_power_of_chi_square():
    rng = np.random.default_rng(0)
    human = rng.multinomial(500, null.SHARES, 2000)
    found = cells_of(table(human), table(rng.multinomial(150, [0.1, 0.3, 0.3, 0.2, 0.1], 2000)))
    power = np.mean(found["p_chi2"] <= 0.05)
    assert 0.3 < power < 0.7
    assert np.mean(found["p_permutation"] <= 0.05) == pytest.approx(power, abs=0.03)


@pytest.mark.parametrize(
    ("human", "simulated"), [([0.55, 0.45], [0.45, 0.55]), ([0.3, 0.3, 0.2, 0.2], [0.25] * 4)]
)
def test_a_cell_at_the_margin_is_rarely_called_equivalent(human, simulated):
    rng = np.random.default_rng(0)
    sides = (table(rng.multinomial(1000, shares, 5000)) for shares in (human, simulated))
    assert 0.02 < np.mean(cells_of(*sides)["verdict"] == "equivalent") <= 0.06


def test_probabilities_from_personas_at_the_margin_are_rarely_called_equivalent():
    """Personas differ along the one direction in which the model is wrong: the worst case."""
    rng = np.random.default_rng(0)
    lean = rng.beta(1, 1, (100, 4000, 1))
    shares = np.concatenate([lean / 3] * 3 + [(1 - lean) / 3] * 3, axis=-1)
    humans = table(rng.multinomial(20_000, [0.2] * 3 + [0.4 / 3] * 3, 4000))
    found = cells_of(humans, probabilities(shares, Basis.PROBABILITIES))
    assert 0.02 < np.mean(found["verdict"] == "equivalent") <= 0.06


def test_a_clustered_sample_at_the_margin_is_rarely_called_equivalent():
    """Clusters differ along the direction of the model's error, which `n_eff` understates."""
    rng, trials, psu = np.random.default_rng(0), 3000, np.repeat(np.arange(150), 12)
    lean = rng.beta(2, 2, (150, trials))[psu]
    humans = rows(3 * (rng.random(lean.shape) > lean) + rng.integers(3, size=lean.shape), psu=psu)
    found = cells_of(humans, table(rng.multinomial(20_000, [0.2] * 3 + [0.4 / 3] * 3, trials)))
    assert 0.02 < np.mean(found["verdict"] == "equivalent") <= 0.06

    allowance = norm.ppf(0.95) * np.sqrt(1 / found["n_eff_human"] + 1 / 20_000) / 2
    assert np.mean(found["tvd"] + allowance < 0.1) > 0.1


def test_a_sample_of_a_long_surveys_pairs_gives_the_floor_of_all_of_them(monkeypatch):
    samples = null.unweighted(np.random.default_rng(0), 90, independent=False)
    sides = [sample.responses() for sample in samples]
    sampled = mp.evaluate(*sides, resamples=199).structure.iloc[0]
    assert sampled["pairs"] > structure.MOST_PAIRS_DRAWN
    monkeypatch.setattr(structure, "MOST_PAIRS_DRAWN", sampled["pairs"])
    whole = mp.evaluate(*sides, resamples=199).structure.iloc[0]
    assert sampled["distance"] == whole["distance"]
    assert sampled["distance_floor"] == pytest.approx(whole["distance_floor"], rel=0.03)
    assert sampled["p_value"] == pytest.approx(whole["p_value"], abs=0.1)


def test_the_structure_test_keeps_its_level_and_its_floor_is_what_a_true_null_scores():
    """One design's trials can show only a gross excess, so the bound is held over all of them."""
    trials, alarms = 120, []
    for design in [*DESIGNS, null.split_ballot, null.split_ballot_on_both_sides]:
        rng = np.random.default_rng(0)
        found = structure_of([design(rng, 6, independent=False) for _ in range(trials)])
        alarms.append((found["p_value"] <= 0.05).sum())
        assert alarms[-1] <= binom.ppf(0.995, trials, 0.06), design.__name__
        distance, floor = np.linalg.norm(found[["distance", "distance_floor"]], axis=0)
        assert floor == pytest.approx(distance, rel=0.15), design.__name__
    assert 0.02 <= np.mean(alarms) / trials <= 0.07


def test_the_structure_test_finds_weakened_correlations():
    rng, shares = np.random.default_rng(0), np.tile(null.SHARES, (8, 1))
    pairs = [
        (Sample(draw(rng, 800, shares, loading=0.7)), Sample(draw(rng, 200, shares, loading=0.5)))
        for _ in range(20)
    ]
    assert np.mean(structure_of(pairs)["p_value"] <= 0.05) >= 0.9


@pytest.mark.parametrize("design", [null.unweighted, null.weighted, null.clustered])
@pytest.mark.parametrize("gap", [0.0, 0.3])
def test_intervals_from_respondents_cover_the_true_mean_distance(design, gap):
    """Every question errs the same way, so one respondent's answers move them all together."""
    rng, trials = np.random.default_rng(0), 150
    wrong = np.tile(null.SHARES + gap * np.array([0.5, 0.5, -0.5, -0.5, 0]), (6, 1))
    pairs = [
        (design(rng, 6, independent=False)[0], Sample(draw(rng, 300, wrong, loading=0.8)))
        for _ in range(trials)
    ]
    found = result_of(pairs, linked=False).summary.query("attribute == 'trial' and not baseline")
    assert len(found) == trials
    assert (found["tvd_high"] - found["tvd_low"] < 0.25).all()
    assert np.mean((found["tvd_low"] <= gap) & (gap <= found["tvd_high"])) >= 0.93


def test_a_few_grossly_wrong_cells_are_found_among_thousands():
    rng = np.random.default_rng(0)
    human, simulated = (rng.multinomial(n, null.SHARES, 3000) for n in (400, 100))
    simulated[:4] = [70, 10, 10, 5, 5]
    different = cells_of(table(human), table(simulated)).query("verdict == 'different'")
    assert different["question"].tolist()[:4] == ["q0", "q1", "q2", "q3"]
