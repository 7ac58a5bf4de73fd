"""The rows of a sheet that lists questions, each as a dict of cells by column."""

import re
from dataclasses import dataclass
from pathlib import Path

from mirrorpoll.formats.limits import MAX_QUESTIONS
from mirrorpoll.formats.tables import TableFile
from mirrorpoll.survey import InputError


@dataclass(frozen=True)
class Row:
    cells: dict[str, str]  # by `header_key`
    place: str  # the file and row, for messages


def header_key(name: str) -> str:
    """`Ask if`, `ask-if` and `ASK_IF` as `ask_if`."""
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))


def rows_of(file: TableFile, path: Path) -> list[Row]:
    """The rows below the header, of which there is at least one."""
    file.refuse_shared()
    names: dict[str, str] = {}
    for name in file.names:
        key = header_key(name) or name
        if names.setdefault(key, name) != name:
            raise InputError(
                f"{path}: the columns {names[key]!r} and {name!r} mean the same. Keep one."
            )
    frame = file.load().frame
    if frame.empty:
        raise InputError(f"{path} has no rows below its header. Add one for each question.")
    if len(frame) > MAX_QUESTIONS:
        raise InputError(
            f"{path} has {len(frame):,} rows, past the limit of {MAX_QUESTIONS:,} questions. "
            "Check that it is the right file, or split it."
        )
    return [
        Row(dict(zip(names, map(_unix_lines, cells), strict=True)), f"{path}, row {number}")
        for number, *cells in frame.itertuples(name=None)
    ]


def _unix_lines(cell: str) -> str:
    return re.sub(r"\r\n?", "\n", cell)
