"""A whole result as strict JSON: no NaN and no Infinity."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, fields
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from mirrorpoll.analysis.description import SampleDescription
from mirrorpoll.analysis.result import Evaluation
from mirrorpoll.report.verdict import answer
from mirrorpoll.report.views import AnyResult, ranked

FORMAT = 1


def to_json(result: AnyResult) -> str:
    """The settings, the samples and every table. What is undefined or infinite is `null`."""
    settings = result.settings
    head: dict[str, object] = {
        "format": FORMAT,
        "version": version("mirrorpoll"),
        "kind": "evaluation" if isinstance(result, Evaluation) else "groups",
        "settings": {field.name: getattr(settings, field.name) for field in fields(settings)}
        | {"nonresponse": "include" if settings.includes_nonresponse else "exclude"},
        "notes": result.notes,
        "warnings": result.warnings,
        "humans": _sample(result.humans),
    }
    if isinstance(result, Evaluation):
        head["simulators"] = {
            simulator.name: _sample(simulator.sample) | {"answer": str(answer(simulator))}
            for simulator in ranked(result)
        }
    head["questionnaire"] = [
        {"id": q.id, "stem": q.stem, "text": q.text, "options": [*map(asdict, q.choices)]}
        for q in result.questionnaire
    ]
    # One table row to a line: readable, and far quicker to write than indented JSON.
    encode = json.JSONEncoder(allow_nan=False).encode
    members = [f"{encode(key)}: {encode(_plain(value))}" for key, value in head.items()]
    for name, table in result.tables.items():
        lines = ",\n".join(map(encode, _records(table)))
        members.append(f"{encode(name)}: [\n{lines}\n]")
    return "{\n" + ",\n".join(members) + "\n}\n"


def _sample(sample: SampleDescription) -> dict[str, object]:
    described: dict[str, object] = {
        "source": sample.source,
        "respondents": sample.respondents,
        "basis": sample.basis,
        "design": sample.design_columns,
    }
    if sample.run:
        described["run"] = {
            "settings": sample.run.settings,
            "statuses": sample.run.status_counts(),
            "label_probability": sample.label_probability,
            "usage": asdict(sample.run.usage),
            "trimmed_conversations": sample.run.trimmed_conversations,
        }
    return described


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    columns = []
    for _, column in table.items():
        values = column.to_numpy(dtype=object, copy=True)
        if column.dtype.kind == "f":
            values[~np.isfinite(column.to_numpy(dtype=np.float64, na_value=np.nan))] = None
        else:
            values[column.isna().to_numpy()] = None
        columns.append(list(map(_plain, values)) if column.dtype == object else values.tolist())
    names = [str(name) for name in table.columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _plain(value: object) -> object:
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case np.generic():
            return _plain(value.item())
        case Mapping():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
    return str(value)
