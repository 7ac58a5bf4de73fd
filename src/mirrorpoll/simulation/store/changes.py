"""Matching a study's conditions with the stored ones, and saying what changed if none fits."""

import json
import sqlite3
from collections.abc import Mapping, Sequence

from mirrorpoll.simulation.conditions import GRID_KEYS
from mirrorpoll.simulation.kinds import WordedQuestion
from mirrorpoll.simulation.preparing import Prepared, Setup
from mirrorpoll.simulation.store.manifest import StoredCondition, as_json, stored_conditions
from mirrorpoll.survey import InputError, listing

Differences = dict[str, tuple[object, object]]  # key -> its old and its new value

_BEGUN = """
SELECT name, number, persona FROM respondents WHERE condition = ?
AND (profile IS NOT NULL OR EXISTS (SELECT 1 FROM attempts WHERE respondent = respondents.id))
"""
_ANY_ANSWER = """
SELECT 1 FROM respondents JOIN attempts ON respondent = respondents.id
WHERE condition = ? AND status = 'answered' LIMIT 1
"""


def find_stored(
    database: sqlite3.Connection, study: Sequence[Prepared], where: str
) -> list[StoredCondition | None]:
    """For each condition the stored one that is the same in every respect, or None if it is new.

    A condition that looks like an edit of one with answers is refused. Stored conditions without
    an answer are ignored, so that a wrong address or model name can simply be corrected.
    """
    unclaimed = stored_conditions(database)
    found: list[StoredCondition | None] = []
    for prepared in study:
        found.append(next((s for s in unclaimed if not _changes(database, s, prepared)), None))
        unclaimed = [stored for stored in unclaimed if stored is not found[-1]]
    answered = [s for s in unclaimed if database.execute(_ANY_ANSWER, [s.id]).fetchone()]
    for prepared, same in zip(study, found, strict=True):
        rivals = [
            stored
            for stored in answered
            if not any(found)
            or stored.name == prepared.condition.name
            or _changed_settings(stored, prepared).keys().isdisjoint(GRID_KEYS)
        ]
        if same is None and rivals:
            nearest = min(rivals, key=lambda s: len(_changed_settings(s, prepared)))
            raise _refusal(where, nearest, prepared, _changes(database, nearest, prepared))
    return found


def _changes(
    database: sqlite3.Connection, stored: StoredCondition, prepared: Prepared
) -> list[str]:
    settings = _changed_settings(stored, prepared)
    templates = _differences(stored.setup.templates, prepared.setup.templates)
    return (
        [_from_to(f"`{key}`", *pair) for key, pair in settings.items() if key != "templates"]
        or [_from_to(f"the `{name}` template", *pair) for name, pair in templates.items()]
        or _wording_changes(stored.questions, prepared.wording.questions)
        or _persona_changes(database, stored, prepared)
    )


def _changed_settings(stored: StoredCondition, prepared: Prepared) -> Differences:
    def flat(setup: Setup) -> Mapping[str, object]:
        # With every setting spelled out, and through JSON, which makes tuples and lists equal
        values: dict[str, object] = json.loads(as_json(setup.to_json() | dict(setup.settings)))
        return values

    return _differences(flat(stored.setup), flat(prepared.setup))


def _differences(old: Mapping[str, object], new: Mapping[str, object]) -> Differences:
    pairs = {key: (old.get(key), new.get(key)) for key in {**old, **new}}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}


def _wording_changes(old: Sequence[WordedQuestion], new: Sequence[WordedQuestion]) -> list[str]:
    old_ids, new_ids = [q.id for q in old], [q.id for q in new]
    if old_ids != new_ids:
        added = [name for name in new_ids if name not in old_ids]
        removed = [name for name in old_ids if name not in new_ids]
        changes = [f"the questionnaire gained {listing(added)}"] if added else []
        changes += [f"the questionnaire lost {listing(removed)}"] if removed else []
        return changes or ["the order of the questions changed"]
    edited = [(was, now) for was, now in zip(old, new, strict=True) if was != now]
    if not edited:
        return []
    names, (was, now) = listing(question.id for question, _ in edited), edited[0]
    if was.prompt != now.prompt:
        return [_from_to(f"the wording of {names}", was.prompt, now.prompt)]
    if was.ask_if != now.ask_if:
        return [f"the `ask_if` of {names} changed"]
    return [now.change_message.format(ids=names)]


def _persona_changes(
    database: sqlite3.Connection, stored: StoredCondition, prepared: Prepared
) -> list[str]:
    if not database.execute(f"{_BEGUN} LIMIT 1", [stored.id]).fetchone():
        return []
    for respondent, opening in prepared.respondents():
        row = database.execute(f"{_BEGUN} AND name = ?", (stored.id, respondent.name)).fetchone()
        if row and row[2] != opening:
            return [_from_to(f"the persona of respondent {respondent.name}", row[2], opening)]
        if row and row[1] != respondent.number:
            return [f"the persona {respondent.name} moved to another row of its file"]
    return []


def _from_to(what: str, old: object, new: object) -> str:
    if isinstance(old, str) and isinstance(new, str) and max(len(old), len(new)) > 80:
        differing = (i for i, (was, now) in enumerate(zip(old, new, strict=False)) if was != now)
        start = max(0, next(differing, min(len(old), len(new))) - 20)
        old, new = (
            f"{'...' if start else ''}{text[start : start + 70]}"
            f"{'...' if len(text) > start + 70 else ''}"
            for text in (old, new)
        )
    was, now = ("nothing" if value is None else as_json(value) for value in (old, new))
    return f"{what} changed from {was} to {now}"


def _refusal(
    where: str, stored: StoredCondition, prepared: Prepared, changes: Sequence[str]
) -> InputError:
    keys = set(_changed_settings(stored, prepared))
    cure = "Undo the change, or run the study into a new folder."
    if listable := [key for key in GRID_KEYS if key in keys]:
        cure += f" To compare the two, list both under `{listable[0]}`."
    elif keys == {"base_url"} and (address := stored.setup.model.get("base_url")):
        cure += f" If it is the same model at a new address, add `moved_from: {address}`."
    elif {q.id for q in stored.questions} != {q.id for q in prepared.wording.questions}:
        cure += (
            " A stored run keeps its questions, whatever `questions` and `skip` say. To compare "
            "fewer of them, give its folder to `mirrorpoll evaluate`."
        )
    return InputError(
        f"{where} holds answers of {stored.name} that cannot be mixed with new ones: "
        f"{'; '.join(changes)}. {cure}"
    )
