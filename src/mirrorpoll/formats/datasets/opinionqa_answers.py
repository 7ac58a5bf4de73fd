"""The answers in OpinionQA's folders: one wave, or the waves behind Disagreement-500."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from mirrorpoll.formats import limits
from mirrorpoll.formats.datasets.opinionqa_questionnaire import INFO, METADATA, read_opinionqa
from mirrorpoll.formats.tables import Table, TableFile, open_table
from mirrorpoll.formats.tables.table import text_column
from mirrorpoll.survey import InputError, Questionnaire, listing, note

_RESPONSES = "responses.csv"
_WAVE = re.compile(r"_(W\d+)$", re.IGNORECASE)
_WEIGHT, _WAVE_COLUMN = "WEIGHT", "WAVE"


def has_layout(path: Path) -> bool:
    if path.name == _RESPONSES:
        return path.with_name(INFO).is_file() and path.with_name(METADATA).is_file()
    return (path / INFO).is_file()


def holds_answers(folder: Path) -> bool:
    """A wave has its own answers, and Disagreement-500 draws on the waves beside it."""
    if not (folder / INFO).is_file():
        return False
    if "disagreement" in folder.resolve().name.lower():
        return any(folder.resolve().parent.glob(f"*/{_RESPONSES}"))
    return (folder / _RESPONSES).is_file()


def open_opinionqa(path: Path, encoding: str | None) -> tuple[TableFile, Questionnaire, str | None]:
    """The answers, their questionnaire and their weight column."""
    folder = path if path.is_dir() else path.parent
    questionnaire = read_opinionqa(folder, encoding)
    if (folder / _RESPONSES).is_file() or _WAVE.search(folder.resolve().name):
        file = open_table(folder / _RESPONSES, encoding=encoding)
        wave = _wave(folder.resolve().name) or _wave(questionnaire.ids[0])
        return file, questionnaire, _weight_column(file, wave)
    return _stacked(folder, questionnaire, encoding), questionnaire, _WEIGHT


def _wave(name: str) -> str:
    return match[1].upper() if (match := _WAVE.search(name)) else ""


def _weight_column(file: TableFile, wave: str) -> str | None:
    weights = [name for name in file.names if re.fullmatch(r"WEIGHT_W\d+", name.upper())]
    return file.find(f"WEIGHT_{wave}") or (weights[0] if len(weights) == 1 else None)


def _stacked(folder: Path, questionnaire: Questionnaire, encoding: str | None) -> TableFile:
    """The waves one below another, so that each question has its own wave's weights and traits."""
    keys: dict[str, list[str]] = {}
    for key in questionnaire.ids:
        if not _wave(key):
            raise InputError(
                f"{folder} has no {_RESPONSES}, and the key {key!r} does not end in a wave such "
                f"as _W92. Put {_RESPONSES} beside {INFO}."
            )
        keys.setdefault(_wave(key), []).append(key)
    paths = {w: folder.resolve().parent / f"American_Trends_Panel_{w}" / _RESPONSES for w in keys}
    if absent := [path.parent.name for path in paths.values() if not path.is_file()]:
        raise InputError(
            f"{folder} takes its answers from the waves' folders beside it, but there is no "
            f"{_RESPONSES} in {listing(absent, 20)}. Put them in {folder.resolve().parent}."
        )
    names = (_WAVE_COLUMN, _WEIGHT, *questionnaire.traits, *questionnaire.ids)

    def load(columns: Sequence[str]) -> Table:
        parts, rows = [], []
        for wave, path in paths.items():
            file = open_table(path, encoding=encoding)
            held = {key: file.require(key) for key in keys[wave] if key in columns}
            held |= {name: found for name in questionnaire.traits if (found := file.find(name))}
            held[_WEIGHT] = file.require(f"WEIGHT_{wave}", "the weight")
            frame = file.load(held[name] for name in columns if name in held).frame
            rows += [f"{row} of {wave}" for row in frame.index]
            limits.check_size(str(folder), len(rows), len(columns))
            parts.append([_part(frame, held.get(name), name, wave) for name in columns])
        stacked = {
            name: union_categoricals([part[place] for part in parts])
            for place, name in enumerate(columns)
        }
        unlinked = note(
            "separate-waves",
            f"{folder}: each question has the respondents, traits and weights of its own wave. "
            "Panelists are not linked across waves.",
        )
        frame = pd.DataFrame(stacked, index=pd.Index(rows))
        return Table(str(folder), names, frame, diagnostics=(unlinked,))

    return TableFile(str(folder), names, load)


def _part(frame: pd.DataFrame, column: str | None, name: str, wave: str) -> pd.Categorical:
    if column is not None:
        return pd.Categorical(frame[column])
    return text_column(np.zeros(len(frame), dtype=np.intp), [wave if name == _WAVE_COLUMN else ""])
