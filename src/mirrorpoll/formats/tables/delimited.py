"""Read CSV and TSV files."""

import csv
import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from clevercsv import Detector

from mirrorpoll.formats import limits
from mirrorpoll.formats.tables.arrow_csv import read_regular
from mirrorpoll.formats.tables.sheets import Sheet, open_sheet
from mirrorpoll.formats.tables.table import TableFile
from mirrorpoll.formats.text import read_text
from mirrorpoll.survey import InputError

_SAMPLE_CHARACTERS = 30_000
_NOT_TABLES = {"<!doctype": "a web page", "<html": "a web page", "<?xml": "XML", '{"': "JSON"}
_NOT_TABLES |= {'[{"': "JSON", "version https://git-lfs": "a Git LFS pointer"}


def open_delimited(path: Path, encoding: str | None) -> TableFile:
    text = read_text(path, encoding).replace("\x00", "\ufffd")  # pandas ends a string at a NUL
    sample = text[:_SAMPLE_CHARACTERS]
    for start, kind in _NOT_TABLES.items():
        if sample.lstrip().lower().startswith(start):
            raise InputError(
                f"{path} is not a CSV: it is {kind}. Give it the ending that fits, "
                "or download it again."
            )
    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"]) if sample else None
    # A table of one column has no separator.
    delimiter = (dialect and dialect.delimiter) or ","
    data, ends_mid_line = text.encode(), not text.endswith(("\n", "\r"))
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_CHARACTERS))
    rows = partial(_rows, data, delimiter, path)
    fast_path = partial(read_regular, data, delimiter, path)
    return open_sheet(Sheet(str(path), rows, delimiter, ends_mid_line, fast_path=fast_path))


def _rows(data: bytes, delimiter: str, path: Path) -> Iterator[list[str]]:
    # Lines come from bytes, since StringIO would take four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    ran_out = False

    def watched() -> Iterator[str]:
        nonlocal ran_out
        yield from lines
        ran_out = True

    number = 0
    try:
        for row in csv.reader(watched(), delimiter=delimiter, skipinitialspace=True):
            # A row that comes only after the input has run out ends in an unclosed quote.
            if ran_out:
                raise csv.Error
            number += 1
            yield row
    except csv.Error:
        raise InputError(
            f'{path}, row {number + 1}: a quotation mark (") opens a cell and never closes it. '
            "If the file is cut off, copy it again; otherwise close or remove the mark."
        ) from None
