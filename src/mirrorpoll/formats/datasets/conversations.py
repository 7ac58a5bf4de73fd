"""A folder of finished llm-survey-eval conversations, one JSON file for each respondent."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from mirrorpoll.formats import limits
from mirrorpoll.formats.tables import Table, TableFile
from mirrorpoll.formats.tables.frames import open_frame
from mirrorpoll.formats.tables.json_lines import parse_json
from mirrorpoll.formats.text import read_text
from mirrorpoll.survey import InputError

# A null result was asked for and could not be read, unlike a question that is absent.
_UNREADABLE = "null"


def conversation_files(folder: Path) -> list[Path]:
    files = (path for path in folder.iterdir() if path.suffix.lower() == ".json")
    return sorted(path for path in files if not path.name.startswith("."))


def open_conversations(folder: Path, files: Sequence[Path], encoding: str | None) -> TableFile:
    rows = [{"respondent": path.stem, **_results(path, encoding)} for path in files]
    limits.check_size(str(folder), len(rows), len({key for row in rows for key in row}))
    file = open_frame(pd.DataFrame(rows, [path.name for path in files], dtype=object), str(folder))

    def load(columns: Sequence[str]) -> Table:
        return replace(file.load(columns), missing=dict.fromkeys(columns, (_UNREADABLE,)))

    return replace(file, loader=load)


def _results(path: Path, encoding: str | None) -> dict[str, object]:
    conversation = parse_json(read_text(path, encoding), str(path))
    results = conversation.get("results") if isinstance(conversation, dict) else None
    if not isinstance(results, dict):
        raise InputError(
            f'{path} is not a finished conversation: it has no "results" such as {{"Q1": 2}}. '
            "Move it out of the folder."
        )
    return {key: _UNREADABLE if value is None else value for key, value in results.items()}
