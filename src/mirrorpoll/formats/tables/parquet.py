"""Read Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mirrorpoll.formats import limits
from mirrorpoll.formats.files import unreadable
from mirrorpoll.formats.tables.frames import text_frame
from mirrorpoll.formats.tables.table import Table, TableFile, column_names


def open_parquet(path: Path) -> TableFile:
    with _opened(path) as file:
        stored, rows = file.schema_arrow.names, file.metadata.num_rows
    names = column_names(stored, str(path))
    stored_as = dict(zip(names, stored, strict=True))

    def load(columns: Sequence[str]) -> Table:
        limits.check_size(str(path), rows, len(columns))
        with _opened(path) as file:
            read = file.read([stored_as[name] for name in columns])
        # Integers with nulls stay integers, so that long identifiers keep every digit.
        values = {n: read[stored_as[n]].to_pandas(types_mapper=_nullable) for n in columns}
        return Table(str(path), names, text_frame(pd.DataFrame(values, pd.RangeIndex(rows))))

    return TableFile(str(path), names, load)


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise unreadable(path, "a Parquet file", error) from None


def _nullable(kind: pa.DataType) -> pd.ArrowDtype | None:
    return pd.ArrowDtype(kind) if pa.types.is_integer(kind) else None
