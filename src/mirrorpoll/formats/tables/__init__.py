"""Any tabular file as columns of text, with the file's own wording, labels and missing codes."""

from mirrorpoll.formats.tables.opening import open_table, read_table
from mirrorpoll.formats.tables.table import Table, TableFile

__all__ = ["Table", "TableFile", "open_table", "read_table"]
