"""A study file, checked, with its paths resolved and its grid laid out."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from mirrorpoll.analysis.settings import Settings
from mirrorpoll.backends import Backend
from mirrorpoll.formats.documents.loading import load_yaml
from mirrorpoll.formats.documents.validation import validated
from mirrorpoll.simulation.conditions import Condition
from mirrorpoll.simulation.personas import PersonaSpec
from mirrorpoll.study.grid import expand_grid
from mirrorpoll.study.study_keys import HumansKeys, PersonaKeys, SimulationKeys, StudyKeys
from mirrorpoll.survey import InputError
from mirrorpoll.survey.groups import CROSS

_EVALUATION_KEYS = ("alpha", "margin", "resamples", "nonresponse", "conventions", "group_languages")


@dataclass(frozen=True)
class Humans:
    """Where the real sample is, and how to read it."""

    file: Path
    weight: str | None
    strata: str | None
    psu: str | None
    where: Mapping[str, Any]
    columns: Mapping[str, str]
    missing: tuple[str, ...]
    encoding: str | None


@dataclass(frozen=True, eq=False)
class Simulation:
    """Who is asked, by which models, and how."""

    conditions: tuple[Condition, ...]
    personas: PersonaSpec
    by: tuple[str, ...]
    respondents: int | None  # None: 200, or one for each persona in a file
    seed: int
    max_cost: float | None
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Study(Simulation):
    """A simulation, with the files that it reads and the settings of its evaluation."""

    path: Path
    questionnaire: Path
    humans: Humans | None
    alpha: float
    margin: float
    resamples: int
    nonresponse: str | None
    conventions: str
    group_languages: Mapping[str, str | Sequence[str]]

    def attribute_columns(self) -> tuple[str, ...] | None:
        """The humans' columns that personas and `by` need. None when any may be needed."""
        kind, traits = self.personas.kind, self.personas.traits
        # `Q1: Sex` is more likely one column's name than two crossed.
        uncertain = any(f"{CROSS} " in attribute for attribute in self.by)
        if uncertain or (kind == "history" and self.by) or (kind == "sample" and not traits):
            return None
        grouping = [name.strip() for attribute in self.by for name in attribute.split(CROSS)]
        return tuple(dict.fromkeys([*(traits or () if kind == "sample" else ()), *grouping]))


def load_study(path: str | PathLike[str]) -> Study:
    """Read a study file. The files that it names, except templates, are not opened yet."""
    path = Path(path)
    keys = validated(StudyKeys, load_yaml(path), path)
    evaluation = {key: getattr(keys, key) for key in _EVALUATION_KEYS}
    with located(path):
        Settings(seed=keys.seed, **evaluation)
        simulation = as_simulation(keys, path.parent)
    return Study(
        **vars(simulation),
        **evaluation,
        path=path,
        questionnaire=_resolved(path.parent, keys.questionnaire),
        humans=_humans(keys.humans, path.parent) if keys.humans else None,
    )


def as_simulation(keys: SimulationKeys, folder: Path, backend: Backend | None = None) -> Simulation:
    conditions, notes = expand_grid(keys, folder, backend)
    return Simulation(
        conditions=tuple(conditions),
        personas=_personas(keys.personas, folder),
        by=tuple(keys.by),
        respondents=keys.respondents,
        seed=keys.seed,
        max_cost=keys.max_cost,
        notes=tuple(notes),
    )


@contextmanager
def located(path: Path | None) -> Iterator[None]:
    """Put the study file's name in front of any complaint from the block."""
    try:
        yield
    except InputError as error:
        if path is None:
            raise
        raise InputError(f"{path}: {error}") from error


def _resolved(folder: Path, path: str | PathLike[str]) -> Path:
    return folder / Path(path).expanduser()


def _humans(keys: HumansKeys, folder: Path) -> Humans:
    own = {"file": _resolved(folder, keys.file), "missing": tuple(keys.missing)}
    return Humans(**{**dict(keys), **own})


def _personas(keys: PersonaKeys, folder: Path) -> PersonaSpec:
    file = keys.file
    if isinstance(file, str | PathLike):
        file = _resolved(folder, file)
    elif file is not None and not isinstance(file, pd.DataFrame):
        raise InputError(f"The `file` of `personas` should be a path, not {file!r}.")
    lists = {key: tuple(getattr(keys, key) or ()) or None for key in ("traits", "columns")}
    return PersonaSpec(**{**dict(keys), **lists, "file": file})
