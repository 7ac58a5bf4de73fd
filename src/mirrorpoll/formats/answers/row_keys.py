"""Numbering a table's rows by their values, to group them and to find repeats."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirrorpoll.formats.answers.spellings import NULLS, is_tag, with_point
from mirrorpoll.formats.tables import Table
from mirrorpoll.survey import match_key

Indices = NDArray[np.intp]


def numbered(table: Table, column: str) -> Indices:
    """A number for each different value, whatever its spelling or place. Blanks get -1."""
    texts, codes = table.cells(column)
    blanks = {*NULLS, *table.missing.get(column, ())}
    keys = [None if text.lower() in blanks else _key(text) for text in texts]
    # R's NA is a blank among numbers, and may be a region among names.
    if "na" in keys and all(key in (None, "na") or key[-1:].isdigit() for key in keys):
        keys = [None if key == "na" else key for key in keys]
    numbers: Indices = pd.factorize(np.array(keys, dtype=object), sort=True)[0][codes]
    return numbers


def _key(text: str) -> str | None:
    if text.isascii() and text.isdecimal() and text[0] != "0":
        return text  # most identifiers, which need no tidying
    return None if is_tag(text) else match_key(with_point(text))


def combined(*columns: Indices) -> Indices:
    """A number for each combination of values, in order of appearance."""
    joint = np.zeros(len(columns[0]), dtype=np.intp)
    for column in columns:
        joint = pd.factorize(joint * (column.max(initial=0) + 2) + column + 1)[0]
    return joint


def first_repeat(keys: Indices) -> tuple[int, int] | None:
    """The first two rows with the same key. Negative keys are blanks and never repeat."""
    again = pd.Series(keys).duplicated().to_numpy() & (keys >= 0)
    if not again.any():
        return None
    second = int(np.argmax(again))
    return int(np.argmax(keys == keys[second])), second
