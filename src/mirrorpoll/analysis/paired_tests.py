"""Paired t-tests over questions, between simulators and against the baselines."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from mirrorpoll.analysis.columns import Columns, mean_of_defined
from mirrorpoll.analysis.comparison import (
    Comparison,
)
from mirrorpoll.analysis.distributions.metrics import METRICS
from mirrorpoll.analysis.distributions.scores import Scored, score_simulators
from mirrorpoll.stats.arrays import Floats
from mirrorpoll.stats.multiplicity import benjamini_hochberg

_COLUMNS = (
    *("simulator", "other", "metric", "baseline", "baseline_kind", "scope", "questions"),
    *("difference", "low", "high", "p_value", "p_adjusted", "outcome", "note"),
)


def paired_tests(comparison: Comparison) -> pd.DataFrame:
    """One row per metric and ordered pair of simulators, or simulator and baseline.

    `difference` is `simulator` less `other`. `scope` is "subgroups" where the whole sample cannot
    be compared, as with `population`, and each question's mean over subgroups is used instead.
    """
    scored, alpha, rows = comparison.once(score_simulators), comparison.settings.alpha, []
    for name, other, kind, theirs in _pairs(scored):
        ours = scored[name].columns
        whole = not np.isnan(ours["tvd"][0] + theirs["tvd"][0]).all() or len(ours["tvd"]) == 1
        scope = slice(0, 1) if whole else slice(1, None)
        labels = {"simulator": name, "other": other, "baseline": bool(kind), "baseline_kind": kind}
        rows += [
            labels
            | {"metric": metric, "scope": "all" if whole else "subgroups"}
            | _paired_test(ours[metric][scope], theirs[metric][scope], alpha)
            for metric in METRICS
        ]
    table = pd.DataFrame(rows).reindex(columns=list(_COLUMNS))
    table["p_adjusted"] = table.groupby("metric")["p_value"].transform(benjamini_hochberg)
    table = pd.concat([_mirrored(table[~table["baseline"]]), table], ignore_index=True)

    rising = table["metric"].map({name: m.higher_is_better for name, m in METRICS.items()})
    direction = np.where((table["difference"] > 0) == rising, "better", "worse")
    table["outcome"] = np.where(table["p_adjusted"] <= alpha, direction, "unclear")
    place = table["simulator"].map({name: place for place, name in enumerate(scored)})
    return table.iloc[np.argsort(place.to_numpy(), kind="stable")].reset_index(drop=True)


def _pairs(scored: Mapping[str, Scored]) -> Iterator[tuple[str, str, str, Columns]]:
    for name, other in combinations(scored, 2):
        yield name, other, "", scored[other].columns
    for name, own in scored.items():
        for kind, scores in own.baselines.items():
            yield name, f"{kind} ({name})" if kind in scored else kind, kind, scores


def _paired_test(ours: Floats, theirs: Floats, alpha: float) -> dict[str, Any]:
    """The t-test on each question's mean difference over the groups given."""
    if np.isinf(ours + theirs).any():
        return {"questions": 0, "note": "KL is infinite on some question"}
    differences = mean_of_defined(ours - theirs, 0)
    differences = differences[~np.isnan(differences)]
    n = len(differences)
    if n == 0:
        return {"questions": 0, "note": "no question has this metric for both"}
    mean = float(differences.mean())
    found = {"questions": n, "difference": mean}
    if n == 1:
        return found | {"note": "a test over questions needs at least two"}
    if np.abs(differences).max() < 1e-12:
        return found | {"low": 0.0, "high": 0.0, "p_value": 1.0, "note": "equal on every question"}
    if np.ptp(differences) < 1e-12:
        return found | {"note": "the same difference on every question leaves nothing to test by"}
    # Not `scipy.stats`, whose import costs too much: see `stats.multiplicity`.
    error = differences.std(ddof=1) / np.sqrt(n)
    half = stdtrit(n - 1, 1 - alpha / 2) * error
    p_value = 2 * stdtr(n - 1, -abs(mean) / error)
    return found | {"low": mean - half, "high": mean + half, "p_value": p_value, "note": ""}


def _mirrored(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(
        simulator=table["other"],
        other=table["simulator"],
        difference=0 - table["difference"],
        low=0 - table["high"],
        high=0 - table["low"],
    )
