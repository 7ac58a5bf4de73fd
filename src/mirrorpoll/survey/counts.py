"""Answers summed per group, question and option."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Group(NamedTuple):
    """A subgroup, such as `("sex", "Female")` or `("sex:party", "Female:Green")`."""

    attribute: str
    name: str


EVERYONE = Group("all", "all")


@dataclass(frozen=True, eq=False)
class Counts:
    """One dense array of shares, with each cell's size. Weights and clusters end here.

    The last axis follows `Question.choices` and is padded with zeros. An empty cell is NaN.
    """

    groups: tuple[Group, ...]
    question_ids: tuple[str, ...]
    shares: NDArray[np.float64]  # (groups, questions, choices), summing to 1
    n: NDArray[np.float64]  # (groups, questions): answers behind the shares; NaN when unknown
    n_eff: NDArray[np.float64]  # likewise; infinite when the shares are exact
    # (groups, questions): the share of those asked whose response is left out of `shares`
    nonresponse: NDArray[np.float64] | None = None
