"""One file that holds both the people's answers and the simulated ones."""

from dataclasses import replace

from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.formats.answers.shapes.base import TableShape
from mirrorpoll.formats.answers.source import Source
from mirrorpoll.formats.tables.table import name_key


def with_roles_of(humans: Source, simulated: Source) -> Source:
    """The roles of a long table need mapping only once, for the people."""
    if not simulated.same_data_as(humans):
        return simulated
    own = simulated.columns or {}
    roles = {"respondent", "question", "answer"} - set(map(name_key, own))
    lent = {name: to for name, to in (humans.columns or {}).items() if name_key(name) in roles}
    return replace(simulated, columns={**lent, **own})


def drop_shared_cells(
    humans: TableShape, theirs: dict[str, Cells], simulated: TableShape, own: dict[str, Cells]
) -> None:
    """Remove from `own` the questions for which the simulator would read the people's cells."""
    reader = simulated.reader
    if not (own and reader.source.same_data_as(humans.reader.source)):
        return
    if not simulated.shares_rows_with(humans):
        return
    shared = [n for n, cells in own.items() if n in theirs and cells.same_cells_as(theirs[n])]
    if len(shared) == len(own):
        reader.log.warn(
            "same-cells",
            "both sides are read from the same cells, so their agreement means nothing. Tell "
            "them apart with --where and --simulated-where, or --simulated-column NAME=COLUMN.",
        )
        return
    for name in shared:
        del own[name]
        if name_key(name) in map(name_key, reader.wanted.variables):
            continue  # it stays, as an attribute
        reader.log.note(
            "shared-columns",
            "left out what both sides would read from one column: {}.",
            name,
            about=[name],
        )
