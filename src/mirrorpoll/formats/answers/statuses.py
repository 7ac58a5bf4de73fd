"""The `status` column of a run's answers.csv."""

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.survey import NO_ANSWER, NOT_ASKED, STATUSES, InputError, RunRecord, Status, listing

ANSWERED = STATUSES.index(Status.ANSWERED)
_NEVER_PUT = [STATUSES.index(Status.FAILED), STATUSES.index(Status.SKIPPED)]


def read_statuses(answers: Cells, column: str) -> NDArray[np.int8] | None:
    """Each row's index into STATUSES, or None if the column holds statuses of another kind."""
    table = answers.table
    texts, codes = table.cells(column)
    known = {status.value: place for place, status in enumerate(STATUSES)}
    words = [text.lower() for text in texts]
    if Status.ANSWERED.value not in words and not set(words) <= known.keys():
        return None
    statuses: NDArray[np.int8] = np.array([known.get(word, -1) for word in words], dtype=np.int8)[
        codes
    ]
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
