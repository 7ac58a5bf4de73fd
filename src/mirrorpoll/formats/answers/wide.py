"""One row for each respondent and one column for each question."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from mirrorpoll.formats.answers.attributes import read_attribute, with_traits
from mirrorpoll.formats.answers.design import Indices, combined, numbered, read_design, read_weights
from mirrorpoll.formats.answers.items import Item
from mirrorpoll.formats.answers.repeats import Telling, first_repeat
from mirrorpoll.formats.answers.screening import RESPONDENT_NAMES, squeezed
from mirrorpoll.formats.answers.shape import Decoded, Shape
from mirrorpoll.formats.answers.side import Side
from mirrorpoll.formats.answers.spellings import is_number
from mirrorpoll.formats.answers.ticks import fill_unticked
from mirrorpoll.survey import (
    NOT_ASKED,
    InputError,
    Questionnaire,
    Respondents,
    Responses,
    match_key,
)

_QUALTRICS_NOT_PEOPLE = {"1", "2", "8", "survey preview", "survey test", "spam"}


class Wide(Shape):
    def __init__(self, side: Side) -> None:
        super().__init__(side)
        for name, column in (side.source.columns or {}).items():
            side.file.require(str(column), repr(name))
        by_name = {squeezed(name): column for name, column in side.names.items()}
        asked = set(map(squeezed, side.questionnaire.ids)) if side.questionnaire else set()
        self.identifier = next(
            (by_name[name] for name in RESPONDENT_NAMES if name in by_name.keys() - asked), None
        )

    def names(self) -> list[str]:
        return list(self.side.names)

    def items(self, names: Iterable[str]) -> dict[str, Item]:
        side = self.side
        columns = {name: column for name in names if (column := side.column(name))}
        attributes = side.attribute_columns(columns.values())
        status = side.file.find("StartDate") and side.file.find("Status")
        needed = [*columns.values(), *attributes.values(), self.identifier, status]
        self.selection = side.select(needed)
        table = self.selection.table
        items = {name: Item.of_column(name, table, column) for name, column in columns.items()}
        # Qualtrics exports either codes or labels, so a file without any words holds codes.
        if table.platform == "Qualtrics" and len(items) > 1 and _all_numbers(items.values()):
            return {n: Item.of_column(n, table, c, holds_codes=True) for n, c in columns.items()}
        return items

    def responses(self, questionnaire: Questionnaire, decoded: Decoded) -> Responses:
        side, table = self.side, self.selection.table
        columns = {name: answers for name, (_, answers) in decoded.items()}
        if not side.simulated:
            fill_unticked(questionnaire, columns)
        answers = np.column_stack([columns[name] for name in questionnaire.ids])
        used = [item.column for item, _ in decoded.values()]
        read = {
            name: read_attribute(Item.of_column(name, table, column))
            for name, column in side.attribute_columns(used).items()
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
                weights=read_weights(side, table, (answers != NOT_ASKED).any(axis=1)),
                design=read_design(side, self.selection, np.arange(len(answers)), person),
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
            self.side.remarks.warn(
                f"by their {column}, {rows:,} of the rows are previews, tests or spam. They count "
                f"as respondents unless you filter with {self.side.flag('where')} {column}=VALUE."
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
        grouping = map(self.side.column, self.side.attributes or ())
        if self.identifier in (self.side.design_columns.get("psu"), *grouping):
            return by_row, None
        # Rows without an identifier each stand alone.
        person = np.where(numbers < 0, numbers.max() + 1 + np.arange(len(numbers)), numbers)
        if strata := self.side.design_columns.get("strata"):
            person = combined(person, numbered(whole, strata))
            if (pair := first_repeat(person[kept])) is None:
                return by_row, None
        self._report_repeats(self.identifier, pair, person[kept], questions)
        return by_row, person if self.side.simulated else None

    def _report_repeats(
        self, identifier: str, pair: tuple[int, int], person: Indices, questions: list[str]
    ) -> None:
        side, table = self.side, self.selection.table
        telling = Telling(side, self.selection, person, [identifier, *questions])
        rows = table.frame.index
        found = (
            f"the identifier {identifier!r} repeats in {len(person) - len(np.unique(person)):,} "
            f"rows, first {table.frame[identifier].iloc[pair[0]]!r} in rows {rows[pair[0]]} and "
            f"{rows[pair[1]]}."
        )
        if not side.simulated:
            side.remarks.warn(
                f"{found} Each row counts as another person. {telling.cure} "
                f"If they are one person's repeated answers, add --psu {identifier}. If each row "
                "is one answer, add --column question=COLUMN --column answer=COLUMN."
            )
        elif telling.names_kinds and telling.column not in map(side.column, side.attributes or ()):
            raise InputError(
                f"{table.source}: {found} {telling.cure} If they are different simulators, add "
                f"--simulated-column simulator={telling.column}."
            )
        else:
            side.remarks.warn(f"{found} One persona's rows count as a cluster. {telling.cure}")


def _all_numbers(items: Iterable[Item]) -> bool:
    closed = (item for item in items if len(item.texts) < 50)
    return all(not text or is_number(text) for item in closed for text in item.texts)
