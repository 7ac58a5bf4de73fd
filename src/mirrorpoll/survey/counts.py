"""Answers summed per group, question and option."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.survey.groups import Group


@dataclass(frozen=True, eq=False)
class Counts:
    """One dense array of shares, with each cell's size. Weights and clusters end here.

    The questions are those of a questionnaire, in its order. The last axis follows
    `Question.choices` and is padded with zeros. An empty cell is NaN.
    """

    groups: tuple[Group, ...]
    shares: NDArray[np.float64]  # (groups, questions, choices), summing to 1
    n: NDArray[np.float64]  # (groups, questions): answers behind the shares; NaN when unknown
    n_eff: NDArray[np.float64]  # likewise; infinite when the shares are exact
    # (groups, questions): the share of those asked whose response is left out of `shares`
    nonresponse: NDArray[np.float64]
