"""Tables as Markdown and LaTeX, with every label kept as text.

pandas' `to_markdown` escapes nothing, so a label's `|` would start a column, and its `Styler`
leaves `[`, `<` and `|` for LaTeX to misread. Escaping is most of this file.
"""

import math
import re

import pandas as pd

from mirrorpoll.report.text import one_line

# An underscore inside a word means nothing in Markdown, so `tvd_floor` stays readable.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|$~&{}]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, the line break before it would take these as its own arguments.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    }
)


def to_markdown(frame: pd.DataFrame, *, digits: int = 3) -> str:
    """A pipe table. Numbers align right, and an undefined value is an empty cell."""
    rows, numeric = _cells(frame, digits)
    rows = [[_MARKDOWN.sub(r"\\\g<0>", cell) for cell in row] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    layout = list(zip(widths, numeric, strict=True))
    rows.insert(1, ["-" * (width - 1) + (":" if right else "-") for width, right in layout])

    def line(row: list[str]) -> str:
        cells = (
            cell.rjust(width) if right else cell.ljust(width)
            for cell, (width, right) in zip(row, layout, strict=True)
        )
        return f"| {' | '.join(cells)} |\n"

    return "".join(map(line, rows))


def to_latex(frame: pd.DataFrame, *, digits: int = 3) -> str:
    """A `tabular` with the rules of the `booktabs` package."""
    rows, numeric = _cells(frame, digits)
    header, *body = (" & ".join(map(_latex_cell, row)) + r" \\" for row in rows)
    alignment = "".join("r" if right else "l" for right in numeric)
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _latex_cell(cell: str) -> str:
    if re.fullmatch(r"-\d+(\.\d+)?", cell):
        return f"$-${cell[1:]}"
    escaped = cell.translate(_LATEX)
    # booktabs' rules would likewise take an opening parenthesis.
    return f"{{}}{escaped}" if escaped.startswith("(") else escaped


def _cells(frame: pd.DataFrame, digits: int) -> tuple[list[list[str]], list[bool]]:
    """The header and the rows as text, and which columns hold numbers."""
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index()
    columns = [
        [_heading(name), *(_cell(value, digits) for value in column)]
        for name, column in frame.items()
    ]
    numeric = [dtype.kind in "iuf" for dtype in frame.dtypes]
    return [list(row) for row in zip(*columns, strict=True)], numeric


def _heading(name: object) -> str:
    return one_line(" ".join(map(str, name)) if isinstance(name, tuple) else name)


def _cell(value: object, digits: int) -> str:
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        # Rounding must not turn a small p-value into an impossible one.
        if 0 < value < 0.5 * 10**-digits:
            return f"<{10**-digits:.{digits}f}"
        return f"{value:z.{digits}f}"
    return "" if value is None or value is pd.NA else one_line(value)
