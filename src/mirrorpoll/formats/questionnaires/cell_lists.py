"""Lists as people type them into one cell: `1=Agree; 2=Disagree`, `Yes | No`, `0 to 10`."""

import json
import re
from collections.abc import Iterable
from typing import Any

from mirrorpoll.formats.limits import MAX_OPTIONS
from mirrorpoll.survey import InputError, as_code, as_number

_NUMBER = r"[-−+]?[0-9]+(?:\.[0-9]+)?"
# A code and its label: `1=Yes`, `1) Yes`, `1: Yes`, `1. Yes`, `1 - Yes` or `a=Yes`.
# The lookarounds keep `18-29`, `9:30` and `1.5 hours` whole, as labels.
_CODED = re.compile(
    rf"(?P<code>{_NUMBER}|\w{{1,3}}(?=\s*=))\s*"
    r"(?:=|\)|:(?![0-9])|\.(?=\s)|(?<=\s)[-–](?=\s+[^\W\d]))\s*(?P<label>\S.*)",
    re.DOTALL,
)
_COMMA_BEFORE_CODE = re.compile(rf",(?=\s*{_NUMBER}\s*[=:)])")
_RANGE = re.compile(r"(-?[0-9]{1,6})\s*(?:to|\.\.\.?|…|[-–])\s*(-?[0-9]{1,6})", re.IGNORECASE)


def split_cell(cell: str) -> list[str]:
    """The items of a cell: split at line breaks, else at `|`, else at `;`, else at commas."""
    if cell.startswith("[") and cell.endswith("]"):
        return _json_items(cell)
    separator = next((mark for mark in "\n|;" if mark in cell), None)
    if separator:
        parts = cell.split(separator)
        if separator == "\n":  # lines may also end in a separator
            parts = [part.strip().rstrip(";|") for part in parts]
    elif _CODED.fullmatch(cell):
        parts = _COMMA_BEFORE_CODE.split(cell)
    elif (ends := _RANGE.fullmatch(cell)) and 0 < int(ends[2]) - int(ends[1]) < MAX_OPTIONS:
        parts = [str(point) for point in range(int(ends[1]), int(ends[2]) + 1)]
    else:
        parts = cell.split(",")
    return [part.strip() for part in parts if part.strip()]


def _json_items(cell: str) -> list[str]:
    try:
        items = json.loads(cell, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        items = [None]
    if not all(isinstance(item, str) for item in items):
        raise InputError(
            f"{cell[:60]!r} is not a JSON list of labels. Write it like `Agree; Disagree`."
        )
    return [item.strip() for item in items]


def choices_in(items: list[str]) -> list[Any]:
    """Labels alone, or a code and a label for each item if the items have codes."""
    coded = [_CODED.fullmatch(item) for item in items]
    if not any(coded):
        return items
    choices = []
    for item, match in zip(items, coded, strict=True):
        if not match and as_number(item) is None:
            raise InputError(
                f"The option {item[:60]!r} has no code, but others in its list have. Write each "
                "as `code=label`, and separate them with `|` if a label holds a `;`."
            )
        choices.append(match.groupdict() if match else {"code": item, "label": as_code(item)})
    return choices


def pairs_in(items: Iterable[str], column: str, example: str) -> dict[str, str]:
    """Items of the form `left=right`."""
    pairs: dict[str, str] = {}
    for item in filter(str.strip, items):
        left, *right = (side.strip() for side in re.split(r"==?|:", item, maxsplit=1))
        if not left or not any(right) or left in pairs:
            raise InputError(
                f"`{column}` holds {item.strip()[:60]!r}. "
                f"Write it like `{example}`, naming each once."
            )
        pairs[left] = right[0]
    return pairs
