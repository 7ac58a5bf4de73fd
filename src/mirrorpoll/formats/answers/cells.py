"""One question's cells, whatever the shape of the table that holds them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.formats.answers.spellings import (
    is_tag,
    says_no_answer,
    says_not_asked,
    split_label,
)
from mirrorpoll.formats.tables import Table
from mirrorpoll.survey import NO_ANSWER, NOT_ASKED, as_code, as_number, match_key


@dataclass(frozen=True, eq=False)
class Cells:
    """Stored as distinct texts and an index into them, so that each text is interpreted once."""

    name: str
    table: Table
    column: str
    texts: list[str]
    codes: NDArray[Any]  # for each cell, an index into `texts`
    rows: NDArray[np.intp] | None = None  # the cells' positions in the table; None: all
    wording: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)  # the file's own, code -> label
    declared: frozenset[str] = frozenset()  # the file's own missing codes
    holds_codes: bool = False  # known not to hold labels
    listed: bool = False  # `texts` are the options in their order, as in a table of counts

    @classmethod
    def of_column(
        cls, name: str, table: Table, column: str, *, holds_codes: bool = False
    ) -> "Cells":
        labels = table.value_labels.get(column, {})
        return cls(
            name,
            table,
            column,
            *table.cells(column),
            wording=table.wording.get(column, ""),
            labels=labels,
            declared=frozenset(map(as_code, table.missing.get(column, ()))),
            holds_codes=holds_codes or bool(labels),
        )

    @cached_property
    def frequencies(self) -> NDArray[np.intp]:
        return np.bincount(self.codes, minlength=len(self.texts))

    @property
    def positions(self) -> NDArray[np.intp]:
        return np.arange(len(self.codes)) if self.rows is None else self.rows

    def same_cells_as(self, other: "Cells") -> bool:
        """Whether these are the same cells, given that both tables hold the same rows."""
        whole_columns = self.rows is None and other.rows is None
        return self.column == other.column and (
            whole_columns or np.array_equal(self.positions, other.positions)
        )

    def place(self, text: int) -> str:
        """Where `texts[text]` first occurs."""
        cell = int(np.argmax(self.codes == text))
        if self.rows is None:
            return self.table.place(self.column, cell)
        return f"{self.table.place(self.column, int(self.rows[cell]))}, question {self.name!r}"

    def parts(self, text: str) -> tuple[str, str]:
        """A cell's code, and the label that the file or the cell itself gives it."""
        code = as_code(text)
        if code in self.labels:
            return code, self.labels[code]
        return split_label(text) or (code, "")

    def declared_state(self, text: str) -> int | None:
        """NOT_ASKED or NO_ANSWER if the file itself says that this cell is no answer."""
        code, label = self.parts(text)
        # Stata cannot declare numbers missing, so its users label negative ones.
        negative = bool(label) and (as_number(code) or 0) < 0
        if not (
            code in self.declared
            or is_tag(code)
            or (negative and (says_no_answer(label) or says_not_asked(code, label)))
            or (negative and self._negatives_are_missing)
        ):
            return None
        return self.missing_state(text)

    def missing_state(self, text: str) -> int:
        """What a missing code stands for."""
        return NOT_ASKED if says_not_asked(*self.parts(text)) else NO_ANSWER

    def is_among(self, text: str, keys: frozenset[str]) -> bool:
        """Whether a cell, its code or its label is one of these `match_key`s."""
        return bool(keys) and any(p and match_key(p) in keys for p in (text, *self.parts(text)))

    @cached_property
    def _negatives_are_missing(self) -> bool:
        """True if no label is for 0, as a bipolar scale's is, and a negative one says "missing"."""
        numbers = {n: label for c, label in self.labels.items() if (n := as_number(c)) is not None}
        below = [label for number, label in numbers.items() if number < 0]
        return 0 not in numbers and any(says_no_answer(b) or says_not_asked(b) for b in below)
