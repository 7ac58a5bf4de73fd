"""One row for each respondent and one column for each question."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from mirrorpoll.formats.answers.attributes import read_attribute, with_traits
from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.formats.answers.inferring.non_questions import RESPONDENT_NAMES, squeezed
from mirrorpoll.formats.answers.repeats import DistinguishingColumn, first_repeat
from mirrorpoll.formats.answers.sample_design import (
    Indices,
    combined,
    numbered,
    read_design,
    read_weights,
)
from mirrorpoll.formats.answers.shapes.base import Decoded, TableShape
from mirrorpoll.formats.answers.source_reader import SourceReader
from mirrorpoll.formats.answers.spellings import is_number
from mirrorpoll.formats.answers.tick_boxes import fill_unticked
from mirrorpoll.survey import (
    NOT_ASKED,
    InputError,
    Questionnaire,
    Respondents,
    Responses,
    match_key,
)

_QUALTRICS_NOT_PEOPLE = {"1", "2", "8", "survey preview", "survey test", "spam"}


class WideShape(TableShape):
    def __init__(self, reader: SourceReader) -> None:
        super().__init__(reader)
        for name, column in (reader.source.columns or {}).items():
            reader.file.require(str(column), repr(name))
        by_name = {squeezed(name): column for name, column in reader.names.items()}
        asked = set(map(squeezed, reader.questionnaire.ids)) if reader.questionnaire else set()
        self.identifier = next(
            (by_name[name] for name in RESPONDENT_NAMES if name in by_name.keys() - asked), None
        )

    def names(self) -> list[str]:
        return list(self.reader.names)

    def items(self, names: Iterable[str]) -> dict[str, Cells]:
        reader = self.reader
        columns = {name: column for name in names if (column := reader.column(name))}
        attributes = reader.attribute_columns(columns.values())
        status = reader.file.find("StartDate") and reader.file.find("Status")
        needed = [*columns.values(), *attributes.values(), self.identifier, status]
        self.selection = reader.select(needed)
        table = self.selection.table
        items = {name: Cells.of_column(name, table, column) for name, column in columns.items()}
        # Qualtrics exports either codes or labels, so a file without any words holds codes.
        if table.platform == "Qualtrics" and len(items) > 1 and _all_numbers(items.values()):
            return {n: Cells.of_column(n, table, c, holds_codes=True) for n, c in columns.items()}
        return items

    def responses(self, questionnaire: Questionnaire, decoded: Decoded) -> Responses:
        reader, table = self.reader, self.selection.table
        columns = {name: answers for name, (_, answers) in decoded.items()}
        if not reader.simulated:
            fill_unticked(questionnaire, columns)
        answers = np.column_stack([columns[name] for name in questionnaire.ids])
        used = [item.column for item, _ in decoded.values()]
        read = {
            name: read_attribute(Cells.of_column(name, table, column))
            for name, column in reader.attribute_columns(used).items()
        }
        index, person = self._identities(used)
        self._warn_of_previews()
        return Responses(
            with_traits(questionnaire, {name: trait for name, (_, trait) in read.items()}),
            answers,
            Respondents(
                pd.DataFrame(
                    {name: values for name, (values, _) in read.items()}, index, copy=False
                ),
                weights=read_weights(reader, table, (answers != NOT_ASKED).any(axis=1)),
                design=read_design(reader, self.selection, np.arange(len(answers)), person),
            ),
        )

    def _warn_of_previews(self) -> None:
        table = self.selection.table
        column = table.find("Status")
        if table.platform != "Qualtrics" or column is None or column not in table.frame:
            return
        texts, codes = table.cells(column)
        unreal = np.array([match_key(text) in _QUALTRICS_NOT_PEOPLE for text in texts], dtype=bool)
        if rows := int(unreal[codes].sum()):
            self.reader.log.warn(
                f"by their {column}, {rows:,} of the rows are previews, tests or spam. They count "
                f"as respondents unless you filter with {self.reader.flag('where')} {column}=VALUE."
            )

    def _identities(self, questions: list[str]) -> tuple[pd.Index, Indices | None]:
        """The respondents' ids and, where a persona has several rows, the clusters they form."""
        table, whole, kept = self.selection
        by_row = pd.Index(kept + 1, name="respondent")
        if self.identifier is None:
            return by_row, None
        numbers = numbered(whole, self.identifier)
        if (pair := first_repeat(numbers[kept])) is None:
            ids = table.frame[self.identifier].astype(object).to_numpy()
            return by_row if (numbers[kept] < 0).any() else pd.Index(ids, name="respondent"), None
        grouping = map(self.reader.column, self.reader.attributes or ())
        if self.identifier in (self.reader.design_columns.get("psu"), *grouping):
            return by_row, None
        # Rows without an identifier each stand alone.
        person = np.where(numbers < 0, numbers.max() + 1 + np.arange(len(numbers)), numbers)
        if strata := self.reader.design_columns.get("strata"):
            person = combined(person, numbered(whole, strata))
            if (pair := first_repeat(person[kept])) is None:
                return by_row, None
        self._report_repeats(self.identifier, pair, person[kept], questions)
        return by_row, person if self.reader.simulated else None

    def _report_repeats(
        self, identifier: str, pair: tuple[int, int], person: Indices, questions: list[str]
    ) -> None:
        reader, table = self.reader, self.selection.table
        apart = DistinguishingColumn(reader, self.selection, person, [identifier, *questions])
        rows = table.frame.index
        found = (
            f"the identifier {identifier!r} repeats in {len(person) - len(np.unique(person)):,} "
            f"rows, first {table.frame[identifier].iloc[pair[0]]!r} in rows {rows[pair[0]]} and "
            f"{rows[pair[1]]}."
        )
        if not reader.simulated:
            reader.log.warn(
                f"{found} Each row counts as another person. {apart.cure} "
                f"If they are one person's repeated answers, add --psu {identifier}. If each row "
                "is one answer, add --column question=COLUMN --column answer=COLUMN."
            )
        elif apart.names_kinds and apart.column not in map(reader.column, reader.attributes or ()):
            raise InputError(
                f"{table.source}: {found} {apart.cure} If they are different simulators, add "
                f"--simulated-column simulator={apart.column}."
            )
        else:
            reader.log.warn(f"{found} One persona's rows count as a cluster. {apart.cure}")


def _all_numbers(items: Iterable[Cells]) -> bool:
    closed = (item for item in items if len(item.texts) < 50)
    return all(not text or is_number(text) for item in closed for text in item.texts)
