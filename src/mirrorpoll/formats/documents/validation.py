"""Check a file's data against a pydantic model, with messages that name the line and the key."""

import re
from collections.abc import Iterator
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from mirrorpoll.formats.documents.yaml_parsing import LinedDict, LinedList
from mirrorpoll.survey import InputError, suggestion

Model = TypeVar("Model", bound=BaseModel)
Location = tuple[str | int, ...]

_UNKNOWN_KEY = ("extra_forbidden", "unexpected_keyword_argument")
_EXPECTED = {
    "string_type": "should be text. Put it in quotes if it holds a colon or a bracket",
    "list_type": "should be a list, such as [a, b]",
    "tuple_type": "should be a list, such as [a, b]",
    "dict_type": "should hold `key: value` pairs",
    "model_type": "should hold `key: value` pairs",
    "dataclass_type": "should hold `key: value` pairs",
    "bool_parsing": "should be true or false",
    "float_parsing": "should be a number, with a point for decimals",
    "int_parsing": "should be a whole number",
}


def validated(model: type[Model], data: object, path: str | Path) -> Model:
    """`data` as `model`, or an InputError that names the file, the line and the key."""
    if data is None:
        raise InputError(f"{path} is empty. {_keys_sentence(model)}")
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        # Report one error. An unknown key comes first, since a misspelling also shows up as a
        # missing key. Then the deepest, which belongs to the member of a union that was meant.
        error = max(
            failure.errors(include_url=False),
            key=lambda e: (e["type"] in _UNKNOWN_KEY, len(_follow(data, e["loc"])[0])),
        )
        raise InputError(_explain(model, data, path, error)) from None


def place(path: str | Path, data: object, location: Location) -> str:
    """The file, the line if known, and the keys that lead to a value in `load_yaml`'s data."""
    steps, line = _follow(data, location)
    keys = " > ".join(f"item {step + 1}" if is_item else str(step) for step, is_item in steps)
    return f"{path}{f', line {line}' if line else ''}{f' ({keys})' if keys else ''}"


def _follow(data: Any, location: Location) -> tuple[list[tuple[Any, bool]], int | None]:
    """The steps of a location that exist in the data, and the line of the last.

    Each step is a key or index, and whether it is an index.
    """
    steps: list[tuple[Any, bool]] = []
    line = None
    for step in location:
        is_item = isinstance(data, list) and isinstance(step, int) and step < len(data)
        if is_item or (isinstance(data, dict) and step in data):
            steps.append((step, is_item))
            if isinstance(data, LinedDict | LinedList):
                line = data.lines.get(step, line)
            data = data[step]
    return steps, line


def _explain(model: type[BaseModel], data: object, path: str | Path, error: ErrorDetails) -> str:
    kind, location = error["type"], error["loc"]
    where = place(path, data, location)
    if kind in (*_UNKNOWN_KEY, "invalid_key"):
        key = str(location[-1])
        hint = suggestion(key, _keys_at(model, location[:-1]))
        return f"{where}: unknown key {key!r}. {hint}"
    if kind == "missing":
        return f"{where}: `{location[-1]}` is missing. Add it."
    if kind in ("value_error", "assertion_error"):
        return f"{where}: {error['msg'].partition(', ')[2].rstrip('.')}."
    if kind == "too_long":
        return f"{where}: the list passes the limit of {error['ctx']['max_length']:,}. Split it."
    if kind == "model_type" and not location:
        return f"{where} should hold `key: value` pairs. {_keys_sentence(model)}"
    expected = _EXPECTED.get(kind) or re.sub(r"^\w+ (?=should)", "", error["msg"])
    given = error["input"]
    shown = "the value" if isinstance(given, dict | list) else repr(given)[:80]
    shown = "an empty value is not allowed: it" if given is None else shown
    return f"{where}: {shown}{' ' if expected.startswith('should') else ': '}{expected}."


def _keys_sentence(model: type[BaseModel]) -> str:
    required = [f"`{name}:`" for name, f in model.model_fields.items() if f.is_required()]
    return f"It needs {' and '.join(required)}." if required else "Check that it is the right file."


def _keys_at(model: type[BaseModel], location: Location) -> list[str]:
    """The keys that are allowed at a location."""
    models: list[type] = [model]
    for step in location:
        fields = [
            field
            for parent in models
            for name, field in _fields(parent).items()
            if step in (name, field.alias)
        ]
        models = [inner for field in fields for inner in _models_in(field.annotation)] or models
    return [field.alias or name for m in models for name, field in _fields(m).items()]


def _fields(model: type) -> dict[str, FieldInfo]:
    if issubclass(model, BaseModel):
        return model.model_fields
    hints = get_type_hints(model, include_extras=True)
    return {name: FieldInfo.from_annotation(hint) for name, hint in hints.items()}


def _models_in(annotation: object) -> Iterator[type]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _models_in(argument)
    elif isinstance(annotation, type) and (
        issubclass(annotation, BaseModel) or is_dataclass(annotation)
    ):
        yield annotation
