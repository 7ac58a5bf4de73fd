"""Personas, and the respondents who take them on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd

from mirrorpoll.simulation.conditions import Condition
from mirrorpoll.simulation.prompts.templates import render
from mirrorpoll.survey import Group

Kind = Literal["none", "sample", "groups", "file", "history"]


@dataclass(frozen=True, eq=False)
class PersonaSpec:
    """The study's `personas`. `id`, `text`, `weight` and `columns` name columns of `file`."""

    kind: Kind = "none"
    traits: tuple[str, ...] | None = None
    file: Path | pd.DataFrame | None = None
    encoding: str | None = None
    id: str | None = None
    text: str | None = None
    weight: str | None = None
    columns: tuple[str, ...] | None = None
    max_records: int = 50
    max_tokens: int = 256

    @property
    def individual(self) -> bool:
        return self.kind in ("sample", "file", "history")

    def settings(self, traits: tuple[str, ...]) -> dict[str, Any]:
        """What is recorded with a run, given the traits that came to be used."""
        recorded: dict[str, Any] = {"kind": self.kind}
        if self.individual:
            recorded["traits"] = list(traits)
        if self.kind == "history":
            recorded |= {"max_records": self.max_records, "max_tokens": self.max_tokens}
        return recorded


class StatedTrait(NamedTuple):
    """One trait as a persona states it."""

    column: str
    name: str
    label: str


@dataclass(frozen=True, eq=False, slots=True)
class Persona:
    """A person or a group, worded in one language."""

    said: tuple[StatedTrait, ...] = ()
    text: str = ""
    records: tuple[str, ...] = ()  # from which the model first writes a profile
    attributes: Mapping[str, str] = field(default_factory=dict)  # as the source has them
    source: str | None = None  # the person's id; respondents who share one are a cluster
    weight: float | None = None
    group: Group | None = None

    def system_message(self, condition: Condition, profile: str = "") -> str:
        return render(
            condition,
            "system",
            persona=self._description(profile),
            traits={said.column: said.label for said in self.said},
            group=self.group is not None and bool(self.said),
        )

    def profile_request(self, condition: Condition, most_records: int | None = None) -> str:
        records = self.records[-most_records:] if most_records else self.records
        return render(condition, "profile", persona=self._description(""), records=records)

    def _description(self, profile: str) -> str:
        lines = [f"{said.name.rstrip(': ')}: {said.label}" for said in self.said]
        return "\n".join(filter(None, [*lines, self.text, profile]))


class Respondent(NamedTuple):
    """One interview's subject. `series` and `number` address its random draws."""

    name: str
    series: str
    number: int
    persona: Persona
