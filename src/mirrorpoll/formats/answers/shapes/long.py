"""One row for each answer: respondent, question, answer."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirrorpoll.formats import limits
from mirrorpoll.formats.answers import run_columns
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
from mirrorpoll.formats.answers.shapes.base import Decoded, StackedShape
from mirrorpoll.formats.answers.source_reader import SIMULATOR, SourceReader, rows_of
from mirrorpoll.formats.answers.statuses import ANSWERED, read_statuses, record_of, states_of
from mirrorpoll.survey import NOT_ASKED, InputError, Questionnaire, Respondents, Responses


class LongShape(StackedShape):
    def __init__(self, reader: SourceReader) -> None:
        super().__init__(reader := run_columns.with_run_weight(reader))
        self.answer = reader.require("answer", "the answer")
        self.question = reader.require("question", "the question")
        by_name = {squeezed(name): column for name, column in reader.names.items()}
        self.identifier = next((by_name[n] for n in RESPONDENT_NAMES if n in by_name), None)
        status = reader.column("status")
        self.roles = [c for c in (self.identifier, self.question, self.answer) if c]
        self.from_a_run = bool(status and reader.column(SIMULATOR))
        self.kind = reader.column(run_columns.KIND)
        taken = [*self.roles, *filter(None, [reader.column("reply"), self.kind])]
        self.attributes = reader.attribute_columns(taken)
        if self.kind:
            self.attributes = run_columns.traits_among(self.attributes, reader)
        persona = self.kind and reader.column(run_columns.PERSONA)
        self.selection = reader.select(
            [*self.roles, status, self.kind, persona, *self.attributes.values()]
        )

        table = self.selection.table
        if self.kind:
            run_columns.refuse_what_is_no_sample(table, self.kind)
        cells = Cells.of_column("answer", table, self.answer, holds_codes=self.from_a_run)
        self.statuses = read_statuses(cells, status) if status else None
        if self.statuses is not None:
            # Whatever stands beside another status is not an answer.
            codes = np.where(self.statuses == ANSWERED, cells.codes, np.intp(len(cells.texts)))
            cells = replace(cells, texts=[*cells.texts, ""], codes=codes)
            if reader.attributes is None:
                self.attributes = {n: c for n, c in self.attributes.items() if c != status}
        names, self.questions = self.question_numbers(table)
        self.split(cells, names, self.questions)

    def responses(self, questionnaire: Questionnaire, decoded: Decoded) -> Responses:
        reader, table = self.reader, self.selection.table
        person = self._persons()
        respondent, repeated = self._respondents(person[self.selection.kept])
        first_rows = np.unique(respondent, return_index=True)[1]
        limits.check_size(table.source, len(first_rows), len(questionnaire))

        # The row that holds each respondent's answer to each question, or -1
        rows = np.full((len(first_rows), len(questionnaire)), -1, dtype=np.int32)
        answers = np.full(rows.shape, NOT_ASKED, dtype=np.int16)
        for place, name in enumerate(questionnaire.ids):
            item, read = decoded[name]
            rows[respondent[item.positions], place] = item.positions
            answers[respondent[item.positions], place] = read
        run = None
        if self.statuses is not None:
            run = record_of(self.statuses, rows)
            answers = states_of(run, answers)

        for role in reader.design_columns.keys() - {"weight"}:
            self._describing_rows(reader.design_columns[role], respondent, required=True)
        read_attributes = {
            name: read_attribute(Cells.of_column(name, rows_of(table, describing), column))
            for name, column in self.attributes.items()
            if (describing := self._describing_rows(column, respondent)) is not None
        }
        clustered = repeated or "strata" in reader.design_columns
        responses = Responses(
            with_traits(questionnaire, {name: t for name, (_, t) in read_attributes.items()}),
            answers,
            Respondents(
                pd.DataFrame(
                    {name: values for name, (values, _) in read_attributes.items()},
                    self._index(first_rows),
                ),
                weights=self._weights(rows, answers, respondent),
                design=read_design(
                    reader, self.selection, first_rows, person if clustered else None
                ),
            ),
            linked=self.identifier is not None and not repeated,
            run=run,
        )
        if self.kind:
            return run_columns.as_the_run_had_them(responses, reader, table, first_rows)
        return responses

    def _persons(self) -> Indices:
        """Each row of the whole table, numbered by who answered."""
        table, whole, kept = self.selection
        if self.identifier is None:
            self.reader.log.warn(
                "no column names the respondent, so each row counts as another one. If there is "
                f"such a column, add {self.reader.flag('column')} respondent=COLUMN."
            )
            return np.arange(len(whole.frame))
        person = numbered(whole, self.identifier)
        if len(blank := np.flatnonzero(person[kept] < 0)):
            raise InputError(
                f"{table.place(self.identifier, blank[0])}: the respondent is blank. Fill it in."
            )
        return person

    def _respondents(self, person: Indices) -> tuple[Indices, bool]:
        """Each row's respondent, and whether some persons became several by answering again."""
        reader, table = self.reader, self.selection.table
        answer_key = combined(person, self.questions)
        if (pair := first_repeat(answer_key)) is None:
            return combined(person), False
        first, second = pair
        found = (
            f"rows {table.frame.index[first]} and {table.frame.index[second]} both hold the answer "
            f"of respondent {table.frame[self.identifier].iloc[first]!r} to "
            f"{table.frame[self.question].iloc[first]!r}."
        )
        apart = DistinguishingColumn(reader, self.selection, answer_key, self.roles)
        grouped = apart.column in map(reader.column, reader.attributes or ())
        if reader.design_columns.get("psu") != self.identifier:
            if not reader.simulated:
                raise InputError(
                    f"{table.source}: {found} {apart.cure} "
                    f"If they are one person's repeated answers, add --psu {self.identifier}."
                )
            if apart.names_kinds and not grouped:
                raise InputError(
                    f"{table.source}: {found} {apart.cure} If they are different simulators, "
                    f"add --simulated-column simulator={apart.column}."
                )
            reader.log.warn(f"{found} One persona's answers count as a cluster. {apart.cure}")
        if apart.column in table.frame.columns:
            person = combined(person, numbered(table, apart.column))
            answer_key = combined(person, self.questions)
        turn = pd.Series(answer_key).groupby(answer_key).cumcount().to_numpy()
        return combined(person, turn.astype(np.intp)), True

    def _describing_rows(
        self, column: str, respondent: Indices, *, required: bool = False
    ) -> Indices | None:
        """For each respondent, a row that has their value, or None if they have several."""
        table = self.selection.table
        values = numbered(table, column)
        filled = np.flatnonzero(values >= 0)[::-1]
        rows = np.unique(respondent, return_index=True)[1]
        rows[respondent[filled]] = filled
        differing = filled[values[filled] != values[rows][respondent[filled]]]
        if not len(differing):
            return rows
        if required or self.reader.attributes is not None:
            row, cells = differing[-1], table.frame[column]
            earlier = rows[respondent[row]]
            raise InputError(
                f"{table.place(column, row)}: {cells.iloc[row]!r}, but the same respondent has "
                f"{cells.iloc[earlier]!r} in row {cells.index[earlier]}. Give each respondent one "
                "value, or different respondents different identifiers."
            )
        if column != self.reader.design_columns.get("weight"):
            self.reader.log.note("left out {}, which varies within a respondent.", column)
        return None

    def _weights(
        self, rows: NDArray[np.int32], answers: NDArray[np.int16], respondent: Indices
    ) -> NDArray[np.float64] | None:
        needed = np.zeros(len(respondent), dtype=bool)
        needed[rows[answers != NOT_ASKED]] = True
        if (weights := read_weights(self.reader, self.selection.table, needed)) is None:
            return None
        own = np.zeros(len(rows))
        np.maximum.at(own, respondent, weights)
        if (weights == own[respondent])[needed].all():
            return own
        self.reader.log.note("a respondent's weight differs from question to question.")
        return np.where(rows >= 0, weights[rows], 0)

    def _index(self, first_rows: Indices) -> pd.Index:
        if self.identifier is not None:
            ids = self.selection.table.frame[self.identifier].iloc[first_rows].astype(object)
            if ids.is_unique:
                return pd.Index(ids.to_numpy(), name="respondent")
        return pd.RangeIndex(1, len(first_rows) + 1, name="respondent")
