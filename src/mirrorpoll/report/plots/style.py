"""What all figures share: size, type, and labels that stay text."""

import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from mirrorpoll.report.colours import INK, MUTED
from mirrorpoll.report.files import replacing
from mirrorpoll.report.text import one_line

WIDTH = 6.5  # inches: the text width of a one-column paper
_WIDE_SCRIPT_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Microsoft YaHei",
    "Arial Unicode MS",
    "Noto Sans Devanagari",
    "Noto Sans Thai",
)


class NotebookFigure(Figure):
    """A figure that shows itself in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        with paper_style():
            self.savefig(image, format="png", dpi=130)
        return image.getvalue()


@contextmanager
def paper_style() -> Iterator[None]:
    """Our settings for the length of the block; the user's own come back after it."""
    installed = font_manager.fontManager.get_font_names()
    settings: dict[Any, Any] = {
        "font.family": ["DejaVu Sans", *(f for f in _WIDE_SCRIPT_FONTS if f in installed)],
        "font.size": 8,
        "axes.titlesize": 8,
        "axes.labelsize": 8,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": MUTED,
        "axes.linewidth": 0.6,
        "axes.grid": False,
        "legend.frameon": False,
        "legend.fontsize": 7,
        "text.color": INK,
        "text.usetex": False,
        "text.parse_math": True,  # so that an escaped dollar sign is drawn as one
        "pdf.fonttype": 42,  # many publishers refuse Type 3 fonts
    }
    with mpl.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


def panels(
    height: float,
    rows: int = 1,
    columns: int = 1,
    *,
    width: float = WIDTH,
    heights: Sequence[float] | None = None,
) -> tuple[Figure, list[Axes]]:
    figure = NotebookFigure(figsize=(width, height), layout="constrained")
    FigureCanvasAgg(figure)
    axes = list(figure.subplots(rows, columns, squeeze=False, height_ratios=heights).flat)
    for panel in axes:
        panel.tick_params(labelsize=7, length=2, width=0.6, color=MUTED)
    return figure, axes


def label(text: object, width: int = 40, lines: int = 1) -> str:
    """Wrapped and cut to fit, with no dollar sign left to start a formula."""
    wrapped = textwrap.wrap(one_line(text), width) if lines > 1 else [one_line(text, width)]
    if len(wrapped) > lines:
        wrapped[lines - 1 :] = [one_line(" ".join(wrapped[lines - 1 :]), width)]
    return "\n".join(wrapped).replace("$", r"\$")


def name_rows(axes: Axes, names: Sequence[str], width: int = 40, lines: int = 1) -> None:
    """One name to a row, the first on top."""
    axes.set_yticks(np.arange(len(names)), [label(name, width, lines) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def name_columns(axes: Axes, names: Sequence[str], width: int = 20) -> None:
    axes.set_xticks(np.arange(len(names)), [label(name, width) for name in names], rotation=90)
    axes.tick_params(axis="x", length=0)


def write_figure(figure: Figure, path: Path) -> None:
    kind = path.suffix.removeprefix(".")
    # Without a date, the same result gives the same file.
    metadata = {"CreationDate": None} if kind == "pdf" else None
    with paper_style(), replacing(path) as scratch:
        figure.savefig(scratch, format=kind, dpi=200, metadata=metadata)
        # The first drawing settled the layout, which is half the cost of each further one.
        figure.set_layout_engine(None)
