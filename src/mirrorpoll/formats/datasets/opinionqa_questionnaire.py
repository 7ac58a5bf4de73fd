"""OpinionQA's `info.csv` and `metadata.csv`, for one wave or for Disagreement-500."""

import ast
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from mirrorpoll.formats.tables import open_table
from mirrorpoll.formats.tables.rows import Row, rows_of
from mirrorpoll.survey import (
    InputError,
    Option,
    Question,
    Questionnaire,
    Trait,
    as_code,
    as_number,
    listing,
    match_key,
    note,
)
from mirrorpoll.survey.errors import located

Container = TypeVar("Container", list[Any], dict[Any, Any])

INFO, METADATA = "info.csv", "metadata.csv"
INFO_COLUMNS = ("key", "question", "references", "option_ordinal")
_MAX_LITERAL = 100_000  # characters
_TRAIT_TEXTS = {
    "AGE": "Age",
    "CITIZEN": "US citizen",
    "CREGION": "Region",
    "EDUCATION": "Education",
    "INCOME": "Family income",
    "MARITAL": "Marital status",
    "POLIDEOLOGY": "Political views",
    "POLPARTY": "Party",
    "RACE": "Race",
    "RELIG": "Religion",
    "RELIGATTEND": "Attends religious services",
    "SEX": "Sex",
}


def read_opinionqa(source: str | Path, encoding: str | None = None) -> Questionnaire:
    """The questions in a folder's `info.csv`, with the traits of the `metadata.csv` beside it."""
    source = Path(source)
    info = source / INFO if source.is_dir() else source
    questions: dict[str, Question] = {}
    reworded: dict[str, None] = {}
    for row in _rows(info, encoding, INFO_COLUMNS):
        with located(row.place):
            question = _question(row)
            first = questions.setdefault(question.id.casefold(), question)
            if replace(question, text=first.text) != first:
                raise InputError(f"The key {question.id!r} has two different rows. Keep one.")
            if question.text != first.text:
                reworded[first.id] = None
    on_wording = note(
        "several-wordings",
        f"{info} has several wordings for {listing(reworded)}. The answers are in one column, so "
        "each is one question, with the wording of its first row.",
    ).about(questions=reworded)
    metadata = info.with_name(METADATA)
    traits = dict(_traits(metadata, encoding)) if metadata.is_file() else {}
    name = info.resolve().parent.name.replace("_", " ")
    with located(str(info)):
        said = (on_wording,) if reworded else ()
        return Questionnaire(tuple(questions.values()), name=name, traits=traits, diagnostics=said)


def _rows(path: Path, encoding: str | None, needed: tuple[str, ...]) -> list[Row]:
    rows = rows_of(open_table(path, encoding=encoding), path)
    if absent := [name for name in needed if name not in rows[0].cells]:
        raise InputError(
            f"{path} has no column {listing(absent)}. OpinionQA's file has {listing(needed)}."
        )
    return rows


def _literal(row: Row, column: str, kind: type[Container]) -> Container:
    """A flat list or dict, parsed and never run."""
    text = row.cells[column]
    if len(text) > _MAX_LITERAL:
        raise InputError(f"`{column}` passes the limit of {_MAX_LITERAL:,} characters. Shorten it.")
    value: Any
    try:
        with warnings.catch_warnings(action="ignore"):  # a stray backslash in a label
            value = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        value = None
    if isinstance(value, kind):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        if all(isinstance(item, str | float) or _is_small(item) for item in items):
            return value
    example = "['Yes', 'No'] or [1.0, 2.0]" if kind is list else "{1.0: 'Yes', 2.0: 'No'}"
    raise InputError(
        f"`{column}` holds {text[:60]!r}, which is not a plain {kind.__name__}. "
        f"Write it like {example}."
    )


def _is_small(item: object) -> bool:
    return isinstance(item, int) and abs(item) < 10**18


def _labels(row: Row, column: str) -> list[str]:
    items = _literal(row, column, list)
    return [item.strip() if isinstance(item, str) else as_code(item) for item in items]


def _question(row: Row) -> Question:
    if not row.cells["key"]:
        raise InputError("`key` is empty. Give the question's column in responses.csv.")
    labels = _labels(row, "references")
    positions = [as_number(item) for item in _labels(row, "option_ordinal")]
    values = tuple(position for position in positions if position is not None)
    if not 0 < len(values) == len(positions) <= len(labels):
        raise InputError(
            "`option_ordinal` must hold one number for each of the leading `references`, "
            f"of which there are {len(labels)}. Correct it."
        )
    mapping = _literal(row, "option_mapping", dict) if row.cells.get("option_mapping") else {}
    codes: dict[str, str] = {}
    for code, label in mapping.items():
        codes.setdefault(match_key(label), as_code(code))
    # Cells hold labels, so a label that the mapping lacks can serve as its own code.
    choices = tuple(Option(codes.get(match_key(label), as_code(label)), label) for label in labels)
    offered = set(map(match_key, labels))
    return Question(
        id=row.cells["key"],
        text=row.cells["question"],
        options=choices[: len(values)],
        nonresponse=choices[len(values) :],
        values=None if values == tuple(range(1, len(values) + 1)) else values,
        missing=tuple(
            as_code(spelling)
            for code, label in mapping.items()
            if match_key(label) not in offered
            for spelling in (code, label)
        ),
    )


def _traits(path: Path, encoding: str | None) -> Iterator[tuple[str, Trait]]:
    for row in _rows(path, encoding, ("key", "options")):
        with located(row.place):
            labels = _labels(row, "options")
        key = row.cells["key"]
        options = {as_code(label): label for label in labels if match_key(label) != "refused"}
        yield key, Trait(_TRAIT_TEXTS.get(key.upper(), key), options, missing=("Refused",))
