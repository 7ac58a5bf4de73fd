"""Asking whatever a store still lacks, one model and one condition after another."""

import random
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

from mirrorpoll.backends import Message, Request
from mirrorpoll.simulation.conditions import Prices
from mirrorpoll.simulation.interview import Interview, Script
from mirrorpoll.simulation.personas import Persona, Respondent
from mirrorpoll.simulation.preparing import Prepared
from mirrorpoll.simulation.scheduler import models
from mirrorpoll.simulation.scheduler.call_pool import Budget
from mirrorpoll.simulation.scheduler.loop import Channel, Scheduler, Task
from mirrorpoll.simulation.scheduler.tasks import InterviewTask, ProfileTask, Tally
from mirrorpoll.simulation.store import (
    ReplyLog,
    StoredCondition,
    find_stored,
    stored_conditions,
    stored_questionnaire,
    write_manifest,
)
from mirrorpoll.simulation.store.manifest import as_json
from mirrorpoll.survey import InputError

_SECONDS_BETWEEN_UPDATES = 0.05


class ProgressUpdate(NamedTuple):
    """`done` of `total` questions are settled. `cost` is the whole run's; None without prices."""

    condition: str
    done: int
    total: int
    cost: float | None


Progress = Callable[[ProgressUpdate], None]


def collect_replies(
    database: sqlite3.Connection,
    study: Sequence[Prepared],
    where: str,
    *,
    max_cost: float | None,
    cluster: object | None,
    progress: Progress | None,
) -> Budget:
    """Bring the store up to the study. A model with nothing left to answer is not opened."""
    found = find_stored(database, study, where)
    for prepared, stored in zip(study, found, strict=True):
        if stored and ReplyLog(database, stored.id).has_replies():
            models.check_folder_unchanged(prepared.condition.model, stored, where)
    write_manifest(database, study, found)
    stored_questionnaire(database, where)  # one that cannot be read back must fail before the work
    conditions = stored_conditions(database)
    budget = Budget(max_cost, spent(database, conditions))
    pending = [
        _ConditionRun(prepared, stored, log, where, progress)
        for prepared, stored in zip(study, conditions, strict=False)
        if len(set((log := ReplyLog(database, stored.id)).count_respondents())) > 1
    ]
    by_model = [
        (model, list(group))
        for model, group in groupby(pending, lambda work: work.prepared.condition.model)
    ]
    if cluster is None:
        models.check_openable(model for model, _ in by_model[1:])
    for model, group in by_model:
        if budget.exhausted:
            break
        with models.opened(model, cluster) as (backend, close):
            channel = Channel(backend, budget, model.prices, close)
            scripts = [work.script(channel) for work in group]
            for work, script in zip(group, scripts, strict=True):
                if not budget.exhausted:
                    work.run(channel, script)
        # The next model needs this one's memory.
        del backend, close, channel
    return budget


def spent(database: sqlite3.Connection, conditions: Sequence[StoredCondition]) -> float | None:
    """What the stored replies cost, at the prices that each condition last had."""
    costs = [
        Prices(*stored.design["prices"]).cost(*ReplyLog(database, stored.id).tokens()[1:3])
        for stored in conditions
        if stored.design["prices"]
    ]
    return sum(costs) if costs else None


@dataclass
class _ConditionRun:
    """One condition's part."""

    prepared: Prepared
    stored: StoredCondition
    log: ReplyLog
    where: str
    progress: Progress | None

    def script(self, channel: Channel) -> Script:
        condition, backend = self.prepared.condition, channel.backend
        if self.prepared.population.spec.kind == "history" and not backend.info.writes_text:
            raise InputError(
                f"{condition.model.written} writes no text, so it cannot write profiles. "
                "Use personas of another kind."
            )
        probabilities = condition.reads_probabilities(backend.info)
        models.record_backend(
            backend, self.stored, self.log, self.where, probabilities=probabilities
        )
        return Script(condition, self.prepared.wording, probabilities)

    def run(self, channel: Channel, script: Script) -> None:
        if self.prepared.population.spec.kind == "history":
            self._write_profiles(channel)
        unfinished = self.log.unfinished()
        due = [
            (respondent, row.id, row.system if respondent.persona.records else opening)
            for respondent, opening in self.prepared.respondents()
            if (row := unfinished.get(respondent.name))
            and (row.profile or not respondent.persona.records)
        ]
        size, finished = self.log.count_respondents()
        questions = len(script.wording.items)
        tally = Tally(finished * questions)
        longest_persona = max((len(system or "") for *_, system in due), default=0)

        def tasks() -> Iterator[Task]:
            for respondent, who, system in due:
                attempts = (stored.attempt for stored in self.log.attempts(who))
                interview = Interview(script, respondent, system or "", attempts)
                yield InterviewTask(interview, who, self.log, tally)

        report = self._reporter(self.stored.name, tally, size * questions, channel.budget)
        Scheduler(
            channel,
            self.log,
            sharing_key=str(self.stored.id) if script.deterministic else None,
            conversation_tokens=script.conversation_tokens(longest_persona),
            after_round=lambda: report(False),
            control=partial(self._control, script, due) if script.remembers else None,
        ).run(tasks(), len(due))
        report(True)

    def _control(
        self, script: Script, due: Sequence[tuple[Respondent, int, str | None]]
    ) -> Request:
        """A prompt that the model has answered or, while there is none, a later question."""
        if answered := self.log.answered_prompt():
            opening, place, prompt = answered
            request = Interview(script, due[0][0], opening).request(place)
            request = replace(request, messages=(*request.messages[:-1], Message("user", prompt)))
        else:
            # Drawn anew each time, so that one which always fails is not the control for ever.
            luck = random.Random(self.log.tokens()[0])
            respondent, _, system = luck.choice(due)
            place = luck.choice(range(1, len(script.wording.items)) or [0])
            request = Interview(script, respondent, system or "").request(place)
        return replace(request, thread="", continues=False)

    def _write_profiles(self, channel: Channel) -> None:
        unfinished, condition = self.log.unfinished(), self.prepared.condition
        players: dict[Persona, list[int]] = {}
        for respondent, _ in self.prepared.respondents():
            if (row := unfinished.get(respondent.name)) and row.profile is None:
                players.setdefault(respondent.persona, []).append(row.id)
        if not players:
            return
        tally, length = Tally(), self.prepared.population.spec.max_tokens
        tasks = (
            ProfileTask(condition, persona, length, ids, self.log, tally, len(persona.records))
            for persona, ids in players.items()
        )
        writer = [condition.model.identity(), channel.backend.info.revision, length]
        report = self._reporter(
            f"{self.stored.name}: profiles", tally, len(players), channel.budget
        )
        Scheduler(
            channel,
            self.log,
            sharing_key=as_json(writer),
            conversation_tokens=None,
            after_round=lambda: report(False),
        ).run(tasks, len(players))
        report(True)

    def _reporter(
        self, name: str, tally: Tally, total: int, budget: Budget
    ) -> Callable[[bool], None]:
        due = 0.0

        def report(at_once: bool) -> None:
            nonlocal due
            if self.progress and (at_once or time.monotonic() >= due):
                self.progress(ProgressUpdate(name, tally.done, total, budget.spent))
                due = time.monotonic() + _SECONDS_BETWEEN_UPDATES

        report(True)
        return report
