"""Figures about one simulator."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from mirrorpoll.report import colours
from mirrorpoll.report.plots.style import label, name_columns, name_rows, panels
from mirrorpoll.report.views import (
    STATE_LABELS,
    STATES,
    Simulator,
    entropy_axis,
    folded,
    group_label,
    group_of,
    question_label,
)
from mirrorpoll.survey.wording import decimal, known, p_value

_MOST_PANELS = 8
_MOST_TICKS = 60
_MOST_GROUP_NAMES = 120


def shares(simulator: Simulator) -> Figure:
    """People's and the model's shares on the furthest questions, with 95% intervals."""
    questions = simulator.result.questionnaire.questions
    distances = simulator.grid("tvd")[0]
    places = [place for place in simulator.worst_first if known(distances[place])][:_MOST_PANELS]
    columns = min(len(places), 2)
    lines = math.ceil(len(places) / columns)
    options = min(max(len(questions[place].choices) for place in places), 25)
    height = 0.4 + lines * (0.8 + 0.24 * options)
    figure, all_axes = panels(height, lines, columns, width=3.25 * columns)
    for axes, place in zip(all_axes, places, strict=False):
        _draw_shares(axes, simulator, place)
        state = STATE_LABELS[simulator.states[0, place]].lower()
        title = label(question_label(questions[place]), 34, 3)
        axes.set_title(f"{title}\nTVD {decimal(distances[place])}, {state}", size=7)
    for axes in all_axes[len(places) :]:
        axes.set_axis_off()
    figure.legend(
        [Patch(color=colours.PEOPLE), Patch(color=colours.MODEL)],
        ["People", label(simulator.label)],
        loc="outside upper center",
        ncols=2,
    )
    return figure


def _draw_shares(axes: Axes, simulator: Simulator, place: int) -> None:
    choices = simulator.result.questionnaire.questions[place].choices
    at = (0, place, slice(len(choices)))
    sides = [
        (simulator.result.humans, colours.PEOPLE, -0.2),
        (simulator.sample, colours.MODEL, 0.2),
    ]
    for sample, colour, shift in sides:
        heights = np.arange(len(choices)) + shift
        axes.barh(heights, sample.counts.shares[at], height=0.38, color=colour)
        axes.hlines(heights, sample.share_low[at], sample.share_high[at], color="black", lw=0.7)
    name_rows(axes, [choice.label for choice in choices] if len(choices) <= 25 else [], 24, 2)
    axes.set(xlim=(0, 1), ylim=(len(choices) - 0.5, -0.5), xticks=[0, 0.5, 1])
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def verdicts(simulator: Simulator) -> Figure:
    result, order = simulator.result, simulator.worst_first
    named = len(result.groups) <= _MOST_GROUP_NAMES
    figure, (axes,) = panels(1.3 + 0.15 * min(len(result.groups), _MOST_GROUP_NAMES))
    states = simulator.states[:, order]
    axes.pcolormesh(
        np.arange(len(order) + 1) - 0.5,
        np.arange(len(states) + 1) - 0.5,
        states,
        cmap=ListedColormap(colours.STATE_COLOURS),
        vmin=-0.5,
        vmax=len(STATES) - 0.5,
        edgecolors="white" if len(order) <= _MOST_TICKS else "none",
        linewidth=0.4,
        rasterized=states.size > 5000,
    )
    names = [group_label(group, result.questionnaire) for group in result.groups]
    name_rows(axes, names if named else [], 36)
    axes.set_ylim(len(names) - 0.5, -0.5)
    ids = [result.questionnaire.ids[place] for place in order]
    name_columns(axes, ids if len(ids) <= _MOST_TICKS else [], 14)
    axes.tick_params(axis="x", labelsize=6 if len(ids) <= 45 else 5)
    axes.set_xlabel("Questions, furthest first")
    axes.spines[:].set_visible(False)
    present = np.unique(states)
    figure.legend(
        [Patch(facecolor=colours.STATE_COLOURS[s], edgecolor=colours.RULE) for s in present],
        [STATE_LABELS[state] for state in present],
        loc="outside upper center",
        ncols=len(present),
    )
    return figure


def rejection_rates(simulator: Simulator) -> Figure:
    """The share of questions on which each test rejects, for the groups where it is highest."""
    tested = [row for row in simulator.subgroups if known(row["rejection_rate"])]
    groups = sorted(tested, key=lambda row: -row["rejection_rate"])[:_MOST_GROUP_NAMES]
    figure, (axes,) = panels(1.2 + 0.17 * len(groups))
    heights = np.arange(len(groups))
    rates = [row["rejection_rate"] for row in groups]
    axes.barh(heights, rates, height=0.65, color=colours.MODEL, label="Permutation test")
    axes.plot(
        [row["ks_rejection_rate"] for row in groups],
        heights,
        "D",
        color=colours.INK,
        markersize=3,
        clip_on=False,
        label="Kolmogorov-Smirnov rule (conservative on short scales)",
    )
    questionnaire, alpha = simulator.result.questionnaire, simulator.result.settings.alpha
    name_rows(axes, [group_label(group_of(row), questionnaire) for row in groups])
    axes.set(xlim=(0, 1), xlabel=f"Questions rejected at α = {alpha:g}, unadjusted")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def entropy(simulator: Simulator) -> Figure:
    table = simulator.own(simulator.result["question_summary"])
    titles = {"rejection_rate": "Share of groups rejected", "wasserstein": "Wasserstein distance"}
    metrics = [metric for metric in titles if table[metric].notna().any()]
    figure, all_axes = panels(2.6, columns=len(metrics), width=3.25 * len(metrics))
    column, title = entropy_axis(simulator.result)
    for axes, metric in zip(all_axes, metrics, strict=True):
        axes.scatter(table[column], table[metric], s=12, color=colours.LINES[0], alpha=0.7)
        axes.set(xlabel=title, ylabel=titles[metric])
        row = simulator.entropy_correlation(metric)
        if known(row.get("pearson")):
            axes.set_title(f"r = {decimal(row['pearson'], 2)}, {p_value(row['p_pearson'])}")
    return figure


def structure(simulator: Simulator) -> Figure:
    correlations, row = simulator.result.correlations[simulator.name], simulator.structure
    figure, (axes,) = panels(5.8)
    scale = LinearSegmentedColormap.from_list(
        "correlation", [colours.NEGATIVE, colours.NEUTRAL, colours.POSITIVE]
    ).with_extremes(bad=colours.RULE)
    image = axes.imshow(folded(correlations), cmap=scale, vmin=-1, vmax=1, interpolation="none")
    ids = correlations.question_ids
    places = range(0, len(ids), math.ceil(len(ids) / _MOST_TICKS))
    names = [label(ids[place], 14) for place in places]
    axes.set_yticks(places, names)
    axes.set_xticks(places, names, rotation=90)
    axes.tick_params(labelsize=7 if len(places) <= 35 else 5, length=0)
    axes.set(xlabel=f"{len(ids):,} questions, in the order asked", ylabel="The same questions")
    axes.spines[:].set_visible(False)
    floor = row["distance_floor"]
    axes.set_title(
        f"People below the diagonal, {label(simulator.label)} above\n"
        f"Distance {decimal(row['distance'])}"
        + (f", noise floor {decimal(floor)}" if known(floor) else "")
    )
    figure.colorbar(image, shrink=0.5, label="Correlation")
    return figure
