"""CSV files that a spreadsheet opens without running anything."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from mirrorpoll.report.files import replacing
from mirrorpoll.report.float_text import float_texts

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r" *[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)? *", re.ASCII)


def inert(value: object) -> object:
    """Text that a spreadsheet would run gets a leading apostrophe. `-1` is a number and stays."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def write_csv(frames: pd.DataFrame | Iterable[pd.DataFrame], path: str | Path) -> None:
    """Write one table, or its parts in turn, as UTF-8. An undefined value is an empty cell.

    The first part sets the columns; a later part may lack some of them. The index is left out.
    """
    parts = [frames] if isinstance(frames, pd.DataFrame) else frames
    columns = None
    with (
        replacing(Path(path)) as scratch,
        scratch.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        for part in parts:
            first = columns is None
            if columns is None:
                columns = part.columns
            elif extra := [name for name in part.columns if name not in columns]:
                raise ValueError(f"{path}: the first part of the table lacks the columns {extra}.")
            lined_up = part if part.columns.equals(columns) else part.reindex(columns=columns)
            # With "\n" alone, older versions of Python leave a cell that holds "\r" unquoted.
            _inert_frame(lined_up).to_csv(file, index=False, header=first, lineterminator="\r\n")


def _inert_frame(frame: pd.DataFrame) -> pd.DataFrame:
    safe = frame.copy(deep=False)
    for place, (_, column) in enumerate(frame.items()):
        if column.dtype == np.float64:
            texts = float_texts(column.to_numpy())
            texts[column.isna()] = ""
            safe.isetitem(place, pd.Series(texts, frame.index, dtype=object))  # type: ignore[arg-type]
        if pd.api.types.is_numeric_dtype(column):
            continue
        codes, values = pd.factorize(column)
        risky = np.array([*(inert(value) is not value for value in values), False])[codes]
        if risky.any():
            cells = column.to_numpy(dtype=object, copy=True)
            cells[risky] = [inert(cell) for cell in cells[risky]]
            safe.isetitem(place, cells)
    safe.columns = pd.Index([inert(name) for name in frame.columns])
    return safe
