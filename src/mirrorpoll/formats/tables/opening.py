"""Choose the reader for a table by the file's ending."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import pandas as pd

from mirrorpoll.formats.files import checked_file, content_suffix, is_compressed
from mirrorpoll.formats.tables.frames import open_frame
from mirrorpoll.formats.tables.table import Table, TableFile
from mirrorpoll.survey import InputError

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
LABELLED_SUFFIXES = {".sav", ".zsav", ".dta"}  # SPSS and Stata
_PARQUET = {".parquet", ".pq"}
_JSON = {".jsonl", ".ndjson", ".json"}
_OTHER = {".rds", ".rdata", ".rda", ".sas7bdat", ".xpt", ".por", ".pkl", ".pickle", ".feather"}
_OTHER |= {".qsf", ".yaml", ".yml", ".sqlite", ".numbers", ".docx", ".pdf", ".zst", ".7z", ".tar"}


def read_table(
    source: str | PathLike[str] | pd.DataFrame,
    *,
    encoding: str | None = None,
    columns: Iterable[str] | None = None,
) -> Table:
    """A table in any format. With `columns`, only those of them that the file has are loaded."""
    file, wanted = open_table(source, encoding=encoding), None if columns is None else [*columns]
    file.refuse_shared(wanted)
    return file.load(wanted)


def open_table(
    source: str | PathLike[str] | pd.DataFrame, *, encoding: str | None = None
) -> TableFile:
    """A table's header, and the means to load its columns. `book.xlsx#Name` picks a sheet."""
    if isinstance(source, pd.DataFrame):
        return open_frame(source)
    path, sheet = _split_sheet(Path(source).expanduser())
    suffix = content_suffix(checked_file(path))
    if is_compressed(path) and suffix in _WORKBOOKS | LABELLED_SUFFIXES | _PARQUET:
        raise InputError(f"{path} is a compressed {suffix} file. Unpack it first.")
    if suffix in _OTHER:
        raise InputError(
            f"{path} is not in a format that tables are read from. Save the data as .csv, .xlsx, "
            ".parquet, .jsonl, .sav or .dta."
        )
    # Each format's library is imported only when a file needs it.
    if suffix in _WORKBOOKS:
        from mirrorpoll.formats.tables.excel import open_workbook

        return open_workbook(path, sheet)
    if suffix in LABELLED_SUFFIXES:
        from mirrorpoll.formats.tables.spss_stata import open_spss_stata

        return open_spss_stata(path, encoding)
    if suffix in _PARQUET:
        from mirrorpoll.formats.tables.parquet import open_parquet

        return open_parquet(path)
    if suffix in _JSON:
        from mirrorpoll.formats.tables.json_lines import open_json

        return open_json(path, encoding)
    from mirrorpoll.formats.tables.delimited import open_delimited

    return open_delimited(path, encoding)


def _split_sheet(path: Path) -> tuple[Path, str | None]:
    name, _, sheet = path.name.partition("#")
    if sheet and Path(name).suffix.lower() in _WORKBOOKS and not path.exists():
        return path.with_name(name), sheet
    return path, None
