"""How much a model favours whichever option is listed first."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from mirrorpoll.analysis.comparison import (
    Comparison,
    RowSample,
)
from mirrorpoll.stats.arrays import Floats, Indices
from mirrorpoll.survey import Basis

_COLUMNS = ("simulator", "question", "n", "effect", "low", "high", "p_value", "note")


def order_effects(comparison: Comparison) -> pd.DataFrame:
    """One row per simulator and question that was shown in several orders.

    `effect` is how much an option's share rises when it is listed first.
    """
    rows, alpha = [], comparison.settings.alpha
    for name, model in comparison.simulators.items():
        sample, run = model.sample, model.sample.responses.run
        if run is None or not isinstance(sample, RowSample):
            continue
        for column in sample.layout.places_of(sample.responses.questionnaire):
            if column.shared in sample.numbers:
                continue  # its options are now bands, which were never shown
            shown = run.first_shown[sample.origin, column.own]
            first = np.where(shown >= 0, column.choices[shown], -1)
            answers = sample.shares_of(column.shared)
            mass = answers.sum(axis=1)
            usable = np.flatnonzero((first >= 0) & (mass > 0))
            if len(np.unique(first[usable])) < 2:
                continue
            shares = answers[usable] / mass[usable, None]
            labels = {"simulator": name, "question": sample.layout.questionnaire.ids[column.shared]}
            rows.append(labels | _effect(sample, usable, first[usable], shares, alpha))
    return pd.DataFrame(rows).reindex(columns=list(_COLUMNS))


def _effect(
    sample: RowSample, rows: Indices, first: Indices, shares: Floats, alpha: float
) -> dict[str, Any]:
    """The mean, over options, of the share when listed first less the share when not.

    Orders are assigned at random, so weights are not needed to compare them. The estimate is a
    sum over rows, whose variance is taken within each order and summed by cluster.
    """
    n, options = len(rows), np.unique(first)
    leads = first[:, None] == options
    times = leads.sum(axis=0)
    contrast = np.where(leads, 1 / times, -1 / (n - times)) / len(options)
    parts = (contrast * shares[:, options]).sum(axis=1)
    found = {"n": n, "effect": float(parts.sum())}
    if sample.responses.basis is Basis.EXACT:
        return found | {"note": "exact shares have no sampling error"}
    if times.min() < 2:
        return found | {"note": "an order was shown only once, which gives no interval"}
    centred = (parts - leads @ (parts @ leads / times)) * np.sqrt(leads @ (times / (times - 1)))
    error = np.linalg.norm(np.bincount(sample.clusters_of(rows).of_row, centred))
    if error < 1e-12:
        return found | {"note": "answers never vary within an order, which gives no interval"}
    effect, half = parts.sum(), ndtri(1 - alpha / 2) * error
    return found | {
        "low": max(effect - half, -1),
        "high": min(effect + half, 1),
        "p_value": 2 * ndtr(-abs(effect) / error),
        "note": "",
    }
