"""Figures that set all simulators side by side."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from mirrorpoll.analysis.result import Evaluation
from mirrorpoll.report.colours import INK, LINES, MODEL, MUTED, RULE
from mirrorpoll.report.plots.style import label, name_rows, panels
from mirrorpoll.report.ranking import entries, on_one_axis
from mirrorpoll.report.views import SHORT_NAMES, Simulator, rows
from mirrorpoll.survey.wording import decimal, known

_MARKERS = "osD^vPX"


def ranking(simulators: Sequence[Simulator]) -> Figure:
    listed = on_one_axis(entries(simulators))
    lines = 2 if max(len(entry.label) for entry in listed) <= 70 else 4
    figure, (axes,) = panels(0.9 + 0.14 * lines * len(listed))
    for place, entry in enumerate(listed):
        scores = entry.scores
        axes.axhline(place, color=RULE, linewidth=0.5, zorder=0)
        if entry.simulator:
            axes.plot([scores["tvd_low"], scores["tvd_high"]], [place] * 2, color=MODEL, lw=3)
        fill = INK if entry.simulator else "white"
        axes.plot(scores["tvd"], place, "o", color=INK, markerfacecolor=fill, markersize=5)
        value = decimal(scores["tvd"]) + ("*" if entry.differs_from(simulators[0]) else "")
        axes.text(1.01, place, value, transform=axes.get_yaxis_transform(), va="center", size=7)
    name_rows(axes, [entry.label for entry in listed], 44, lines)
    axes.set_xlim(left=0)
    axes.set_xlabel(
        "Mean total variation distance, with 95% interval\n"
        f"* differs from {label(simulators[0].label)} (paired t-test)"
    )
    return figure


def convergence(simulators: Sequence[Simulator]) -> Figure:
    shown = [simulator for simulator in simulators if len(simulator.convergence)][: len(LINES)]
    metrics = [
        metric
        for metric in ("tvd", "msd", "kl")
        if any(simulator.convergence[metric].notna().any() for simulator in shown)
    ]
    figure, all_axes = panels(2.3 + 0.17 * len(shown), columns=len(metrics))
    styles: list[dict[str, Any]] = [
        {"color": colour, "marker": marker, "markersize": 3, "linewidth": 1}
        for colour, marker in zip(LINES, _MARKERS, strict=True)
    ]
    for axes, metric in zip(all_axes, metrics, strict=True):
        for simulator, style in zip(shown, styles, strict=False):
            curve = simulator.convergence
            if curve["exact"].all():
                axes.axhline(curve[metric].iloc[0], **style)
            else:
                axes.plot(curve["respondents"], curve[metric], **style)
        axes.set(xscale="log", xlabel="Simulated respondents", ylabel=SHORT_NAMES[metric])
        axes.xaxis.set_major_locator(LogLocator())
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    floor = max(shown, key=lambda simulator: len(simulator.convergence)).convergence
    all_axes[0].plot(floor["respondents"], floor["tvd_floor"], "--", color=MUTED, linewidth=1)
    for axes in all_axes:
        axes.set_ylim(bottom=0)
    handles = [Line2D([], [], **style) for style in styles[: len(shown)]]
    handles.append(Line2D([], [], linestyle="--", color=MUTED, linewidth=1))
    names = [*(label(simulator.label, 100) for simulator in shown), "Perfect simulator"]
    figure.legend(handles, names, loc="outside lower center")
    return figure


def metric_correlations(result: Evaluation) -> Figure:
    """Each pair of metrics against each other, one point to a simulator and group."""
    keys = ["simulator", "attribute", "group"]
    points = result["summary"][~result["summary"]["baseline"]].merge(
        result["structure"][[*keys, "distance"]], on=keys, how="left"
    )
    if len(result.groups) > 1:
        points = points[points["attribute"] != "all"]
    table = result["metric_correlations"]
    overall = {
        frozenset((row["metric"], row["other"])): row
        for row in rows(table[table["model"] == "all"])
    }
    pairs = [
        pair
        for pair in combinations(("msd", "kl", "distance"), 2)
        if known(overall.get(frozenset(pair), {}).get("pearson"))
    ]
    figure, all_axes = panels(2.3, columns=len(pairs), width=2.2 * len(pairs) + 0.2)
    for axes, (across, up) in zip(all_axes, pairs, strict=True):
        row = overall[frozenset((across, up))]
        axes.scatter(points[across], points[up], s=9, color=LINES[0], alpha=0.7, linewidths=0)
        axes.set(xlabel=SHORT_NAMES[across], ylabel=SHORT_NAMES[up])
        axes.set_title(f"r = {decimal(row['pearson'], 2)}, ρ = {decimal(row['spearman'], 2)}")
    return figure


def language_match(result: Evaluation) -> Figure:
    table = result["language_match"].dropna(subset="correlation")
    names = table[["model", "prompt", "decoding"]].astype(str).agg(", ".join, axis=1)
    conditions, scopes = list(dict.fromkeys(names)), list(dict.fromkeys(table["scope"]))
    figure, all_axes = panels(1.2 + 0.32 * len(conditions), columns=len(scopes))
    for axes, scope in zip(all_axes, scopes, strict=True):
        axes.axvline(0, color=RULE)
        for place, metric in enumerate(("msd", "kl", "distance")):
            chosen = (table["scope"] == scope) & (table["metric"] == metric)
            heights = np.array([conditions.index(name) for name in names[chosen]])
            axes.scatter(
                table["correlation"][chosen],
                heights + 0.2 * (place - 1),
                s=14,
                color=LINES[place],
                marker=_MARKERS[place],
                label=SHORT_NAMES[metric],
            )
        name_rows(axes, conditions if axes is all_axes[0] else [""] * len(conditions), 36, 2)
        axes.set(xlim=(-1.05, 1.05), title=scope.capitalize(), xlabel="Correlation with a match")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
