"""YAML and JSON files as plain data, and that data checked against a pydantic model."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from mirrorpoll.formats.questionnaires.limits import (
    MAX_DEPTH,
    MAX_JSON_BYTES,
    MAX_YAML_BYTES,
    read_limited,
)
from mirrorpoll.formats.questionnaires.yaml_parsing import LinedDict, LinedList, parse_yaml
from mirrorpoll.survey import InputError, suggestion

Model = TypeVar("Model", bound=BaseModel)
Location = tuple[str | int, ...]

_EXPECTED = {
    "string_type": "should be text. Put it in quotes if it holds a colon or a bracket",
    "list_type": "should be a list, such as [a, b]",
    "tuple_type": "should be a list, such as [a, b]",
    "dict_type": "should hold `key: value` pairs",
    "model_type": "should hold `key: value` pairs",
    "bool_parsing": "should be true or false",
    "float_parsing": "should be a number, with a point for decimals",
    "int_parsing": "should be a whole number",
}


def load_yaml(path: str | Path, encoding: str | None = None, *, as_text: bool = False) -> object:
    """A YAML or JSON file's data. With `as_text`, numbers and the like stay as they are typed."""
    path = Path(path)
    if path.suffix.lower() == ".json":
        return load_json(path, encoding, as_text=as_text)
    return parse_yaml(read_limited(path, encoding, MAX_YAML_BYTES), str(path), as_text=as_text)


def load_json(path: Path, encoding: str | None = None, *, as_text: bool = False) -> object:
    """A JSON file's data. A key that occurs twice in one object is refused."""

    def unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
        mapping: dict[str, object] = {}
        for key, value in pairs:
            if key in mapping:
                raise InputError(f"{path}: the key {key!r} is given twice. Keep one of them.")
            mapping[key] = value
        return mapping

    text = read_limited(path, encoding, MAX_JSON_BYTES)
    if not text.strip():
        raise InputError(f"{path} is empty. Save or export it again.")
    number: Callable[[str], object] | None = str if as_text else None
    too_deep = InputError(f"{path} is nested more than {MAX_DEPTH} levels deep. Flatten it.")
    try:
        data = json.loads(text, object_pairs_hook=unique, parse_int=number, parse_float=number)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: this is not valid JSON "
            f"({error.msg}). Correct it there, or save the file again if it was cut off."
        ) from None
    except RecursionError:
        raise too_deep from None
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{path} holds a number too long to read. Shorten it.") from None
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        level = [child for parent in level for child in _children(parent)]
    if level:
        raise too_deep
    return data


def _children(node: object) -> list[object]:
    if isinstance(node, dict):
        return list(node.values())
    return node if isinstance(node, list) else []


def validated(model: type[Model], data: object, path: str | Path) -> Model:
    """`data` as `model`, or an InputError that names the file, the line and the key."""
    if data is None:
        raise InputError(f"{path} is empty. {_keys_sentence(model)}")
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        # A misspelt key also makes the right one missing, and of a union's members the one
        # that got furthest is the one that was meant.
        error = max(
            failure.errors(include_url=False),
            key=lambda e: (e["type"] == "extra_forbidden", len(_follow(data, e["loc"])[0])),
        )
        raise InputError(_explain(model, data, path, error)) from None


def place(path: str | Path, data: object, location: Location) -> str:
    """The file, the line if known, and the keys that lead to a value in `load_yaml`'s data."""
    steps, line = _follow(data, location)
    keys = " > ".join(f"item {step + 1}" if is_item else str(step) for step, is_item in steps)
    return f"{path}{f', line {line}' if line else ''}{f' ({keys})' if keys else ''}"


def _follow(data: Any, location: Location) -> tuple[list[tuple[Any, bool]], int | None]:
    """The steps of a location that exist in the data, and the line of the last."""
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
    if kind in ("extra_forbidden", "invalid_key"):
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
    models = [model]
    for step in location:
        fields = [
            field
            for parent in models
            for name, field in parent.model_fields.items()
            if step in (name, field.alias)
        ]
        models = [inner for field in fields for inner in _models_in(field.annotation)] or models
    return [field.alias or name for m in models for name, field in m.model_fields.items()]


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _models_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
