"""Which shape a table has, going by the names of its columns."""

from collections.abc import Sequence

from mirrorpoll.formats.answers.shapes.base import ROLES, SHAPES_HINT, TableShape
from mirrorpoll.formats.answers.shapes.counts import CountsShape
from mirrorpoll.formats.answers.shapes.long import LongShape
from mirrorpoll.formats.answers.shapes.wide import WideShape
from mirrorpoll.formats.answers.source_reader import SIMULATOR, SourceReader
from mirrorpoll.formats.tables.table import name_key
from mirrorpoll.survey import InputError, listing

# Other names for the roles, which show that a table has another shape than it seems to
_COUNTS = ("count", "n", "freq", "frequency")
_SHARES = ("share", "percent", "percentage", "pct", "%")
_ANSWERS = ("response", "value", "choice")


def shape_of(reader: SourceReader) -> TableShape:
    """Wide, unless columns have the names, their own or mapped, of another shape's roles."""
    asked = set(map(name_key, reader.questionnaire.ids)) if reader.questionnaire else set()
    roles = {role for role in ROLES if reader.column(role) or role in reader.mapped} - asked
    needed = [*(reader.attributes or ()), *(ROLES if "question" in roles else [SIMULATOR])]
    reader.file.refuse_shared(name for name in needed if name_key(name) not in reader.mapped)
    if {"question", "option"} <= roles and roles & {"count", "share", "n"}:
        return CountsShape(reader)
    if {"question", "answer"} <= roles:
        long = LongShape(reader)
        if long.identifier is None and (amount := _first_of(reader, _COUNTS + _SHARES)):
            role = "count" if amount in _COUNTS else "share"
            flag = reader.flag("column")
            raise InputError(
                f"{reader.file.source} has a column {amount!r} and no respondents, so it looks "
                f"like a table of counts. Name its columns option and {role}, or add "
                f"{flag} option={long.answer}"
                f"{f' {flag} {role}={amount}' * (amount != role)}. If each row is one person's "
                f"answer, add {flag} respondent=COLUMN."
            )
        return long
    if "question" in roles and (
        "question" in reader.mapped
        or roles & {"respondent", "option"}
        or _first_of(reader, _ANSWERS)
    ):
        raise InputError(
            f"{reader.file.source} names a question in each row, but not what was answered. "
            f"{SHAPES_HINT} Map other names with {reader.flag('column')}, as in answer=COLUMN. "
            f"Its columns are {listing(reader.file.names)}."
        )
    return WideShape(reader)


def _first_of(reader: SourceReader, names: Sequence[str]) -> str | None:
    return next((name for name in names if reader.column(name)), None)
