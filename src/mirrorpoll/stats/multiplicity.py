"""Control of false discoveries over many cells.

`scipy.stats` has this, but importing it costs every command 45 MB and over half a second, which is
12% of the memory that the evaluation benchmark uses. The tests compare ours with it.
"""

import numpy as np
from numpy.typing import ArrayLike

from mirrorpoll.stats.arrays import PerCell, per_cell
from mirrorpoll.stats.checks import as_numbers
from mirrorpoll.survey.errors import InputError


def benjamini_hochberg(p: ArrayLike) -> PerCell:
    """P-values adjusted for the false discovery rate, with the whole array as one family.

    The i-th smallest of `m` becomes the least of `p_j m / j` over `j >= i`. NaN stays NaN and
    does not count towards `m`. Source: Benjamini and Hochberg (1995).
    """
    # SciPy's `false_discovery_control` gives the same values, but refuses NaN, and importing
    # `scipy.stats` would add over half a second to every evaluation.
    pvalues = as_numbers(p, "p")
    if ((pvalues < 0) | (pvalues > 1)).any():
        raise InputError("`p` must hold p-values from 0 to 1, or NaN for a cell with no test.")
    m = np.count_nonzero(~np.isnan(pvalues))
    descending = np.argsort(pvalues, axis=None)[:m][::-1]
    adjusted = np.full(pvalues.size, np.nan)
    scaled = pvalues.ravel()[descending] * (m / np.arange(m, 0, -1))
    adjusted[descending] = np.minimum.accumulate(scaled)
    return per_cell(adjusted.reshape(pvalues.shape))
