"""How many simulated respondents it takes to show equivalence."""

import numpy as np

from mirrorpoll.analysis.columns import mean_of_defined
from mirrorpoll.analysis.comparison import (
    line_up,
)
from mirrorpoll.analysis.settings import Settings
from mirrorpoll.stats.arrays import Floats
from mirrorpoll.stats.equivalence import equivalence_rate
from mirrorpoll.survey import Counts, Responses

_WANTED_RATE = 0.8
_MOST_RESPONDENTS = 2**20


def equivalence_outlook(humans: Responses, respondents: float, settings: Settings) -> float:
    """The share of questions on which a perfect simulator of this size would earn `equivalent`.

    It is for the whole sample, and NaN when the human shares have no sample size.
    """
    counts = line_up(humans, {}, (), settings).humans.counts
    return float(perfect_rate(counts.shares, counts.n_eff, np.array(respondents), settings)[0])


def perfect_rate(p: Floats, n1: Floats, n2: Floats, settings: Settings) -> Floats:
    """By group, the mean over questions of a perfect simulator's chance of `equivalent`."""
    return mean_of_defined(equivalence_rate(p, n1, n2, settings.margin, settings.alpha))


def respondents_needed(human: Counts, settings: Settings) -> Floats:
    """By group, the fewest respondents at which `perfect_rate` is 80%; NaN if none will do."""
    best = perfect_rate(human.shares, human.n_eff, np.array(_MOST_RESPONDENTS), settings)
    possible = best >= _WANTED_RATE
    p, n1 = human.shares[possible], human.n_eff[possible]
    too_few, enough = np.zeros(len(p)), np.full(len(p), float(_MOST_RESPONDENTS))
    while (enough - too_few > 1).any():
        middle = np.ceil((too_few + enough) / 2)
        reached = perfect_rate(p, n1, middle[:, None], settings) >= _WANTED_RATE
        too_few, enough = np.where(reached, too_few, middle), np.where(reached, middle, enough)
    needed = np.full(len(best), np.nan)
    needed[possible] = enough
    return needed
