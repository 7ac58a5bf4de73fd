"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from mirrorpoll.formats import limits
from mirrorpoll.formats.tables.binary import unreadable
from mirrorpoll.formats.tables.frames import cell_text
from mirrorpoll.formats.tables.rows import Sheet, open_sheet
from mirrorpoll.formats.tables.table import TableFile
from mirrorpoll.survey import InputError, listing, suggestion


def open_workbook(path: Path, sheet_name: str | None) -> TableFile:
    """The named sheet, or else the first visible one that holds a table."""
    try:
        _check_unpacked_size(path)
        with CalamineWorkbook.from_path(path) as book:
            names = _candidates(book, path, sheet_name)
            sheets = [book.get_sheet_by_name(name) for name in names]
    except (CalamineError, OSError, zipfile.BadZipFile) as error:
        raise unreadable(path, "a workbook", error) from None
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1]
    sheet, *others = tables or [max(sheets, key=lambda sheet: sheet.height)]
    limits.check_size(str(path), sheet.height, sheet.width)
    warning = (
        f"{path}: read the sheet {sheet.name!r} and not {listing(repr(s.name) for s in others)}. "
        f"To read another, write {path.name}#SHEET."
    )
    source = f"{path}#{sheet.name}" if len(sheets) > 1 or sheet_name else str(path)
    return open_sheet(Sheet(source, lambda: _rows(sheet), warnings=(warning,) if others else ()))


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


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    # Rows start at the sheet's first, so their numbers are those on the screen.
    if sheet.start is not None:
        for row in sheet.iter_rows():
            yield [cell_text(cell) for cell in row]
