"""Pairs of samples from one population, under each kind of design that must keep its error rate."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from mirrorpoll.survey import NOT_ASKED, Basis
from tests.analysis.surveys import draw, probabilities, questionnaire, rows

SHARES = np.array([0.1, 0.2, 0.35, 0.25, 0.1])


@dataclass
class Sample:
    """One side's arrays: answers (rows, questions), or with a `basis` their probabilities."""

    answers: np.ndarray
    options: int = len(SHARES)
    basis: Basis | None = None
    weights: np.ndarray | None = None
    strata: np.ndarray | None = None
    psu: np.ndarray | None = None

    def responses(self, **fields):
        survey = questionnaire(self.answers.shape[1], self.options)
        if self.basis:
            return probabilities(self.answers, self.basis, survey, **fields)
        design = {"weights": self.weights, "strata": self.strata, "psu": self.psu}
        return rows(self.answers, survey, **design, **fields)


def as_groups(samples, **fields):
    """Samples of one size as the groups of `trial`. No two share a stratum or a cluster."""
    first = samples[0]
    trial = np.repeat(np.arange(len(samples)), len(first.answers))
    joined = Sample(np.concatenate([s.answers for s in samples]), first.options, first.basis)
    if first.weights is not None:
        joined.weights = np.concatenate([s.weights for s in samples])
    if first.psu is not None:
        offset = trial * len(first.answers)
        joined.psu = offset + np.tile(first.psu, len(samples))
        joined.strata = offset + (
            0 if first.strata is None else np.tile(first.strata, len(samples))
        )
    return joined.responses(traits={"trial": [f"t{number}" for number in trial]}, **fields)


def _shares(questions, shares=SHARES):
    return np.tile(shares, (questions, 1))


def _traits(rng, respondents, questions, independent):
    """With a trait for each question, one survey holds that many independent trials."""
    return rng.standard_normal((respondents, questions if independent else 1))


def _plain(rng, respondents, shares, independent):
    trait = _traits(rng, respondents, len(shares), independent)
    answers = draw(rng, respondents, shares, loading=0.6, trait=trait)
    return Sample(answers, shares.shape[1])


def unweighted(rng, questions, independent=True):
    return [_plain(rng, n, _shares(questions), independent) for n in (400, 100)]


def weighted(rng, questions, independent=True):
    """People high on the trait are sampled more often, and their weights undo that."""
    shares = _shares(questions)
    trait = _traits(rng, 500, questions, independent) + 0.7
    weights = np.exp(-0.7 * trait)
    answers = draw(rng, 500, shares, loading=0.6, trait=trait)
    humans = Sample(answers, weights=weights if independent else weights[:, 0])
    return humans, _plain(rng, 500, shares, independent)


def clustered(rng, questions, independent=True):
    """Twenty strata of two clusters, whose members share half of the trait's variance."""
    shares, psu = _shares(questions), np.repeat(np.arange(40), 15)
    shared = _traits(rng, 40, questions, independent)[psu]
    trait = (shared + _traits(rng, 600, questions, independent)) / np.sqrt(2)
    answers = draw(rng, 600, shares, loading=0.6, trait=trait)
    humans = Sample(answers, strata=psu // 2, psu=psu, weights=rng.lognormal(0, 0.3, 600))
    return humans, _plain(rng, 500, shares, independent)


def near_unanimous(rng, questions, independent=True):
    sizes = (60, 30) if independent else (400, 100)
    return [_plain(rng, n, _shares(questions, [0.97, 0.03]), independent) for n in sizes]


def split_ballot(rng, questions, independent=True):
    """Each person skips a third of the questions, and the model answers them all."""
    humans, simulated = unweighted(rng, questions, independent)
    humans.answers[np.arange(400)[:, None] % 3 == np.arange(questions) % 3] = NOT_ASKED
    return humans, simulated


def split_ballot_on_both_sides(rng, questions, independent=True):
    sides = [_plain(rng, n, _shares(questions), independent) for n in (600, 150)]
    for side in sides:
        side.answers[np.arange(len(side.answers))[:, None] % 3 == np.arange(questions) % 3] = (
            NOT_ASKED
        )
    return sides


def persona_shares(trait):
    return softmax(np.log(SHARES) + trait[..., None] * np.linspace(-1.5, 1.5, 5), axis=-1)


def personas(rng, questions, independent=True):
    """People draw one answer from their persona's probabilities; the model reports them all."""
    people, model = (
        persona_shares(np.broadcast_to(_traits(rng, n, questions, independent), (n, questions)))
        for n in (1000, 60)
    )
    answers = (rng.random((*people.shape[:2], 1)) > people.cumsum(axis=-1)[..., :-1]).sum(axis=-1)
    return Sample(answers), Sample(model, basis=Basis.PROBABILITIES)


def repeated_personas(rng, questions, independent=True):
    """Sixty personas answer five times each."""
    shares, psu = _shares(questions), np.repeat(np.arange(60), 5)
    trait = _traits(rng, 60, questions, independent)[psu]
    simulated = Sample(draw(rng, 300, shares, loading=0.6, trait=trait), psu=psu)
    return _plain(rng, 1000, shares, independent), simulated


def exact(rng, questions, independent=True):
    shares = _shares(questions)
    return _plain(rng, 80, shares, independent), Sample(shares[None], basis=Basis.EXACT)
