"""One row for each answer: respondent, question, answer."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirrorpoll.formats import limits
from mirrorpoll.formats.answers import run_columns
from mirrorpoll.formats.answers.attributes import read_attributes
from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.formats.answers.column_names import respondent_column
from mirrorpoll.formats.answers.repeats import DistinguishingColumn
from mirrorpoll.formats.answers.row_keys import Indices, combined, first_repeat, numbered
from mirrorpoll.formats.answers.sample_design import read_design, read_weights
from mirrorpoll.formats.answers.shapes.base import Decoded
from mirrorpoll.formats.answers.shapes.stacked import StackedShape
from mirrorpoll.formats.answers.source_reader import SIMULATOR, SourceReader, rows_of
from mirrorpoll.survey import NOT_ASKED, InputError, Questionnaire, Respondents, Responses


class LongShape(StackedShape):
    def __init__(self, reader: SourceReader) -> None:
        super().__init__(reader := run_columns.with_run_weight(reader))
        self.answer = reader.require("answer", "the answer")
        self.question = reader.require("question", "the question")
        self.identifier = respondent_column(reader.names) or reader.person_column
        status = reader.column("status")
        self.roles = [c for c in (self.identifier, self.question, self.answer) if c]
        from_a_run = bool(status and reader.column(SIMULATOR))
        self.kind = reader.column(run_columns.KIND)  # only in a run's answers.csv
        taken = [*self.roles, *filter(None, [reader.column("reply"), self.kind])]
        self.attributes = reader.attribute_columns(taken)
        if self.kind:
            self.attributes = run_columns.traits_among(self.attributes, reader)
        self.persona = self.kind and reader.column(run_columns.PERSONA)
        self.selection = reader.select(
            [*self.roles, status, self.kind, self.persona, *self.attributes.values()]
        )

        table = self.selection.table
        if self.kind:
            run_columns.refuse_what_is_no_sample(table, self.kind)
        cells = Cells.of_column("answer", table, self.answer, holds_codes=from_a_run)
        self.statuses = run_columns.read_statuses(cells, status) if status else None
        if self.statuses is not None:
            # Blank out the answer in every row whose status is not `answered`.
            codes = np.where(
                self.statuses == run_columns.ANSWERED, cells.codes, np.intp(len(cells.texts))
            )
            cells = replace(cells, texts=[*cells.texts, ""], codes=codes)
            if reader.attributes is None:
                self.attributes = {n: c for n, c in self.attributes.items() if c != status}
        names, self.questions = self._questions(table)
        self._split(cells, names, self.questions)

    def responses(self, questionnaire: Questionnaire, decoded: Decoded) -> Responses:
        reader, table = self.reader, self.selection.table
        self._warn_of_blanks(questionnaire, decoded)
        person = self._persons()
        respondent, repeated = self._respondents(person[self.selection.kept])
        self.respondent_of = respondent
        first_rows = np.unique(respondent, return_index=True)[1]
        limits.check_size(table.source, len(first_rows), len(questionnaire))

        # The row that holds each respondent's answer to each question, or -1
        rows = np.full((len(first_rows), len(questionnaire)), -1, dtype=np.int32)
        answers = np.full(rows.shape, NOT_ASKED, dtype=np.int16)
        for place, name in enumerate(questionnaire.ids):
            cells, read = decoded[name]
            rows[respondent[cells.positions], place] = cells.positions
            answers[respondent[cells.positions], place] = read
        run = None
        if self.statuses is not None:
            run = run_columns.record_of(self.statuses, rows)
            answers = run_columns.states_of(run, answers)

        for role in reader.design_columns.keys() - {"weight"}:
            self._describing_rows(reader.design_columns[role], respondent, required=True)
        columns = (
            Cells.of_column(name, rows_of(table, describing), column)
            for name, column in self.attributes.items()
            if (describing := self._describing_rows(column, respondent)) is not None
        )
        index = self._index(first_rows)
        attributes, questionnaire = read_attributes(reader, columns, index, questionnaire, answers)
        weights = self._weights(rows, answers, respondent)
        clustered = repeated or "strata" in reader.design_columns
        design = read_design(reader, self.selection, first_rows, person if clustered else None)
        if design is None and self.persona:
            personas = table.frame[self.persona].iloc[first_rows].tolist()
            design = run_columns.persona_clusters(personas)
        unlinked = self.kind and run_columns.AnswerKind.UNLINKED in table.cells(self.kind)[0]
        return Responses(
            questionnaire,
            answers,
            Respondents(attributes, weights, design, reader.design_columns, source=table.source),
            linked=self.identifier is not None and not repeated and not unlinked,
            run=run,
            diagnostics=self.diagnostics,
        )

    def _persons(self) -> Indices:
        """Each row of the whole table, numbered by who answered."""
        table, whole, kept = self.selection
        if self.identifier is None:
            self.reader.log.warn(
                "no-respondent-column",
                "no column names the respondent, so each row counts as another one. If there is "
                f"such a column, add {self.reader.flag('column')} respondent=COLUMN.",
            )
            return np.arange(len(whole.frame))
        person = numbered(whole, self.identifier)
        if len(blank := np.flatnonzero(person[kept] < 0)):
            raise InputError(
                f"{table.place(self.identifier, blank[0])}: the respondent is blank. Fill it in."
            )
        return person

    def _respondents(self, person: Indices) -> tuple[Indices, bool]:
        """Each row's respondent, and whether a person who answered again became several."""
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
        if reader.design_columns.get("psu") != self.identifier:
            if not reader.simulated:
                raise InputError(
                    f"{table.source}: {found} {apart.cure} "
                    f"If they are one person's repeated answers, add --psu {self.identifier}."
                )
            apart.refuse_mixed_simulators(found)
            reader.log.warn(
                "repeated-personas",
                f"{found} One persona's answers count as a cluster. {apart.cure}",
            )
        if apart.column in table.frame.columns:
            person = combined(person, numbered(table, apart.column))
            answer_key = combined(person, self.questions)
        turn = pd.Series(answer_key).groupby(answer_key).cumcount().to_numpy()
        return combined(person, turn.astype(np.intp)), True

    def _describing_rows(
        self, column: str, respondent: Indices, *, required: bool = False
    ) -> Indices | None:
        """For each respondent, a row that holds their value. None if anyone has several values."""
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
            self.reader.log.note(
                "varying-attribute", "left out {}, which varies within a respondent.", column
            )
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
        self.reader.log.note(
            "varying-weights", "a respondent's weight differs from question to question."
        )
        return np.where(rows >= 0, weights[rows], 0)

    def _index(self, first_rows: Indices) -> pd.Index:
        if self.identifier is not None:
            ids = self.selection.table.frame[self.identifier].iloc[first_rows].astype(object)
            if ids.is_unique:
                return pd.Index(ids.to_numpy(), name="respondent")
        return pd.RangeIndex(1, len(first_rows) + 1, name="respondent")
