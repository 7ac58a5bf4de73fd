"""Human groups against each other, one matrix to a measure."""

import math

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from mirrorpoll.report.colours import INK, NEUTRAL, POSITIVE, SKY
from mirrorpoll.report.group_findings import Split
from mirrorpoll.report.plots.style import name_columns, name_rows, panels
from mirrorpoll.survey.wording import decimal

_MOST_WITH_NUMBERS = 6
_MOST_NAMES = 30


def matrices(split: Split) -> Figure:
    measures, size = split.measures, len(split.names)
    columns = min(len(measures), 2)
    lines = math.ceil(len(measures) / columns)
    figure, all_axes = panels(3.0 * lines, lines, columns, width=3.25 * columns)
    scale = LinearSegmentedColormap.from_list("distance", [NEUTRAL, SKY, POSITIVE])
    for axes, (measure, title) in zip(all_axes, measures.items(), strict=False):
        matrix = split.matrix(measure)
        top = split.largest(measure)
        image = axes.imshow(matrix, cmap=scale, vmin=0, vmax=top, interpolation="none")
        if size <= _MOST_NAMES:
            name_rows(axes, split.names, 16)
            name_columns(axes, split.names, 16)
            axes.tick_params(labelsize=7 if size <= 12 else 4)
        else:
            axes.set(xticks=[], yticks=[], xlabel=f"{size:,} groups")
        if size <= _MOST_WITH_NUMBERS:
            for (row, column), value in np.ndenumerate(matrix):
                colour = "white" if value > 0.8 * top else INK
                axes.text(column, row, decimal(value), ha="center", va="center", size=6, c=colour)
        else:
            figure.colorbar(image, shrink=0.6)
        axes.set_title(title)
        axes.spines[:].set_visible(False)
    for axes in all_axes[len(measures) :]:
        axes.set_axis_off()
    return figure
