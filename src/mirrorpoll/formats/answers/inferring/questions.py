"""One questionnaire for tables that come without any."""

from collections.abc import Collection, Sequence

import numpy as np

from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.formats.answers.decoding import SHAPES_HINT
from mirrorpoll.formats.answers.diagnostic_log import DiagnosticLog
from mirrorpoll.formats.answers.inferring.non_questions import reason_by_name, reason_by_values
from mirrorpoll.formats.answers.inferring.options import infer_question
from mirrorpoll.formats.answers.matching import keys
from mirrorpoll.formats.answers.shapes.base import ROLES, TableShape
from mirrorpoll.formats.answers.shapes.counts import CountsShape
from mirrorpoll.formats.answers.shapes.wide import WideShape
from mirrorpoll.formats.tables.table import name_key
from mirrorpoll.survey import InputError, Questionnaire, listing, note

Items = dict[str, Cells]


def guess_questionnaire(
    shapes: Sequence[TableShape], missing: Sequence[str], *, drop_constants: bool
) -> tuple[Questionnaire, list[Items]]:
    """The questions that the first table shares with any other, and each table's cells for them."""
    log, missing_keys = DiagnosticLog(), keys(missing)
    mapped = {key for shape in shapes for key in shape.reader.mapped}
    names = _candidates(shapes, log)
    held = [shape.items(names) for shape in shapes]
    for shape, theirs in zip(shapes[1:], held[1:], strict=True):
        drop_shared_columns(shapes[0], held[0], shape, theirs)
    questions = []
    for name in names:
        items = [reader[name] for reader in held if name in reader]
        forced = name_key(name) in mapped
        if len(shapes) > 1 and len(items) == 1:
            continue
        if reason := None if forced else _reason(name, items[0], missing_keys):
            log.note(f"Left out as {reason}: {{}}.", name)
            continue
        own = DiagnosticLog()
        question = infer_question(name, items, missing_keys, own)
        if question is None:
            log.note("Left out as empty: {}.", name)
        elif drop_constants and len(question.options) < 2 and not forced and items[0].rows is None:
            log.note("Left out as the same in every row that has an answer: {}.", name)
        else:
            questions.append(question)
            log.add(own)
    if not questions:
        raise _no_questions(shapes, log)
    lead = f"Without a questionnaire, the questions come from the data: {len(questions):,} in all."
    questionnaire = Questionnaire(
        tuple(questions), inferred=True, diagnostics=(note("inferred", lead), *log.diagnostics)
    )
    return questionnaire, [
        {n: i for n, i in reader.items() if n in questionnaire} for reader in held
    ]


def drop_shared_columns(
    humans: TableShape, theirs: Items, simulated: TableShape, items: Items
) -> None:
    """In a table with both sides, an unmapped question is only the people's own answer."""
    second = simulated.reader
    if not items or not _on_same_rows(humans, simulated):
        return
    shared = [n for n, item in items.items() if n in theirs and item.same_cells_as(theirs[n])]
    if len(shared) == len(items):
        second.log.warn(
            "both sides are read from the same cells, so their agreement means nothing. Tell "
            "them apart with --where and --simulated-where, or --simulated-column NAME=COLUMN."
        )
    else:
        for name in shared:
            del items[name]
        if shared:
            second.log.note("left out what both sides would read from one column: {}.", *shared)


def _on_same_rows(humans: TableShape, simulated: TableShape) -> bool:
    first, second = humans.reader, simulated.reader
    if not first.source.same_data_as(second.source):
        return False
    if isinstance(humans, CountsShape) and isinstance(simulated, CountsShape):
        if humans.amount != simulated.amount:
            return False
    # Without filters on one side, its rows include the other's.
    elif isinstance(simulated, WideShape) and not (first.filters and second.filters):
        return True
    return np.array_equal(humans.selection.kept, simulated.selection.kept)


def _candidates(shapes: Sequence[TableShape], log: DiagnosticLog) -> list[str]:
    first, *others = shapes
    flagged = {name_key(name) for shape in shapes for name in _flagged(shape)}
    names = [name for name in first.names() if name_key(name) not in flagged]
    if not others:
        return names
    theirs = {
        name_key(n): n for shape in others for n in shape.names() if name_key(n) not in flagged
    }
    own = set(map(name_key, names))
    for shape in shapes:
        _check_mapped_on_both(shape, own & theirs.keys() | flagged, shapes)
    lonely = [name for name in names if name_key(name) not in theirs]
    lonely += [name for key, name in theirs.items() if key not in own]
    if lonely:
        log.note("Left out as only one side has them: {}.", *lonely)
    return [name for name in names if name_key(name) in theirs]


def _flagged(shape: TableShape) -> list[str]:
    reader = shape.reader
    by_flag = [name for name, column in reader.names.items() if column in reader.flagged_columns]
    roles = [role for role in ("respondent", "simulator") if role in reader.mapped]
    return [*by_flag, *roles, *(reader.attributes or ())]


def _check_mapped_on_both(
    shape: TableShape, known: Collection[str], shapes: Sequence[TableShape]
) -> None:
    reader = shape.reader
    for name, column in (reader.source.columns or {}).items():
        if name_key(name) not in known and name_key(name) not in ROLES:
            other = shapes[0] if reader.simulated else shapes[-1]
            raise InputError(
                f"{reader.flag('column')} calls {column!r} {name!r}, but "
                f"{other.reader.file.source} has no {name!r}. Map it there too: "
                f"{other.reader.flag('column')} {name}=COLUMN."
            )


def _reason(name: str, item: Cells, missing: frozenset[str]) -> str | None:
    if item.listed:
        return None
    by_name = reason_by_name(name, item.table.platform) if item.rows is None else None
    return by_name or reason_by_values(item, missing)


def _no_questions(shapes: Sequence[TableShape], log: DiagnosticLog) -> InputError:
    sources = listing(dict.fromkeys(shape.reader.file.source for shape in shapes))
    if not len(shapes[0].selection.table.frame):
        return InputError(
            f"{shapes[0].reader.file.source} has no rows. Export it with its answers."
        )
    return InputError(
        f"Found no {'shared ' * (len(shapes) > 1)}questions in {sources}. "
        f"{' '.join(log.notes)} Give a --questionnaire, or name the questions with --column "
        f"and --simulated-column NAME=COLUMN. {SHAPES_HINT}"
    )
