"""Weights, counts and shares, as people in different countries write them."""

import re

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.formats.answers.spellings import BLANKS, is_tag
from mirrorpoll.formats.tables import Table
from mirrorpoll.survey import InputError, as_number

_PLAIN = re.compile(r"\d{1,30}(\.\d+)?", re.ASCII)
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
    if (
        table.delimiter != ";"
        and not table.missing.get(column)
        and all(map(_PLAIN.fullmatch, texts))
    ):
        return np.array(texts, dtype=np.float64).take(codes)
    blanks = {*BLANKS, *table.missing.get(column, ())}
    tidy = [
        "" if text.lower() in blanks or is_tag(text) else _tidied(text, percent) for text in texts
    ]
    readings = {mark: np.array([_number(text, mark) for text in tidy]) for mark in _FORMS}
    filled = np.array([bool(text) for text in tidy], dtype=bool)
    unread = {mark: filled & np.isnan(numbers) for mark, numbers in readings.items()}
    mark = min(_FORMS, key=lambda mark: unread[mark][codes].sum())

    def refusal(faulty: NDArray[np.bool_], cause: str) -> InputError:
        row = int(np.argmax(faulty[codes]))
        return InputError(f"{table.place(column, row)}: the {what} {texts[codes[row]]!r} {cause}")

    differing = filled & (readings["."] != readings[","])
    if not (unread["."].any() or unread[","].any()) and differing.any():
        mark = _usual_mark(tidy[int(np.argmax(differing))], table.delimiter, whole)
        if not mark:
            raise refusal(
                differing,
                "may have a decimal mark or a thousands separator. Save the file without "
                "separators, or with another number of decimal places than three.",
            )
    if unread[mark].any():
        raise refusal(unread[mark], "is not a number written like the others. Correct it.")
    if (negative := readings[mark] < 0).any():
        raise refusal(negative, "is negative. Correct it, or set it to 0 to leave the row out.")
    numbers: NDArray[np.float64] = readings[mark][codes]
    return numbers


def _tidied(text: str, percent: bool) -> str:
    bare = text.removesuffix("%").strip() if percent else text
    return _GAPS.sub("", bare).replace("−", "-") or text


def _number(text: str, mark: str) -> float:
    if not _FORMS[mark].fullmatch(text):
        return np.nan
    number = as_number(text.replace("," if mark == "." else ".", "").replace(",", "."))
    return np.nan if number is None else number


def _usual_mark(example: str, delimiter: str, whole: bool) -> str:
    """The decimal mark of a column in which every number, like 1,234, can be read both ways."""
    if "." in example:
        return "" if whole and delimiter == ";" else "."
    if delimiter == ";":
        return "" if whole else ","
    return "." if whole else ""
