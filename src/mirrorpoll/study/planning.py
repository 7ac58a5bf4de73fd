"""A dry run: what a study would send and cost. No weights are loaded and no call is made."""

from dataclasses import dataclass
from pathlib import Path

from mirrorpoll.backends.spec import TokenCounter
from mirrorpoll.simulation import store
from mirrorpoll.simulation.conditions import Model
from mirrorpoll.simulation.cost_estimate import Estimate, estimate
from mirrorpoll.simulation.scheduler.collecting import spent
from mirrorpoll.simulation.scheduler.models import token_counter
from mirrorpoll.study.simulating import prepare_study
from mirrorpoll.study.study_file import Simulation
from mirrorpoll.survey import Basis, InputError, Questionnaire, Responses


@dataclass(frozen=True)
class Plan:
    conditions: tuple[Estimate, ...]
    # The fewest simulated answers behind a whole-sample cell, for the outlook on `equivalent`.
    # None where no condition has sampling error.
    sample_size: int | None
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def calls(self) -> int:
        return sum(condition.calls for condition in self.conditions)

    @property
    def cost(self) -> float | None:
        costs = [condition.cost for condition in self.conditions if condition.cost is not None]
        return sum(costs) if costs else None


def plan_study(
    study: Simulation, questionnaire: Questionnaire, humans: Responses | None, out: Path | None
) -> Plan:
    """Count what `out` still lacks. A study that a run would refuse is refused here too."""
    conditions = prepare_study(study, questionnaire, humans)
    warnings = [warning for prepared in conditions for warning in prepared.warnings]
    counters: dict[Model, TokenCounter | None] = {}
    for model in dict.fromkeys(condition.model for condition in study.conditions):
        try:
            counters[model] = token_counter(model)
        except InputError as error:  # a study may be planned on one machine and run on another
            counters[model] = None
            warnings.append(f"{model.written} could not be run here. {error}")
    with store.reading(out) as database:
        found = store.find_stored(database, conditions, str(out))
        estimates = tuple(
            estimate(
                prepared,
                store.ReplyLog(database, stored.id) if stored else None,
                counters[prepared.condition.model],
            )
            for prepared, stored in zip(conditions, found, strict=True)
        )
        already = spent(database, store.stored_conditions(database)) or 0
    notes = [
        *study.notes,
        *(note for prepared in conditions for note in prepared.notes),
        "The counts assume that every question is asked, once. Replies that reason are counted "
        "at `max_tokens`, and a model's hidden reasoning not at all.",
    ]
    if not all(counters.values()):
        notes.append("Without the model's tokenizer, a token is taken to be four bytes of text.")
    total = already + sum(condition.cost or 0 for condition in estimates)
    if study.max_cost is not None and total > study.max_cost:
        warnings.append(
            f"The run would cost about {total:.4g} in all, so its `max_cost` of "
            f"{study.max_cost:g} may stop it early."
        )
    sizes = [
        sum(who.series == "all" for who, _ in prepared.respondents()) or counted.respondents
        for prepared, counted in zip(conditions, estimates, strict=True)
        if prepared.basis in (Basis.SAMPLED, Basis.PROBABILITIES)
    ]
    return Plan(
        estimates,
        min(sizes, default=None),
        tuple(dict.fromkeys(notes)),
        tuple(dict.fromkeys(warnings)),
    )
