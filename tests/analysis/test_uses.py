"""The verdict for each use, on samples whose truth is known."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import mirrorpoll as mp
from mirrorpoll.survey import NO_ANSWER, NOT_ASKED, STATUSES, Status
from tests.analysis.surveys import draw, questionnaire, rows, run_record

pytestmark = pytest.mark.filterwarnings("ignore::mirrorpoll.MirrorpollWarning")
SURVEY = questionnaire(10)
SHARES = np.tile([0.15, 0.25, 0.3, 0.2, 0.1], (10, 1))
JUST_OUTSIDE = SHARES + np.array([0.105, 0, -0.105, 0, 0])


def answers(rng, n, shares=SHARES, gap=0.5, village=0.0):
    """Related answers, with a gap between the even rows, who are women, and the odd ones."""
    sex = gap * (np.arange(n) % 2 - 0.5)
    rest = np.sqrt(1 - gap**2 / 4 - village**2) * rng.standard_normal(n)
    trait = sex + village * rng.standard_normal(n)[np.arange(n) // 10] + rest
    return draw(rng, n, shares, loading=0.6, trait=trait)


def sample(given, **fields):
    return rows(given, SURVEY, traits={"sex": np.resize(["F", "M"], len(given))}, **fields)


def people(rng, design="simple", n=1000):
    if design == "simple":
        return sample(answers(rng, n))
    weights = rng.lognormal(0, 0.4, n)
    if design == "weighted":
        return sample(answers(rng, n), weights=weights)
    psu = np.arange(n) // 10
    return sample(answers(rng, n, village=0.25), weights=weights, psu=psu, strata=psu // 10)


def verdicts(humans, model, **keys):
    uses = mp.evaluate(humans, model, resamples=999, **keys).tables["uses"]
    return dict(zip(uses["use"], uses["verdict"], strict=True))


def tally(design, trials, seed=0):
    """How often a perfect simulator and one just outside the margin get each verdict."""
    rng, counts = np.random.default_rng(seed), Counter()
    for _ in range(trials):
        models = {"perfect": SHARES, "outside": JUST_OUTSIDE}
        models = {name: sample(answers(rng, 500, shares)) for name, shares in models.items()}
        uses = mp.evaluate(people(rng, design), models, by="sex", resamples=999).tables["uses"]
        perfect, outside = (uses[uses["simulator"] == name] for name in models)
        counts["yes"] += perfect["verdict"].iloc[0] == "yes"
        counts["any no"] += (perfect["verdict"] == "no").any()
        counts["promised"] += perfect["chance_if_perfect"].iloc[1]
        counts["outside yes"] += outside["verdict"].iloc[0] == "yes"
    return {name: count / trials for name, count in counts.items()}


@pytest.mark.slow
def test_a_perfect_simulator_mostly_gets_a_yes_and_one_outside_the_margin_does_not():
    rates = pd.DataFrame(tally(design, 14) for design in ("simple", "weighted", "clustered")).mean()
    assert rates["yes"] >= 0.85
    assert rates["any no"] <= 0.05
    assert rates["outside yes"] <= 0.05
    assert rates["promised"] == pytest.approx(rates["yes"], abs=0.12)


@pytest.fixture(scope="module")
def humans():
    return people(np.random.default_rng(1), n=3000)


@pytest.fixture
def perfect():
    return answers(np.random.default_rng(2), 3000)


def test_large_samples_show_every_use_but_individuals(humans, perfect):
    found = verdicts(humans, sample(perfect), by="sex")
    assert list(found.values()) == ["yes", "yes", "yes", "yes", "unknown"]


def test_mirrored_gaps_are_a_no_for_groups(humans, perfect):
    found = verdicts(humans, sample(np.roll(perfect, 1, axis=0)), by="sex")
    assert (found["overall"], found["totals"], found["groups"]) == ("partly", "yes", "no")


def test_shuffled_columns_are_a_no_for_relations(humans):
    found = verdicts(humans, sample(np.random.default_rng(0).permuted(humans.answers, axis=0)))
    assert (found["overall"], found["totals"], found["relations"]) == ("partly", "yes", "no")


def test_a_copy_of_the_people_is_too_good(humans, perfect):
    copy, honest = (mp.evaluate(humans, model).warnings for model in (humans, sample(perfect)))
    assert any("copied, leaked" in warning for warning in copy)
    assert not honest


@pytest.mark.parametrize("nonresponse", ["exclude", "include"])
@pytest.mark.parametrize(
    "cause", ["unreadable", "one group", "blank", "one question", "one cell", "people"]
)
def test_unlike_rates_of_usable_answers_are_never_a_yes(humans, perfect, cause, nonresponse):
    lost, run = np.random.default_rng(0).random(perfect.shape) < 0.6, None
    if cause == "one group":
        lost = np.broadcast_to(np.arange(3000)[:, None] % 2 == 0, lost.shape)
    elif cause == "one question":
        lost[:, 1:] = False
    elif cause == "one cell":
        lost[:, 1:] = lost[::2] = lost[::3] = False
    elif cause == "unreadable":
        statuses = np.where(lost, STATUSES.index(Status.UNREADABLE), 0)
        run = run_record(perfect, statuses=statuses)
    gaps = sample(np.where(lost, NOT_ASKED if cause == "blank" else NO_ANSWER, perfect), run=run)
    pair = (gaps, humans) if cause == "people" else (humans, gaps)
    assert "yes" not in verdicts(*pair, by="sex", nonresponse=nonresponse).values()


def test_the_respondents_needed_are_the_fewest_with_four_chances_in_five():
    rng = np.random.default_rng(0)
    humans = people(rng)

    def advice(n):
        model = sample(answers(rng, int(n)))
        return (
            mp.evaluate(humans, model, resamples=19).tables["uses"].set_index("use").loc["totals"]
        )

    needed = advice(50)["respondents_needed"]
    assert advice(needed - 1)["chance_if_perfect"] < 0.8 <= advice(needed)["chance_if_perfect"]


@pytest.mark.slow
def test_the_floor_rises_when_one_weight_swamps_the_others(humans, perfect):
    floors = []
    for heaviest in (1, 1e3, 1e6, 1e15):
        weighted = sample(humans.answers, weights=np.array([heaviest, *[1.0] * 2999]))
        result = mp.evaluate(weighted, sample(perfect), resamples=19)
        floors.append(result.summary["tvd_floor"][0])
        assert any("over 20% of the weight" in text for text in result.warnings) == (heaviest > 1)
    assert floors[0] < 0.03 < 0.15 < floors[1] < floors[2] <= floors[3] + 0.01


@pytest.mark.slow
def test_entropy_does_not_correlate_with_the_error_just_because_scales_differ_in_length():
    rng, lengths = np.random.default_rng(0), np.resize(np.arange(2, 12), 60)
    tables = [
        pd.DataFrame({f"q{n}": rng.integers(0, k, 500) for n, k in enumerate(lengths)})
        for _ in range(2)
    ]
    tables[1] = tables[1].mask(rng.random((500, 60)) < 0.3, 0)
    pair = [mp.read_responses(frame) for frame in tables]
    normalised, in_bits = (
        mp.evaluate(*pair, resamples=19, conventions=name).tables["entropy_correlations"][
            "pearson"
        ][0]
        for name in ("standard", "misalignment")
    )
    assert normalised < 0.2 < 0.8 < in_bits


def test_blank_rows_of_a_long_table_without_ids_rule_out_a_yes():
    rng = np.random.default_rng(0)
    people, model = (
        pd.DataFrame({"question": "q", "answer": rng.choice([1.0, 2], 4000)}) for _ in range(2)
    )
    blanked = model.assign(answer=model["answer"].mask(rng.random(4000) < 0.6))
    found = [
        verdicts(*map(mp.read_responses, (people, own)))["overall"] for own in (model, blanked)
    ]
    assert found == ["yes", "unknown"]
