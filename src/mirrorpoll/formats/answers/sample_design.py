"""Weights, strata and clusters from their columns."""

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.formats.answers.numbers import read_numbers
from mirrorpoll.formats.answers.row_keys import Indices, numbered
from mirrorpoll.formats.answers.source_reader import Selection, SourceReader
from mirrorpoll.formats.tables import Table
from mirrorpoll.survey import Design, InputError


def read_weights(
    reader: SourceReader, table: Table, needed: NDArray[np.bool_]
) -> NDArray[np.float64] | None:
    """Each row's weight. Every row that is `needed`, since it holds answers, must have one."""
    if (column := reader.design_columns.get("weight")) is None:
        return None
    weights = read_numbers(table, column, "weight")
    if len(lacking := np.flatnonzero(np.isnan(weights) & needed)):
        cell = table.frame[column].iloc[lacking[0]]
        raise InputError(
            f"{table.place(column, lacking[0])}: the weight {cell!r} "
            f"is blank or missing, as it is in {len(lacking):,} of {len(weights):,} rows. Fill it "
            f"in, set it to 0 to leave a row out, or filter with {reader.flag('where')}."
        )
    weights = np.nan_to_num(weights)
    if not weights.any():
        raise InputError(f"{table.source}, column {column!r}: every weight is 0. Name another.")
    if not reader.source.weight and (weights[needed] != 1).any():
        reader.log.note("weighted", "weighted by {}.", column)
    return weights


def read_design(
    reader: SourceReader, selection: Selection, rows: Indices, person: Indices | None = None
) -> Design | None:
    """The design of the respondents at `rows` of the selection, as a domain of the whole table.

    `person` numbers the whole table's rows by respondent, where one respondent has several.
    """
    whole = selection.whole
    named = {role: c for role, c in reader.design_columns.items() if role != "weight"}
    units = {role: numbered(whole, column) for role, column in named.items()}
    if not units and person is None:
        return None
    placed = np.ones(len(whole.frame), dtype=bool)
    for role, numbers in units.items():
        placed &= numbers >= 0
        if len(blank := selection.kept[numbers[selection.kept] < 0]):
            raise InputError(
                f"{whole.place(named[role], blank[0])}: `{role}` is blank or missing, as it is in "
                f"{len(blank):,} rows. Fill it in, or filter with {reader.flag('where')}."
            )
    strata, psu = units.get("strata"), units.get("psu", person)
    design = Design.from_columns(
        int(placed.sum()),
        None if strata is None else strata[placed],
        None if psu is None else psu[placed],
    )
    return design.take((np.cumsum(placed) - 1)[selection.kept[rows]])
