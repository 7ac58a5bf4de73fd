"""Read Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import reduce
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from mirrorpoll.formats import limits
from mirrorpoll.formats.files import unreadable
from mirrorpoll.formats.tables.frames import cell_text
from mirrorpoll.formats.tables.sheets import Sheet, open_sheet
from mirrorpoll.formats.tables.table import TableFile
from mirrorpoll.survey import InputError, listing, suggestion, warning

_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


def open_workbook(path: Path, sheet_name: str | None) -> TableFile:
    """The named sheet, or else the first visible one that holds a table."""
    try:
        _check_unpacked_size(path)
        with CalamineWorkbook.from_path(path) as book:
            names = _candidates(book, path, sheet_name)
            sheets = [book.get_sheet_by_name(name) for name in names]
    except (CalamineError, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise unreadable(path, "a workbook", error) from None
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1]
    sheet, *others = tables or [max(sheets, key=lambda sheet: sheet.height)]
    limits.check_size(str(path), sheet.height, sheet.width)
    unread = warning(
        "several-sheets",
        f"{path}: read the sheet {sheet.name!r} and not {listing(repr(s.name) for s in others)}. "
        f"To read another, write {path.name}#SHEET.",
    )
    source = f"{path}#{sheet.name}" if len(sheets) > 1 or sheet_name else str(path)
    return open_sheet(Sheet(source, lambda: _rows(sheet), diagnostics=(unread,) if others else ()))


def _candidates(book: CalamineWorkbook, path: Path, wanted: str | None) -> list[str]:
    if wanted is None:
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        return visible or book.sheet_names
    if named := [name for name in book.sheet_names if name.casefold() == wanted.casefold()]:
        return named
    raise InputError(f"{path} has no sheet {wanted!r}. {suggestion(wanted, book.sheet_names)}")


def _check_unpacked_size(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            limits.check_bytes(path, sum(member.file_size for member in archive.infolist()))
            for name in archive.namelist():
                if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                    _check_area(path, archive.read(name))


def _check_area(path: Path, sheet: bytes) -> None:
    """Refuse a sheet with a far-off cell, since calamine allocates every blank cell up to it."""
    declared = _DIMENSION.search(sheet, 0, 5_000)
    if declared and _area(declared[1], declared[2]) <= limits.MAX_SHEET_CELLS:
        return
    # Formatting alone can inflate the declared area, so look at the cells that have content.
    column, row = b"A", b"1"
    for cell in _FILLED_CELL.finditer(sheet):
        column, row = max(column, cell[1], key=lambda letters: (len(letters), letters)), cell[2]
    if _area(column, row) > limits.MAX_SHEET_CELLS:
        raise InputError(
            f"{path} has a sheet that reaches column {column.decode()} and row {row.decode()}, "
            f"past the limit of {limits.MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it "
            "as a CSV."
        )


def _area(column: bytes, row: bytes) -> int:
    """The number of cells from A1 to a cell such as `b"XFD", b"12"`."""
    return reduce(lambda number, letter: number * 26 + letter - 64, column, 0) * int(row)


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    # Rows start at the sheet's first, so their numbers are those on the screen.
    if sheet.start is not None:
        for row in sheet.iter_rows():
            yield [cell_text(cell) for cell in row]
