"""Which rows a filter keeps."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.formats.answers.spellings import with_point
from mirrorpoll.formats.tables import Table
from mirrorpoll.formats.tables.frames import cell_text
from mirrorpoll.formats.tables.table import name_key
from mirrorpoll.survey import InputError, Questionnaire, match_key, suggestion


def matching_rows(
    table: Table, name: str, column: str, wanted: object, questionnaire: Questionnaire | None
) -> NDArray[np.bool_]:
    """The rows that hold any wanted value, which may be a code or a label."""
    item = Cells.of_column(name, table, column)
    labels = _declared_labels(name, questionnaire)
    cells = [{with_point(text), *filter(None, item.parts(text))} for text in item.texts]
    own = [set(map(match_key, spellings)) for spellings in cells]
    # The questionnaire joins a code to its label in both directions.
    twins = {**{label: code for code, label in labels.items()}, **labels}
    keep = np.zeros(len(item.texts), dtype=bool)
    for value in wanted if _is_list(wanted) else [wanted]:  # type: ignore[attr-defined]
        key = match_key(with_point(cell_text(value)))
        # A value that the cells hold as it is never stands for another.
        found = [match_key(with_point(text)) == key for text in item.texts]
        if not any(found):
            found = [key in keys or twins.get(key) in keys for keys in own]
        if not any(found):
            known = sorted({spelling for spellings in cells for spelling in spellings})
            raise InputError(
                f"{table.source}, column {column!r}: no row has the value {cell_text(value)!r}. "
                + suggestion(cell_text(value), known[:2_000])
            )
        keep |= found
    rows: NDArray[np.bool_] = keep[item.codes]
    return rows


def _is_list(wanted: object) -> bool:
    return isinstance(wanted, Iterable) and not isinstance(wanted, str | bytes)


def _declared_labels(name: str, questionnaire: Questionnaire | None) -> dict[str, str]:
    if questionnaire is None:
        return {}
    pairs = [
        (choice.code, choice.label)
        for question in questionnaire
        if name_key(question.id) == name_key(name) and not question.recode
        for choice in question.choices
    ]
    pairs += questionnaire.trait(name).options.items()
    return {match_key(code): match_key(label) for code, label in pairs}
