"""How much a model stretches or shrinks the gaps between groups."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from mirrorpoll.analysis.comparison import Comparison
from mirrorpoll.analysis.effects.gaps import gaps
from mirrorpoll.analysis.effects.outcomes import OUTCOMES
from mirrorpoll.survey import EVERYONE

_COLUMNS = (
    *("simulator", "attribute", "group", "gaps", "correlation", "slope", "slope_low", "slope_high"),
    *OUTCOMES,
    "note",
)


def gap_summary(comparison: Comparison) -> pd.DataFrame:
    """One row per simulator and attribute and, first, one over all of several attributes."""
    rows = []
    for name, own in comparison.once(gaps).groupby("simulator", sort=False):
        parts = list(own.groupby("attribute", sort=False))
        for attribute, part in [(EVERYONE.attribute, own), *parts] if len(parts) > 1 else parts:
            keys = {"simulator": name, "attribute": attribute, "group": EVERYONE.name}
            counts = {outcome: int((part["outcome"] == outcome).sum()) for outcome in OUTCOMES}
            rows.append(keys | stretch(part) | counts)
    return pd.DataFrame(rows).reindex(columns=list(_COLUMNS))


def stretch(table: pd.DataFrame) -> dict[str, Any]:
    """The correlation and the slope of rows of `gaps`, in the people's standard deviations."""
    table = table[(table["sd_human"] > 0) & table["gap_simulated"].notna()]
    h, m, s, t = (
        (table[column] / table["sd_human"]).to_numpy(dtype=float)
        for column in ("gap_human", "gap_simulated", "se_human", "se_simulated")
    )
    found: dict[str, Any] = {"gaps": len(h), "note": ""}
    if len(h) >= 3 and min(np.ptp(h), np.ptp(m)) > 1e-12:
        found["correlation"] = np.corrcoef(h, m)[0, 1]
    else:
        found["note"] = "a correlation needs three gaps that vary on both sides; "
    sized = ~np.isnan(s + t)
    h, m, s, t, questions = h[sized], m[sized], s[sized], t[sized], table["question"][sized]
    # Noise inflates the squares of the people's gaps, which would make every model seem to shrink.
    signal = h**2 - s**2
    if signal.sum() <= (s**2).sum():
        return found | {"note": found["note"] + "the people's gaps are mostly noise, so no slope"}
    slope = (m * h).sum() / signal.sum()
    sampling = np.sqrt(((h * t) ** 2 + ((m - 2 * slope * h) * s) ** 2).sum()) / signal.sum()
    half = 1.96 * sampling
    # One question's gaps are related, and a model stretches some questions more than others.
    by_question = np.bincount(pd.factorize(questions)[0], m * h - slope * signal) / signal.sum()
    if (n := len(by_question)) > 2:
        half = max(half, stdtrit(n - 1, 0.975) * np.sqrt(n / (n - 1) * (by_question**2).sum()))
    interval = {"slope_low": slope - half, "slope_high": slope + half}
    return found | {"slope": slope, **interval, "note": found["note"].removesuffix("; ")}
