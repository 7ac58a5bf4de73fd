"""Tables in which one respondent seems to answer more than once."""

from collections.abc import Iterable

import numpy as np

from mirrorpoll.formats.answers.row_keys import Indices, combined, numbered
from mirrorpoll.formats.answers.source_reader import Selection, SourceReader, rows_of
from mirrorpoll.formats.answers.spellings import is_number
from mirrorpoll.survey import InputError, listing

_MOST_COLUMNS_SEARCHED = 40
_MOST_KINDS = 50


class DistinguishingColumn:
    """A column, such as a wave or a model's name, that tells repeated rows apart.

    `keys` numbers the rows, equal for repeats. `column` is empty if no unused column does it.
    """

    def __init__(
        self, reader: SourceReader, selection: Selection, keys: Indices, used: Iterable[str]
    ) -> None:
        self.reader, self.column, self.values = reader, "", [""]
        taken = {*used, *reader.flagged_columns}
        others = [column for column in reader.file.names if column not in taken]
        table = rows_of(reader.file.load(others[:_MOST_COLUMNS_SEARCHED]), selection.kept)
        distinct = len(np.unique(keys))
        most_repeats = np.unique(keys, return_counts=True)[1].max(initial=0)
        best = (0, 0, 0)
        for column in table.frame.columns:
            values = table.cells(column)[0]
            if len(values) <= _MOST_KINDS:
                gain = int(combined(keys, numbered(table, column)).max()) + 1 - distinct
                # Prefer names to numbers, then more repeats told apart, then fewer values.
                score = (not all(map(is_number, values)), gain, -len(values))
                # Far more values than repeats would be an answer, not a wave or a model.
                if gain and len(values) <= 2 * most_repeats and score > best:
                    best, self.column, self.values = score, column, values

    def refuse_mixed_simulators(self, found: str) -> None:
        """Names, unlike numbered repetitions, suggest different models, unless they form groups."""
        holds_names = self.column and not all(map(is_number, self.values))
        if holds_names and not self.reader.is_attribute(self.column):
            raise InputError(
                f"{self.reader.file.source}: {found} {self.cure} If they are different simulators, "
                f"add --simulated-column simulator={self.column}."
            )

    @property
    def cure(self) -> str:
        flag = self.reader.flag("where")
        if not self.column:
            return f"Remove the repeats, or keep one set of rows with {flag} COLUMN=VALUE."
        # No value is suggested, since the first may well be the other side's.
        return (
            f"The column {self.column!r} tells them apart ({listing(self.values, 4)}): keep one "
            f"kind with {flag} {self.column}=VALUE."
        )
