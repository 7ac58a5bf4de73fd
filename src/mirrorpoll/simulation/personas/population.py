"""From a study's `personas` to each condition's respondents."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from mirrorpoll.simulation.personas import rosters
from mirrorpoll.simulation.personas.persona import Persona, PersonaSpec, Respondent
from mirrorpoll.simulation.personas.subgroups import Subgroup, subgroups
from mirrorpoll.simulation.personas.traits import (
    refuse_questions,
    say,
    stated_labels,
    with_traits_of,
)
from mirrorpoll.simulation.seeds import address, uniform
from mirrorpoll.survey import EVERYONE, InputError, Questionnaire, Responses, listing
from mirrorpoll.survey.groups import CROSS
from mirrorpoll.survey.traits import group_labels, trait_labels

DEFAULT_RESPONDENTS = 200


class Population:
    """Every condition meets the same people, and raising `respondents` only adds to them."""

    def __init__(
        self,
        spec: PersonaSpec,
        questionnaire: Questionnaire,
        humans: Responses | None,
        *,
        by: Sequence[str],
        respondents: int | None,
        seed: int,
    ) -> None:
        self.spec = spec
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.traits: tuple[str, ...] = ()
        self._seed = seed
        self._size = respondents
        self._subgroups: list[Subgroup] = []
        self._roster: rosters.Roster | None = None
        self._worded: dict[str, list[Respondent]] = {}
        # The questionnaire, with the labels for traits that the data files brought along
        self.questionnaire = (
            questionnaire if humans is None else with_traits_of(questionnaire, humans.questionnaire)
        )
        if spec.traits and not spec.individual:
            self.notes.append(f"`traits` has no effect under `personas: {spec.kind}`.")
        if spec.kind == "groups":
            crossed = [name.strip() for attribute in by for name in attribute.split(CROSS)]
            refuse_questions([*by, *crossed], questionnaire, "Under `personas: groups`, `by`")
            self._subgroups = subgroups(by, humans, self.questionnaire)
        elif spec.kind == "sample":
            self._enrol(rosters.from_humans(spec, humans, questionnaire, by), by)
        elif spec.kind == "file":
            self._enrol(rosters.from_file(spec, self.questionnaire), by)
        elif spec.kind == "history":
            self._enrol(rosters.from_histories(spec, humans, self.questionnaire, by), by)

    def respondents(self, language: str, per_prompt: int | None = None) -> list[Respondent]:
        """Who is interviewed. `per_prompt` replaces the number for each fixed persona."""
        if self._roster is not None:
            if language not in self._worded:
                self._worded[language] = self._individuals(self._roster, language)
            return self._worded[language]
        size = per_prompt or self._size or DEFAULT_RESPONDENTS
        if self.spec.kind == "none":
            nobody = Persona()
            return [Respondent(str(number + 1), "", number, nobody) for number in range(size)]
        personas = {"all": Persona(group=EVERYONE)}
        for group, labels in self._subgroups:
            said = tuple(say(self.questionnaire, language, *pair) for pair in labels.items())
            personas[f"{group.attribute}={group.name}"] = Persona(
                said, attributes={group.attribute: group.name}, group=group
            )
        # The groups take turns, so that a run that stops early has heard from all of them.
        return [
            Respondent(f"{series}/{number + 1}", series, number, persona)
            for number in range(size)
            for series, persona in personas.items()
        ]

    def _enrol(self, roster: rosters.Roster, by: Sequence[str]) -> None:
        self._roster = roster
        self.questionnaire = roster.questionnaire
        self.traits = roster.traits
        self.notes += roster.notes
        if roster.weights is not None and not roster.weights.any():
            raise InputError(f"{roster.people.source}: every weight is 0. Correct the weights.")
        self._labels = {}
        for column in roster.traits:
            self._labels[column], warnings = stated_labels(
                roster.people, column, self.questionnaire
            )
            self.warnings += warnings
        for column in roster.kept:
            if column not in self._labels:
                # Raises now what the export would raise later.
                trait_labels(roster.people, column, self.questionnaire)
        for attribute in by:
            if roster.people.has(attribute):
                group_labels(roster.people, attribute, self.questionnaire)
        if lacking := [name for name in by if not roster.people.has(name)]:
            self.notes.append(
                f"The personas have no {listing(lacking)}, so they all stand for each such group."
            )

    def _individuals(self, roster: rosters.Roster, language: str) -> list[Respondent]:
        attributes = roster.people.attributes
        ids = [str(person) for person in attributes.index]
        found = dict.fromkeys(str(roster.people.column(name)) for name in roster.kept)
        kept = {column: attributes[column].to_numpy(dtype=object) for column in found}
        labels = {column: np.asarray(self._labels[column], dtype=object) for column in self.traits}
        said = cache(lambda column, label: say(self.questionnaire, language, column, label))

        @cache
        def persona(row: int) -> Persona:
            return Persona(
                tuple(said(c, str(own[row])) for c, own in labels.items() if pd.notna(own[row])),
                text=roster.texts[row] if roster.texts else "",
                records=roster.records[row] if roster.records else (),
                attributes={c: str(own[row]) for c, own in kept.items() if pd.notna(own[row])},
                source=ids[row],
            )

        if self.spec.kind == "sample":
            drawn = enumerate(self._drawn_rows(roster))
            return [Respondent(str(number + 1), "", number, persona(row)) for number, row in drawn]

        @cache
        def weighted(row: int) -> Persona:
            weight = None if roster.weights is None else float(roster.weights[row])
            return replace(persona(row), weight=weight)

        # Within a round the number is the row. A person's next round takes the next number of
        # a series of their own, so that they see both option orders.
        return [
            Respondent(f"{ids[row]}/{turn + 1}", f"/{ids[row]}", turn - 1, weighted(row))
            if turn
            else Respondent(ids[row], "", row, weighted(row))
            for turn, row in self._listed_rows(roster, ids)
        ]

    def _drawn_rows(self, roster: rosters.Roster) -> list[int]:
        """Draws by weight, with replacement."""
        key = address(self._seed, "persona")
        draws = np.array([uniform(key, n) for n in range(self._size or DEFAULT_RESPONDENTS)])
        weights = np.ones(len(roster.people)) if roster.weights is None else roster.weights
        edges = np.cumsum(weights)
        rows: list[int] = np.searchsorted(edges / edges[-1], draws, side="right").tolist()
        return rows

    def _listed_rows(self, roster: rosters.Roster, ids: Sequence[str]) -> list[tuple[int, int]]:
        """Every row once a round. An incomplete round takes a random few, not the file's first."""
        rows = [row for row in range(len(ids)) if roster.weights is None or roster.weights[row]]
        rounds, rest = divmod(self._size or len(rows), len(rows))
        lucky = sorted(rows, key=lambda row: address(self._seed, "persona", ids[row]))[:rest]
        whole = [(turn, row) for turn in range(rounds) for row in rows]
        return whole + [(rounds, row) for row in sorted(lucky)]
