"""Load a YAML or JSON file as dicts, lists and scalars."""

import json
from pathlib import Path

from mirrorpoll.formats.documents.yaml_parsing import parse_yaml
from mirrorpoll.formats.limits import MAX_DEPTH, MAX_JSON_BYTES, MAX_YAML_BYTES
from mirrorpoll.formats.text import read_limited
from mirrorpoll.survey import InputError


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
    number = str if as_text else None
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
    level = [data]  # the values at one depth
    for _ in range(MAX_DEPTH + 1):
        level = [child for parent in level for child in _children(parent)]
    if level:
        raise too_deep
    return data


def _children(node: object) -> list[object]:
    if isinstance(node, dict):
        return list(node.values())
    return node if isinstance(node, list) else []
