"""Correlations among the results themselves: between metrics, with language, with entropy."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc

from mirrorpoll.analysis.comparison import (
    Comparison,
)
from mirrorpoll.analysis.distributions.tables import question_summary, summary
from mirrorpoll.analysis.structure import distances
from mirrorpoll.survey import EVERYONE, listing, match_key

_METRICS = ("msd", "kl", "distance")
_CONDITION = ["model", "prompt", "decoding"]
_FOUND = ["n", "pearson", "p_pearson", "spearman", "p_spearman", "note"]
_KEYS = ["simulator", "attribute", "group"]


def _points(comparison: Comparison) -> pd.DataFrame:
    """One row per simulator and subgroup, or whole sample where there are no subgroups."""
    scores = comparison.once(summary)
    points = scores.loc[~scores["baseline"], [*_KEYS, "msd", "kl"]]
    points = points.merge(comparison.once(distances)[[*_KEYS, "distance"]], on=_KEYS)
    subgroups = points["attribute"] != EVERYONE.attribute
    if subgroups.any():
        points = points[subgroups]
    runs: dict[str, Mapping[str, object]] = {
        name: run.settings if (run := model.sample.responses.run) else {}
        for name, model in comparison.simulators.items()
    }
    for key in (*_CONDITION, "language"):
        values = {
            name: str(run.get(key, name if key == "model" else "")) for name, run in runs.items()
        }
        points = points.assign(**{key: points["simulator"].map(values)})
    return points


def between_metrics(comparison: Comparison) -> pd.DataFrame:
    """One row per model ("all" first) and pair of `msd`, `kl` and the structure `distance`."""
    points = comparison.once(_points)
    scopes = [("all", points)]
    if points["model"].nunique() > 1:
        scopes += [(str(model), own) for model, own in points.groupby("model", sort=False)]
    rows = [
        {"model": model, "metric": metric, "other": other} | _correlate(own[metric], own[other])
        for model, own in scopes
        if len(own) >= 3
        for metric, other in combinations(_METRICS, 2)
    ]
    return pd.DataFrame(rows).reindex(columns=["model", "metric", "other", *_FOUND])


def with_language(comparison: Comparison) -> pd.DataFrame:
    """Point-biserial correlations of each metric with "the prompt is in the group's language".

    A negative one means that the model comes closer in a group's own language.
    """
    points, settings, log = comparison.once(_points), comparison.settings, comparison.log
    spoken = {
        match_key(group): {match_key(one) for one in ([own] if isinstance(own, str) else own)}
        for group, own in settings.group_languages.items()
    }
    groups = set(map(match_key, points["group"]))
    if unknown := [group for group in settings.group_languages if match_key(group) not in groups]:
        log.warn(
            "unknown-groups",
            f"`group_languages` names {listing(unknown)}, but the groups are "
            f"{listing(points['group'].unique())}.",
        )
    rows = []
    known = points[points["language"] != ""]
    for condition, own in known.groupby(_CONDITION, sort=False) if spoken else ():
        labels = dict(zip(_CONDITION, condition, strict=True))
        rows += [labels | row for row in _language_rows(own, spoken)]
    if spoken and not rows:
        log.note(
            "one-language",
            "The language match needs a run that asks one model in several languages.",
        )
    columns = [*_CONDITION, "scope", "metric", "n", "correlation", "p_value", "note"]
    table = pd.DataFrame(rows).rename(columns={"pearson": "correlation", "p_pearson": "p_value"})
    return table.reindex(columns=columns)


def with_entropy(comparison: Comparison) -> pd.DataFrame:
    """One row per simulator and metric, correlated over questions with people's entropy."""
    # In bits, entropy grows with the length of the scale, as distances do.
    entropy = "entropy_human" if comparison.settings.rules.entropy_in_bits else "entropy_normalised"
    rows = [
        {"simulator": name, "metric": metric} | _correlate(own[metric], own[entropy])
        for name, own in comparison.once(question_summary).groupby("simulator", sort=False)
        for metric in ("rejection_rate", "ks_rejection_rate", "wasserstein")
        if own[metric].notna().any()
    ]
    return pd.DataFrame(rows).reindex(columns=["simulator", "metric", *_FOUND])


def _language_rows(points: pd.DataFrame, spoken: Mapping[str, set[str]]) -> list[dict[str, Any]]:
    asked = [match_key(language) for language in points["language"]]
    if len(set(asked)) < 2:
        return []
    theirs = [spoken.get(match_key(group), set()) for group in points["group"]]
    matches = pd.Series([float(one in own) for one, own in zip(asked, theirs, strict=True)])
    scopes = {
        "all groups": np.ones(len(points), dtype=bool),
        "groups with a prompt language": np.array([not own.isdisjoint(asked) for own in theirs]),
    }
    return [
        {"scope": scope, "metric": metric} | _correlate(points[metric][kept], matches[kept])
        for scope, kept in scopes.items()
        for metric in _METRICS
    ]


def _correlate(first: pd.Series, second: pd.Series) -> dict[str, Any]:
    """Pearson's and Spearman's correlations over the complete pairs, with their t-tests."""
    values = np.column_stack([first.to_numpy(float), second.to_numpy(float)])
    values = values[~np.isnan(values).any(axis=1)]
    n = len(values)
    if n < 3:
        return {"n": n, "note": "fewer than three points have both values"}
    if np.ptp(values, axis=0).min() < 1e-12:
        return {"n": n, "note": "one of the two never varies"}
    found: dict[str, Any] = {"n": n, "note": ""}
    # Rounding keeps values that differ only in their last digits tied.
    ranks = pd.DataFrame(values.round(12)).rank().to_numpy()
    # Not `scipy.stats`, whose import costs too much: see `stats.multiplicity`.
    for name, points in (("pearson", values), ("spearman", ranks)):
        r = np.corrcoef(points, rowvar=False)[0, 1]
        found |= {name: r, f"p_{name}": betainc((n - 2) / 2, 0.5, 1 - r**2)}
    return found
