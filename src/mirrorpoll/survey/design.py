"""How a sample was drawn: its strata and clusters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False)
class Design:
    """Each row's stratum and cluster, numbered from 0. Clusters nest within strata.

    `clusters_in_stratum` counts the whole sample, so a filtered sample stays a domain of it.
    """

    strata: NDArray[np.intp]
    clusters: NDArray[np.intp]
    clusters_in_stratum: NDArray[np.intp]

    @classmethod
    def from_columns(cls, rows: int, strata: ArrayLike | None, psu: ArrayLike | None) -> "Design":
        """Without strata there is one; without clusters each row is its own."""
        stratum = np.zeros(rows, dtype=np.intp) if strata is None else _numbered(strata)
        unit = np.arange(rows) if psu is None else _numbered(psu)
        _, first_row, cluster = np.unique(
            stratum * rows + unit, return_index=True, return_inverse=True
        )
        return cls(stratum, cluster, np.bincount(stratum[first_row]))

    def take(self, rows: NDArray[Any]) -> "Design":
        return Design(self.strata[rows], self.clusters[rows], self.clusters_in_stratum)


def _numbered(column: ArrayLike) -> NDArray[np.intp]:
    # Sorted, so that the numbers do not depend on the order of the rows.
    return pd.factorize(np.asarray(column), sort=True)[0]
