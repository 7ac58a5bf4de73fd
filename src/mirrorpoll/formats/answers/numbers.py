"""Numbers, as people in different countries write them."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.formats.answers.spellings import BLANKS, is_tag
from mirrorpoll.formats.tables import Table
from mirrorpoll.survey import InputError, as_number

_PLAIN = re.compile(r"-?\d{1,30}(\.\d+)?", re.ASCII)
_GAPS = re.compile(r"(?<=\d)[\s'’](?=\d{3}(\D|$))")
_FORMS = {
    ".": re.compile(r"[-+]?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?([eE][-+]?\d+)?", re.ASCII),
    ",": re.compile(r"[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?", re.ASCII),
}


def read_numbers(
    table: Table, column: str, what: str, *, whole: bool = False, percent: bool = False
) -> NDArray[np.float64]:
    """A column of numbers that are not negative, NaN where it is blank.

    `whole` says that they are usually whole, and `percent` that they may end in %.
    """
    texts, codes = table.cells(column)
    given = texts
    if table.missing.get(column) or not all(map(_PLAIN.fullmatch, texts)):
        blanks = {*BLANKS, *table.missing.get(column, ())}
        bare = [text.removesuffix("%").strip() or text for text in texts] if percent else texts
        given = [
            "" if text.lower() in blanks or is_tag(text) else own
            for text, own in zip(texts, bare, strict=True)
        ]

    def refusal(place: int, cause: str) -> InputError:
        row = int(np.argmax(codes == place))
        return InputError(f"{table.place(column, row)}: the {what} {texts[place]!r} {cause}")

    numbers = parse_numbers(given, codes, table.delimiter, refusal, whole=whole)
    if (negative := numbers < 0).any():
        cause = "is negative. Correct it, or set it to 0 to leave the row out."
        raise refusal(_first(negative, codes), cause)
    return numbers.take(codes)


def parse_numbers(
    texts: Sequence[str],
    codes: NDArray[Any],
    delimiter: str,
    refusal: Callable[[int, str], InputError],
    *,
    whole: bool | None,
) -> NDArray[np.float64]:
    """Each text's number, NaN if it is empty, with one decimal mark for the whole column.

    `codes` indexes the texts for each row, and `refusal` words the fault of the text at a place.
    `whole` is None if nothing says whether the numbers are whole.
    """
    if delimiter != ";" and all(map(_PLAIN.fullmatch, filter(None, texts))):
        return np.array([text or "nan" for text in texts], dtype=np.float64)
    tidy = [_GAPS.sub("", text).replace("−", "-") for text in texts]
    readings = {mark: np.array([_number(text, mark) for text in tidy]) for mark in _FORMS}
    filled = np.array([bool(text) for text in tidy], dtype=bool)
    unread = {mark: filled & np.isnan(numbers) for mark, numbers in readings.items()}
    mark = min(_FORMS, key=lambda mark: unread[mark][codes].sum())
    differing = filled & (readings["."] != readings[","])
    if not (unread["."].any() or unread[","].any()) and differing.any():
        mark = _usual_mark(tidy[int(np.argmax(differing))], delimiter, whole)
        if not mark:
            raise refusal(
                _first(differing, codes),
                "may have a decimal mark or a thousands separator. Save the file without "
                "separators, or with another number of decimal places than three.",
            )
    if unread[mark].any():
        cause = "is not a number written like the others. Correct it."
        raise refusal(_first(unread[mark], codes), cause)
    return readings[mark]


def _first(faulty: NDArray[np.bool_], codes: NDArray[Any]) -> int:
    """Of the faulty texts, the one that comes first in the column."""
    return int(codes[np.argmax(faulty[codes])])


def _number(text: str, mark: str) -> float:
    if not _FORMS[mark].fullmatch(text):
        return np.nan
    number = as_number(text.replace("," if mark == "." else ".", "").replace(",", "."))
    return np.nan if number is None else number


def _usual_mark(example: str, delimiter: str, whole: bool | None) -> str:
    """The decimal mark of a column in which every number, like 1,234, can be read both ways."""
    if "." in example:
        return "" if whole is not False and delimiter == ";" else "."
    if delimiter == ";":
        return "" if whole else ","
    return "." if whole else ""
