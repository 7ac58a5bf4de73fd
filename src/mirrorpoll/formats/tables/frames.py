"""Turn a DataFrame's typed values into a table of text."""

from collections.abc import Sequence
from datetime import datetime, time

import numpy as np
import pandas as pd

from mirrorpoll.formats import limits
from mirrorpoll.formats.tables.table import Table, TableFile, column_names, text_column
from mirrorpoll.survey import Diagnostic


def cell_text(value: object) -> str:
    """A value as it would be typed: `2` for 2.0, and nothing for a null."""
    if isinstance(value, str):
        return value
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


def text_frame(frame: pd.DataFrame, index: pd.Index | None = None) -> pd.DataFrame:
    """Every column as a categorical of text. Rows are numbered from 1 unless `index` is given."""
    columns = {name: as_text(values) for name, values in frame.items()}
    return pd.DataFrame(columns, index=pd.RangeIndex(1, len(frame) + 1) if index is None else index)


def as_text(values: pd.Series) -> pd.Categorical:
    try:
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
    except TypeError:  # cells that hold lists
        codes, distinct = pd.factorize(values.map(cell_text))
    # As NumPy values, so that a float32's 0.1 is spelled 0.1.
    plain = distinct.to_numpy() if distinct.dtype == np.float32 else distinct
    return text_column(codes, [cell_text(value) for value in plain])


def open_frame(
    frame: pd.DataFrame, source: str = "The DataFrame", diagnostics: tuple[Diagnostic, ...] = ()
) -> TableFile:
    """A DataFrame as a table. A named index counts as a column."""
    labels = frame.index.to_flat_index()
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    names = column_names(list(frame.columns), source)
    frame = frame.set_axis(list(names), axis="columns")

    def load(columns: Sequence[str]) -> Table:
        limits.check_size(source, len(frame), len(columns))
        return Table(
            source, names, text_frame(frame[list(columns)], labels), diagnostics=diagnostics
        )

    return TableFile(source, names, load)
