"""What the three shapes of table have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.formats.answers.sample_design import Indices
from mirrorpoll.formats.answers.source_reader import Selection, SourceReader
from mirrorpoll.formats.tables import Table
from mirrorpoll.formats.tables.table import name_key
from mirrorpoll.survey import InputError, Questionnaire, Responses, suggestion

ROLES = (
    *("respondent", "question", "answer", "status", "simulator"),
    *("option", "count", "share", "n", "attribute", "group", "text"),
)

# For each question's id: its cells, and what each cell means
Decoded = Mapping[str, tuple[Cells, NDArray[np.int16]]]


class TableShape(ABC):
    """A table that offers questions by name."""

    selection: Selection  # there once `items` has been called

    def __init__(self, reader: SourceReader) -> None:
        self.reader = reader

    @abstractmethod
    def names(self) -> list[str]:
        """What could be questions."""

    @abstractmethod
    def items(self, names: Iterable[str]) -> dict[str, Cells]:
        """The cells of these questions, for those that the table has."""

    @abstractmethod
    def responses(self, questionnaire: Questionnaire, decoded: Decoded) -> Responses:
        """The answers, with whatever else the table says about who gave them."""


class StackedShape(TableShape):
    """A table in which one column names each row's question."""

    by_name: dict[str, Cells]

    def names(self) -> list[str]:
        return [item.name for item in self.by_name.values()]

    def items(self, names: Iterable[str]) -> dict[str, Cells]:
        found = {name: self.by_name.get(name_key(name)) for name in names}
        return {name: item for name, item in found.items() if item}

    def question_numbers(self, table: Table) -> tuple[list[str], Indices]:
        """The questions in order of appearance, under their mapped names, and each row's."""
        column = self.reader.require("question", "the question")
        texts, codes = table.cells(column)
        if "" in texts:
            row = int(np.argmax(codes == texts.index("")))
            raise InputError(f"{table.place(column, row)}: the question is blank. Fill it in.")
        merged = pd.factorize(np.array([name_key(text) for text in texts], dtype=object))[0]
        numbers = pd.factorize(merged[codes])[0]
        names = [texts[code] for code in codes[np.unique(numbers, return_index=True)[1]]]
        self._warn_of_lookalikes(names)
        renamed = {}
        for name, to in (self.reader.source.columns or {}).items():
            if name_key(to) in map(name_key, names) and name_key(name) not in ROLES:
                renamed[name_key(to)] = name
            elif not self.reader.file.find(to):
                raise InputError(
                    f"{table.source} has no column or question {to!r} for {name!r}. "
                    + suggestion(to, [*self.reader.file.names, *names])
                )
        return [renamed.get(name_key(name), name) for name in names], numbers

    def _warn_of_lookalikes(self, names: list[str]) -> None:
        first_spelling: dict[str, str] = {}
        for name in names:
            if (first := first_spelling.setdefault(name_key(name).rstrip(".,;:!? "), name)) != name:
                self.reader.log.warn(
                    "these count as separate questions: {}. If they are one, spell them alike.",
                    f"{first!r} and {name!r}",
                )

    def split(self, cells: Cells, names: list[str], numbers: Indices) -> None:
        """Deal one column's cells out to the questions."""
        order = np.argsort(numbers, kind="stable")
        ends = np.cumsum(np.bincount(numbers, minlength=len(names)))
        self.by_name = {}
        for name, rows in zip(names, np.split(order, ends), strict=False):
            codes, used = pd.factorize(cells.codes[rows])
            texts = [cells.texts[code] for code in used]
            # A question that is mapped to a name takes the place of one that has it.
            if name_key(name) not in self.by_name or name in (self.reader.source.columns or {}):
                own = replace(cells, name=name, texts=texts, codes=codes, rows=rows, wording="")
                self.by_name[name_key(name)] = own
