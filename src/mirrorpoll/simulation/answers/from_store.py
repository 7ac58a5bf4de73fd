"""From a run store to `Responses`. Raw replies are the record, and answers derive from them."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirrorpoll.formats.answers.run_columns import persona_clusters
from mirrorpoll.simulation.answers import health
from mirrorpoll.simulation.answers.sheet import AnswerSheet
from mirrorpoll.simulation.conditions import Prices
from mirrorpoll.simulation.store import (
    ReplyLog,
    StoredCondition,
    stored_conditions,
    stored_questionnaire,
)
from mirrorpoll.survey import (
    Basis,
    Group,
    Questionnaire,
    Respondents,
    Responses,
    RunRecord,
    ShareResponses,
    Usage,
)
from mirrorpoll.survey.diagnostics import from_text
from mirrorpoll.survey.run_record import RunSettings

_BEGUN = """
SELECT id, finished, name, source, weight, group_attribute, group_name, attributes
FROM respondents WHERE condition = ? AND position IS NOT NULL
AND EXISTS (SELECT 1 FROM attempts WHERE respondent = respondents.id) ORDER BY position
"""


class _Row(NamedTuple):
    id: int
    finished: bool
    name: str
    source: str | None
    weight: float | None
    group_attribute: str | None
    group_name: str | None
    attributes: str


@dataclass(frozen=True, eq=False)
class ConditionAnswers:
    """One condition's answers, with what it takes to export them."""

    stored: StoredCondition
    responses: Responses
    sheet: AnswerSheet
    unfinished: int  # respondents who still have something to be asked

    @property
    def usable(self) -> bool:
        return bool((self.responses.answers >= 0).any())


def load_answers(database: sqlite3.Connection, where: str) -> list[ConditionAnswers]:
    """Every condition that the study had when it last ran. Respondents never reached are absent."""
    conditions = [stored for stored in stored_conditions(database) if stored.listed]
    if not conditions:
        return []
    questionnaire = stored_questionnaire(database, where)
    return [_load(ReplyLog(database, stored.id), stored, questionnaire) for stored in conditions]


def _load(log: ReplyLog, stored: StoredCondition, questionnaire: Questionnaire) -> ConditionAnswers:
    # Many respondents share their attributes, and so can share one string.
    shared = cache(str)
    begun = log.database.execute(_BEGUN, [stored.id])
    rows = [_Row._make([*row[:-1], shared(row[-1])]) for row in begun]
    sheet = AnswerSheet(log, stored, [(row.id, row.finished) for row in rows])
    size, finished = log.count_respondents()
    used, conflicts = _used(log)
    sources = [row.source for row in rows]
    respondents = Respondents(
        _attributes(rows),
        weights=_weights(rows, sheet),
        design=persona_clusters(sources),
        persons=tuple(sources),
        steered_to=_groups(rows) if stored.settings["personas"]["kind"] == "groups" else None,
        source=stored.name,
    )
    form = Responses if sheet.shares is None else partial(ShareResponses, shares=sheet.shares)
    responses = form(
        questionnaire.tabulated(),
        sheet.answers,
        respondents,
        basis=Basis(stored.design["basis"]),
        linked=stored.design["linked"],
        run=RunRecord(
            _settings(stored, size, used),
            sheet.statuses,
            sheet.first_shown,
            sheet.label_probability,
            _usage(log, stored),
            tuple(sheet.examples),
            sheet.trimmed,
        ),
    )
    notes = health.notes(responses, sheet)
    warnings = [*conflicts, *health.warnings(responses, sheet, log, size - finished)]
    responses = replace(
        responses,
        diagnostics=from_text(
            "run",
            notes=(*stored.design["notes"], *_named(stored, [*log.remarks("note"), *notes])),
            warnings=(*stored.design["warnings"], *_named(stored, warnings)),
        ),
    )
    return ConditionAnswers(stored, responses, sheet, size - finished)


def _named(stored: StoredCondition, sentences: Sequence[str]) -> list[str]:
    return [f"{stored.name}: {sentence}" for sentence in sentences]


def _attributes(rows: Sequence[_Row]) -> pd.DataFrame:
    kinds: dict[str, int] = {}
    numbers = [kinds.setdefault(row.attributes, len(kinds)) for row in rows]
    distinct = pd.DataFrame([json.loads(kind) for kind in kinds], range(len(kinds)), dtype=object)
    names = pd.Index([row.name for row in rows], name="respondent", dtype=object)
    return distinct.iloc[numbers].set_axis(names)


def _weights(rows: Sequence[_Row], sheet: AnswerSheet) -> NDArray[np.float64] | None:
    if not rows or rows[0].weight is None:
        return sheet.reach
    weights = np.array([row.weight for row in rows], dtype=np.float64)
    return weights if sheet.reach is None else weights[:, None] * sheet.reach


def _groups(rows: Sequence[_Row]) -> tuple[Group, ...]:
    return tuple(Group(row.group_attribute or "", row.group_name or "") for row in rows)


def _settings(stored: StoredCondition, size: int, used: dict[str, Any]) -> RunSettings:
    backend = stored.backend or {}
    # A setting that the server rejected is None here, since it was not in effect.
    overruled = {key: used[key] for key in used.keys() & {"temperature", "top_p", "max_tokens"}}
    settings = {**stored.settings, "respondents": size, **backend, "used": used, **overruled}
    return cast(RunSettings, settings)


def _used(log: ReplyLog) -> tuple[dict[str, Any], list[str]]:
    """What the backend says it really used, and a warning if the model was not always the same."""
    reports = [json.loads(text) for text in log.remarks("used")]
    used = {key: value for report in reports for key, value in report.items()}
    served = dict.fromkeys(str(r["served_model"]) for r in reports if "served_model" in r)
    if len(served) < 2:
        return used, []
    return used, [f"The server named different models during the run: {', '.join(served)}."]


def _usage(log: ReplyLog, stored: StoredCondition) -> Usage:
    calls, prompt, completion, reasoning = log.tokens()
    prices = stored.design["prices"]
    cost = Prices(*prices).cost(prompt, completion) if prices else None
    return Usage(calls, prompt, completion, reasoning, cost)
