"""A condition, checked and worded, with its respondents: all that can be known before a call."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from mirrorpoll.simulation.conditions import Condition
from mirrorpoll.simulation.personas import Persona, Population, Respondent
from mirrorpoll.simulation.prompts.templates import render, template_source
from mirrorpoll.simulation.wording import Wording
from mirrorpoll.survey import Basis, Questionnaire, listing


@dataclass(frozen=True, eq=False)
class Prepared:
    condition: Condition
    population: Population
    wording: Wording
    settings: dict[str, Any]  # none of which may change while answers are stored
    basis: Basis
    linked: bool
    per_prompt: int | None  # the respondents for each fixed persona, where more would add nothing
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    def respondents(self) -> Iterator[tuple[Respondent, str]]:
        """Each respondent with its system message, or with the request for its profile."""

        @cache
        def opening(persona: Persona) -> str:
            if persona.records:
                return persona.profile_request(self.condition)
            return persona.system_message(self.condition)

        for respondent in self.population.respondents(self.condition.language, self.per_prompt):
            yield respondent, opening(respondent.persona)


def prepare(condition: Condition, population: Population) -> Prepared:
    """Raise now whatever a template, a translation or a persona would raise in mid-run."""
    wording = Wording(population.questionnaire, condition)
    spec = population.spec
    fixed_prompts = not spec.individual and condition.decoding != "sample"
    per_prompt = wording.distinct_orders if fixed_prompts else None
    templates = ["system", *(["profile"] if spec.kind == "history" else [])]
    if condition.reads_probabilities(condition.model.expected_info()):
        render(condition, "cue")
        templates.append("cue")
    notes = list(population.notes)
    if per_prompt:
        notes.append(
            f"Under `decoding: {condition.decoding}` a fixed prompt always gets the same answer, "
            "so each is asked once in each option order, whatever `respondents` says."
        )
    prepared = Prepared(
        condition,
        population,
        wording,
        settings={
            **condition.settings(),
            "personas": spec.settings(population.traits),
            "templates": {name: template_source(condition, name) for name in templates},
        },
        basis=_basis(condition, exact=per_prompt is not None),
        linked=condition.prompt != "distribution"
        and (spec.individual or condition.memory == "conversation"),
        per_prompt=per_prompt,
        notes=tuple(notes),
        warnings=(
            *population.warnings,
            *_needs_memory(condition, wording),
            *_needs_wording(population.questionnaire),
        ),
    )
    for respondent, _ in prepared.respondents():
        if respondent.persona.records:
            respondent.persona.system_message(condition, "A profile")
    return prepared


def _basis(condition: Condition, *, exact: bool) -> Basis:
    if condition.prompt == "distribution":
        return Basis.STATED
    if exact:
        return Basis.EXACT
    return Basis.PROBABILITIES if condition.decoding == "probabilities" else Basis.SAMPLED


def _needs_memory(condition: Condition, wording: Wording) -> list[str]:
    """A battery's later items, such as `Friends.`, lean on the turn that gave the scale."""
    bare = [
        item.id
        for item in wording.items
        if not any(part in item.prompt for part in (*item.labels, *item.texts))
    ]
    if not bare or condition.memory == "conversation":
        return []
    return [
        f"The prompts of {listing(bare)} name none of their options. "
        "If they rely on an earlier question, use `memory: conversation`."
    ]


def _needs_wording(questionnaire: Questionnaire) -> list[str]:
    """A questionnaire drafted from a bare table has only column names to ask."""
    bare = [q.id for q in questionnaire if q.text == q.id and " " not in q.id and not q.stem]
    if not bare:
        return []
    return [
        f"The model sees only the id of {listing(bare)} where the question should be. "
        "Give each the `text` that people were asked."
    ]
