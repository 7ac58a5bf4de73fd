"""The store's account of a study: its questionnaire, conditions and respondents."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

from mirrorpoll.formats.questionnaires import questionnaire_from_dict, questionnaire_to_dict
from mirrorpoll.simulation.personas import Persona
from mirrorpoll.simulation.preparing import Prepared
from mirrorpoll.simulation.wording import Item
from mirrorpoll.survey import Questionnaire

# A respondent who has been told nothing yet may still become someone else.
_ENROL = """
INSERT INTO respondents (
    condition, name, position, number, persona,
    source, weight, group_attribute, group_name, attributes
) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (condition, name) DO UPDATE SET
    position = excluded.position, number = excluded.number, persona = excluded.persona,
    source = excluded.source, weight = excluded.weight, attributes = excluded.attributes
"""


@dataclass(frozen=True, eq=False)
class StoredCondition:
    id: int
    name: str
    listed: bool  # whether the study had it when it last ran
    settings: dict[str, Any]
    items: tuple[Item, ...]
    design: dict[str, Any]
    backend: dict[str, Any] | None


def stored_conditions(database: sqlite3.Connection) -> list[StoredCondition]:
    rows = database.execute(
        "SELECT id, name, position, settings, wording, design, backend FROM conditions "
        "ORDER BY position IS NULL, position, id"
    )
    return [
        StoredCondition(
            id=number,
            name=name,
            listed=position is not None,
            settings=json.loads(settings),
            items=tuple(map(Item.from_json, json.loads(wording))),
            design=json.loads(design),
            backend=backend and json.loads(backend),
        )
        for number, name, position, settings, wording, design, backend in rows
    ]


def stored_questionnaire(database: sqlite3.Connection, source: str) -> Questionnaire:
    (text,) = database.execute("SELECT value FROM run WHERE key = 'questionnaire'").fetchone()
    return questionnaire_from_dict(json.loads(text), source)


def write_manifest(
    database: sqlite3.Connection,
    study: Sequence[Prepared],
    stored: Sequence[StoredCondition | None],
) -> list[int]:
    """Make these the run's conditions, all at once, and give their ids. Nothing is deleted."""
    questionnaire = questionnaire_to_dict(study[0].population.questionnaire)
    ids = []
    with database:
        database.execute("REPLACE INTO run VALUES ('questionnaire', ?)", [as_json(questionnaire)])
        database.execute("UPDATE conditions SET position = NULL")
        for position, (prepared, old) in enumerate(zip(study, stored, strict=True)):
            number = old.id if old else _insert(database, prepared)
            database.execute(
                "UPDATE conditions SET name = ?, position = ?, design = ? WHERE id = ?",
                (prepared.condition.name, position, as_json(_design(prepared)), number),
            )
            database.execute("UPDATE respondents SET position = NULL WHERE condition = ?", [number])
            database.executemany(_ENROL, _respondent_rows(number, prepared))
            ids.append(number)
    return ids


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def package_version() -> str:
    return version("mirrorpoll")


def _insert(database: sqlite3.Connection, prepared: Prepared) -> int:
    wording = [asdict(item) for item in prepared.wording.items]
    cursor = database.execute(
        "INSERT INTO conditions (name, settings, wording, design) VALUES ('', ?, ?, '')",
        (as_json(prepared.settings), as_json(wording)),
    )
    return cursor.lastrowid or 0


def _design(prepared: Prepared) -> dict[str, Any]:
    return {
        "basis": prepared.basis,
        "linked": prepared.linked,
        "prices": prepared.condition.model.prices,
        "notes": prepared.notes,
        "warnings": prepared.warnings,
    }


def _respondent_rows(condition: int, prepared: Prepared) -> Iterator[tuple[object, ...]]:
    @cache
    def described(persona: Persona) -> tuple[object, ...]:
        group = persona.group or (None, None)
        return (persona.source, persona.weight, *group, as_json(persona.attributes))

    for position, (who, opening) in enumerate(prepared.respondents()):
        yield (condition, who.name, position, who.number, opening, *described(who.persona))
