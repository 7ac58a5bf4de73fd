"""A run's answers and shares as long tables, a bounded number of rows at a time."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirrorpoll.formats.answers.run_columns import KIND, PERSONA, TRAIT_PREFIX, WEIGHT, AnswerKind
from mirrorpoll.simulation.answers.from_store import ConditionAnswers
from mirrorpoll.survey import STATUSES
from mirrorpoll.survey.traits import trait_labels

_ROWS_AT_ONCE = 20_000
_KEYS = ("simulator", "respondent", "question")
_ANSWER_COLUMNS = (*_KEYS, "answer", "status", "reply", "first_option", KIND)
_SHARE_COLUMNS = (*_KEYS, "option", "share")


def answer_frames(
    database: sqlite3.Connection, run: Sequence[ConditionAnswers]
) -> Iterator[pd.DataFrame]:
    """One row for each respondent and question, with the persona's traits as labels."""
    people = [_people(loaded) for loaded in run]
    weighted = [WEIGHT] if any(d.responses.weights is not None for d in run) else []
    described = dict.fromkeys(name for columns in people for name in columns)
    yield pd.DataFrame(columns=[*_ANSWER_COLUMNS, *weighted, *described])
    for loaded, columns in zip(run, people, strict=True):
        sheet, weights = loaded.sheet, loaded.responses.weights
        codes = _padded([item.codes for item in loaded.stored.items])
        labels = _padded([item.labels for item in loaded.stored.items])
        for rows, places in _cells(*sheet.answers.shape):
            drawn = sheet.drawn_position[rows, places]
            texts = _reply_texts(database, sheet.reply_ids[rows, places])
            frame = _keys(loaded, rows, places) | {
                "answer": codes[places, sheet.answers[rows, places]],
                "status": np.array(STATUSES, dtype=object)[sheet.statuses[rows, places]],
                "reply": np.where(drawn >= 0, labels[places, drawn], texts),
                "first_option": codes[places, sheet.first_shown[rows, places]],
                KIND: AnswerKind.of(loaded.responses).value,
            }
            if weights is not None:
                frame[WEIGHT] = weights[rows] if weights.ndim == 1 else weights[rows, places]
            elif weighted:
                frame[WEIGHT] = 1.0
            yield pd.DataFrame(frame | {name: column[rows] for name, column in columns.items()})


def share_frames(run: Sequence[ConditionAnswers]) -> Iterator[pd.DataFrame]:
    """One row for each respondent, question and option, where the model gave shares."""
    yield pd.DataFrame(columns=_SHARE_COLUMNS)
    for loaded in run:
        if (shares := loaded.sheet.shares) is None:
            continue
        codes = _padded([item.codes for item in loaded.stored.items])
        offered = pd.notna(codes[:, : shares.shape[2]])
        for rows, places in _cells(*shares.shape[:2]):
            cells, choices = np.nonzero(offered[places] & np.isfinite(shares[rows, places]))
            rows, places = rows[cells], places[cells]
            given = {"option": codes[places, choices], "share": shares[rows, places, choices]}
            yield pd.DataFrame(_keys(loaded, rows, places) | given)


def profile_frame(database: sqlite3.Connection) -> pd.DataFrame:
    """The profiles that models wrote from people's records."""
    rows = database.execute(
        "SELECT conditions.name, respondents.name, profile FROM respondents "
        "JOIN conditions ON conditions.id = condition WHERE profile IS NOT NULL "
        "AND conditions.position IS NOT NULL AND respondents.position IS NOT NULL "
        "ORDER BY conditions.position, respondents.position"
    )
    return pd.DataFrame(rows.fetchall(), columns=["simulator", "respondent", "profile"])


def _cells(size: int, questions: int) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    for start in range(0, size * questions, _ROWS_AT_ONCE):
        yield np.divmod(np.arange(start, min(start + _ROWS_AT_ONCE, size * questions)), questions)


def _keys(
    loaded: ConditionAnswers, rows: NDArray[np.intp], places: NDArray[np.intp]
) -> dict[str, Any]:
    return {
        "simulator": loaded.stored.name,
        "respondent": loaded.responses.attributes.index.to_numpy()[rows],
        "question": np.array(loaded.responses.questionnaire.ids, dtype=object)[places],
    }


def _padded(lists: Sequence[Sequence[str]]) -> NDArray[np.object_]:
    """A table in which the indices -1 and -2, which stand for no choice, find None."""
    width = max(map(len, lists)) + 2
    return np.array([[*texts, *[None] * (width - len(texts))] for texts in lists], dtype=object)


def _people(loaded: ConditionAnswers) -> dict[str, NDArray[np.object_]]:
    responses, columns = loaded.responses, {}
    if any(responses.respondents.persons):
        columns[PERSONA] = np.array(responses.respondents.persons, dtype=object)
    for name in map(str, responses.attributes.columns):
        # A group's name is a label already.
        worded = (
            responses.attributes[name]
            if responses.row_groups
            else trait_labels(responses.respondents, name, responses.questionnaire)
        )
        clashes = name.casefold() in (*_ANSWER_COLUMNS, WEIGHT, PERSONA)
        columns[TRAIT_PREFIX + name if clashes else name] = np.asarray(worded, dtype=object)
    return columns


def _reply_texts(database: sqlite3.Connection, ids: NDArray[np.int64]) -> NDArray[np.object_]:
    wanted = ids.tolist()
    query = "SELECT id, text FROM replies WHERE id IN (SELECT value FROM json_each(?))"
    texts = dict(database.execute(query, [json.dumps(wanted)]))
    return np.array([texts.get(number) for number in wanted], dtype=object)
