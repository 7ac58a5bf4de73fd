"""Control of false discoveries over many cells."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import false_discovery_control

from mirrorpoll.stats.arrays import PerCell, per_cell
from mirrorpoll.stats.checks import as_numbers
from mirrorpoll.survey.errors import InputError


def benjamini_hochberg(p: ArrayLike) -> PerCell:
    """P-values adjusted for the false discovery rate, with the whole array as one family.

    NaN marks a cell with no test: it stays NaN and is not counted in the family.
    """
    pvalues = as_numbers(p, "p")
    if ((pvalues < 0) | (pvalues > 1)).any():
        raise InputError("`p` must hold p-values from 0 to 1, or NaN for a cell with no test.")
    tested = ~np.isnan(pvalues)
    adjusted = pvalues.copy()
    adjusted[tested] = false_discovery_control(pvalues[tested])
    return per_cell(adjusted)
