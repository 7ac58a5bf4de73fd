"""The runner's two kinds of task: an interview, and the profile that may come before it."""

from collections.abc import Sequence
from dataclasses import dataclass

from mirrorpoll.backends import Message, Reply, Request, Stop
from mirrorpoll.simulation.conditions import Condition
from mirrorpoll.simulation.interview import Interview
from mirrorpoll.simulation.personas import Persona
from mirrorpoll.simulation.scheduler.loop import Step
from mirrorpoll.simulation.store import ReplyLog


@dataclass
class Tally:
    """How many questions, or profiles, are settled."""

    done: int = 0


class InterviewTask:
    """An interview whose every attempt is stored."""

    def __init__(self, interview: Interview, who: int, log: ReplyLog, tally: Tally) -> None:
        self._interview = interview
        self._who = who
        self._log = log
        self._tally = tally
        self._uncounted = interview.size

    def steps(self) -> list[Step]:
        interview = self._interview
        places = interview.next_places()
        if newly_settled := self._uncounted - interview.unsettled:
            self._tally.done += newly_settled
            self._uncounted = interview.unsettled
            if not interview.unsettled:
                self._log.finish(self._who)
        return [Step(self, place, interview.request(place)) for place in places]

    def take(self, step: Step, reply: Reply, reply_id: int) -> None:
        attempt = self._interview.read(step.place, reply)
        self._log.add_attempt(self._who, attempt, step.request, reply_id)
        self._interview.record(attempt)


@dataclass
class ProfileTask:
    """Has the model describe a person from their records, for each respondent who plays them."""

    condition: Condition
    persona: Persona
    max_tokens: int
    players: Sequence[int]
    log: ReplyLog
    tally: Tally
    records: int  # how many of the latest to show; 0 while there is nothing to ask

    def steps(self) -> list[Step]:
        if not (records := self.records):
            return []
        self.records = 0
        message = Message("user", self.persona.profile_request(self.condition, records))
        # Greedy, so that conditions with one model and language share a person's profile
        request = Request(
            (message,), temperature=0, max_tokens=self.max_tokens, thread=self.persona.source or ""
        )
        return [Step(self, records, request)]

    def take(self, step: Step, reply: Reply, reply_id: int) -> None:
        if reply.stop == Stop.CONTEXT_FULL and step.place > 1:
            self.records = step.place // 2
            self.log.remark(
                "warning",
                "Some people's records did not fit the model's context, so their profiles use "
                "only the latest. Lower `max_records` to treat everyone alike.",
            )
            return
        if reply.stop in (Stop.FAILED, Stop.CONTEXT_FULL):
            return
        if reply.stop == Stop.LENGTH:
            self.log.remark("note", f"Some profiles were cut off at {self.max_tokens} tokens.")
        profile = "" if reply.stop == Stop.FILTERED else reply.text.strip()
        system = self.persona.system_message(self.condition, profile)
        for who in self.players:
            self.log.set_profile(who, profile, system)
            if not profile:
                self.log.finish(who)
        self.tally.done += 1
