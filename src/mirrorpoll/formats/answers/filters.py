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
    cells = Cells.of_column(name, table, column)
    labels = _declared_labels(name, questionnaire)
    spelled = [{with_point(text), *filter(None, cells.parts(text))} for text in cells.texts]
    own = [set(map(match_key, spellings)) for spellings in spelled]
    # A code finds the cells that hold its label in the questionnaire, and the reverse.
    counterparts = {**{label: code for code, label in labels.items()}, **labels}
    keep = np.zeros(len(cells.texts), dtype=bool)
    if not isinstance(wanted, Iterable) or isinstance(wanted, str | bytes):
        wanted = [wanted]
    for value in wanted:
        key = match_key(with_point(cell_text(value)))
        # An exact match comes first, since one option's code may be another's label.
        found = [match_key(with_point(text)) == key for text in cells.texts]
        if not any(found):
            found = [key in keys or counterparts.get(key) in keys for keys in own]
        if not any(found):
            known = sorted({spelling for spellings in spelled for spelling in spellings})
            raise InputError(
                f"{table.source}, column {column!r}: no row has the value {cell_text(value)!r}. "
                + suggestion(cell_text(value), known[:2_000])
            )
        keep |= found
    rows: NDArray[np.bool_] = keep[cells.codes]
    return rows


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
