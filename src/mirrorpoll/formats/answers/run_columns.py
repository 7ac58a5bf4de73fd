"""The columns of a run's answers.csv: each answer's status, and how the rows may be counted."""

from dataclasses import replace
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.formats.answers.source_reader import SourceReader
from mirrorpoll.formats.tables import Table
from mirrorpoll.survey import (
    NO_ANSWER,
    NOT_ASKED,
    STATUSES,
    Design,
    InputError,
    RunRecord,
    Status,
    listing,
)

KIND, PERSONA, WEIGHT = "answer_kind", "persona", "weight"
TRAIT_PREFIX = "trait_"  # of a trait that is named like another column
_OF_THE_RUN = ("status", "first_option", WEIGHT)
ANSWERED = STATUSES.index(Status.ANSWERED)
_NEVER_PUT = [STATUSES.index(Status.FAILED), STATUSES.index(Status.SKIPPED)]


class AnswerKind(StrEnum):
    LINKED = "linked"  # one of a respondent's answers
    UNLINKED = "unlinked"  # a draw that has nothing to do with the respondent's others
    STEERED = "steered"
    EXACT = "exact"
    LIKELIEST = "likeliest"


_NO_SAMPLE: dict[str, str] = {
    AnswerKind.STEERED: "each stands only for the group that the model was steered to",
    AnswerKind.EXACT: "each is a fixed prompt's greedy answer, which has no sampling error",
    AnswerKind.LIKELIEST: "each is only the likeliest option of the shares that the model gave",
}


def with_run_weight(reader: SourceReader) -> SourceReader:
    """A run's weights apply unless others are named."""
    if reader.column(KIND) and (weight := reader.file.find(WEIGHT)):
        return replace(reader, dataset=replace(reader.dataset, weight=weight))
    return reader


def traits_among(attributes: dict[str, str], reader: SourceReader) -> dict[str, str]:
    """The attributes' columns, where `status` or `weight` means the trait of that name."""
    renamed = {name: reader.column(TRAIT_PREFIX + name) for name in reader.attributes or ()}
    others = {name: column for name, column in attributes.items() if name not in _OF_THE_RUN}
    return others | {name: column for name, column in renamed.items() if column}


def refuse_what_is_no_sample(table: Table, column: str) -> None:
    kinds, codes = table.cells(column)
    for code, kind in enumerate(kinds):
        if kind in _NO_SAMPLE:
            raise InputError(
                f"{table.place(column, int(np.argmax(codes == code)))}: `{kind}` answers cannot be "
                f"counted as a sample, since {_NO_SAMPLE[kind]}. Name the run's folder instead of "
                "this file."
            )


def persona_clusters(personas: list[str | None]) -> Design | None:
    """Several respondents with one persona are a cluster. A lone persona is a fixed prompt."""
    if not 1 < len(set(personas)) < len(personas):
        return None
    return Design.from_columns(len(personas), None, np.array(personas, dtype=object))


def read_statuses(answers: Cells, column: str) -> NDArray[np.int8] | None:
    """Each row's index into STATUSES, or None if the column holds statuses of another kind."""
    table = answers.table
    texts, codes = table.cells(column)
    known = {status.value: place for place, status in enumerate(STATUSES)}
    words = [text.lower() for text in texts]
    if Status.ANSWERED.value not in words and not set(words) <= known.keys():
        return None
    statuses = np.array([known.get(word, -1) for word in words], dtype=np.int8).take(codes)
    if len(unknown := np.flatnonzero(statuses < 0)):
        raise InputError(
            f"{table.place(column, unknown[0])}: {texts[codes[unknown[0]]]!r} is not a status. "
            f"Use one of {listing(known)}."
        )
    blank = np.array([not text for text in answers.texts], dtype=bool)[answers.codes]
    if len(lacking := np.flatnonzero(blank & (statuses == ANSWERED))):
        raise InputError(
            f"{table.place(answers.column, lacking[0])}: the answer is blank, but its status is "
            "`answered`. Fill it in, or correct the status."
        )
    return statuses


def record_of(statuses: NDArray[np.int8], rows: NDArray[np.int32]) -> RunRecord:
    """What the table tells about the run. A question without a row was skipped."""
    return RunRecord(
        settings={},
        statuses=np.append(statuses, np.int8(STATUSES.index(Status.SKIPPED)))[rows],
        first_shown=np.full(rows.shape, -1, dtype=np.int16),
        label_probability=np.full(rows.shape, np.nan, dtype=np.float32),
    )


def states_of(run: RunRecord, answers: NDArray[np.int16]) -> NDArray[np.int16]:
    """The answers, with NOT_ASKED or NO_ANSWER wherever the status says that there is none."""
    without = np.where(np.isin(run.statuses, _NEVER_PUT), NOT_ASKED, NO_ANSWER)
    return np.where(run.statuses == ANSWERED, answers, without).astype(np.int16)
