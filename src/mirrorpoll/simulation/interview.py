"""One respondent's interview. It is pure: from the attempts so far, the next requests."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from mirrorpoll.backends import Message, Reply, Request, Stop
from mirrorpoll.simulation.conditions import GRID_KEYS, Condition
from mirrorpoll.simulation.kinds.choice import Outcome, read_shares, read_text
from mirrorpoll.simulation.personas import Respondent
from mirrorpoll.simulation.prompts.templates import render
from mirrorpoll.simulation.seeds import address, distinct_seed, uniform
from mirrorpoll.simulation.wording import Order, Wording
from mirrorpoll.survey import Status

# A conversation waits at a failed call for the next run, until that call has failed this often.
# A failure in an outage is never recorded, and so does not count.
FAILURES_BEFORE_MOVING_ON = 3
_CHARACTERS_PER_TOKEN = 3
_MARKS_PER_TURN = 12  # a chat template's tokens around a question and its answer


class Attempt(NamedTuple):
    """One reply to one question, as it was read when it arrived."""

    place: int  # of the question in the questionnaire
    serial: int  # counts this respondent's attempts at this question
    order: Order
    dropped: int  # how many of the conversation's oldest turns were left out
    status: Status | None  # None: the context was full, and the conversation is trimmed
    choice: int | None
    text: str


class Script:
    """What all interviews of one condition have in common."""

    def __init__(self, condition: Condition, wording: Wording, reads_probabilities: bool) -> None:
        self.condition = condition
        self.wording = wording
        self.reads_probabilities = reads_probabilities
        self.cue = render(condition, "cue") if reads_probabilities else ""
        self.remembers = condition.memory == "conversation"
        self.gives_shares = condition.decoding == "probabilities" or (
            condition.prompt == "distribution"
        )
        # Whether equal requests get equal replies, so that none is worth sending twice
        self.deterministic = reads_probabilities or condition.decoding == "greedy"
        settings = condition.settings()
        self.cell = [settings[key] for key in GRID_KEYS]
        # A greedy answer is the likeliest label, even where the likeliest token is no label.
        picks_likeliest = reads_probabilities and condition.decoding == "greedy"
        self.temperature = 1.0 if picks_likeliest else settings["temperature"]
        self.top_p = settings["top_p"]

    def conversation_tokens(self, persona_length: int) -> int | None:
        """A generous guess at a whole conversation's length. None without memory."""
        if not self.remembers:
            return None
        items = self.wording.items
        reply = 0 if self.reads_probabilities else self.condition.token_limit
        characters = persona_length + sum(len(item.prompt) for item in items)
        return characters // _CHARACTERS_PER_TOKEN + len(items) * (reply + _MARKS_PER_TURN)


@dataclass(slots=True)
class _Question:
    """Where one question stands."""

    serial: int = 0
    replies: int = 0  # failed calls and full contexts do not count, so they move no seed
    choice: int | None = None
    settled: bool = False


class Interview:
    """Replaying stored attempts puts a new interview exactly where the old one stood."""

    def __init__(
        self, script: Script, respondent: Respondent, system: str, stored: Iterable[Attempt] = ()
    ) -> None:
        self._script = script
        self._respondent = respondent
        self._items = script.wording.items
        self._orders = script.wording.orders(respondent.series, respondent.number)
        self._key = address(script.condition.seed, script.cell, respondent.series)
        self._system = (Message("system", system),) if system else ()
        self._turns: list[Message] = []
        self._dropped = 0
        self._questions = [_Question() for _ in self._items]
        self._failures: Counter[int] = Counter()
        self._unasked: list[int] = []
        self.size = self.unsettled = len(self._items)
        for attempt in stored:
            self.record(attempt)
        self._unasked = [place for place, state in enumerate(self._questions) if not state.settled]

    def next_places(self) -> list[int]:
        """The questions to ask now. Each is given once, and again only if its reply needs it."""
        due, later = [], []
        for index, place in enumerate(self._unasked):
            if self._script.remembers and place and not self._questions[place - 1].settled:
                later = self._unasked[index:]
                break
            applies = self._applies(place)
            if applies is None:
                later.append(place)
            elif applies:
                due.append(place)
            else:
                self._settle(place)
        self._unasked = later
        return due

    def request(self, place: int) -> Request:
        script = self._script
        question = Message("user", script.wording.prompt(place, self._orders[place]))
        return Request(
            messages=(*self._system, *self._turns[2 * self._dropped :], question),
            continuations=self._items[place].labels if script.reads_probabilities else (),
            cue=script.cue,
            temperature=script.temperature,
            top_p=script.top_p,
            max_tokens=script.condition.token_limit,
            seed=distinct_seed(self._key, self._draw_index(place)),
            thread=self._respondent.name,
            continues=script.remembers and place + 1 < len(self._items),
        )

    def read(self, place: int, reply: Reply) -> Attempt:
        """What the reply to `request(place)` amounts to."""
        serial, order = self._questions[place].serial, self._orders[place]
        if reply.stop == Stop.CONTEXT_FULL and self._kept_turns():
            return Attempt(place, serial, order, self._dropped, None, None, "")
        status, choice, _ = self._outcome(place, reply)
        return Attempt(place, serial, order, self._dropped, status, choice, reply.text)

    def record(self, attempt: Attempt) -> None:
        place, script = attempt.place, self._script
        state = self._questions[place]
        state.serial += 1
        if attempt.status is None:
            # Dropping half at a time keeps the prefix, and so its cache, stable for many turns.
            self._dropped += max(1, self._kept_turns() // 2)
            self._unasked.insert(0, place)
        elif attempt.status == Status.FAILED:
            self._failures[place] += 1
            if script.remembers and self._failures[place] >= FAILURES_BEFORE_MOVING_ON:
                self._settle(place)
        else:
            state.replies += 1
            may_differ = not script.deterministic and state.replies < script.condition.attempts
            if may_differ and attempt.status in (Status.UNREADABLE, Status.TRUNCATED):
                self._unasked.insert(0, place)
                return
            state.choice = attempt.choice
            self._settle(place)
            if script.remembers and attempt.choice is not None:
                self._remember(attempt, attempt.choice)

    def _outcome(self, place: int, reply: Reply) -> Outcome:
        condition, order = self._script.condition, self._orders[place]
        if reply.stop in (Stop.FAILED, Stop.CONTEXT_FULL):
            return Outcome(Status.FAILED)
        if not self._script.reads_probabilities or reply.stop == Stop.FILTERED:
            return read_text(self._items[place], order, condition.prompt, reply.text, reply.stop)
        if reply.probabilities is None:
            return Outcome(Status.TRUNCATED)
        sampled = condition.decoding == "sample"
        draw = uniform(self._key, self._draw_index(place)) if sampled else None
        return read_shares(order, reply.probabilities, draw)

    def _remember(self, attempt: Attempt, choice: int) -> None:
        script, said = self._script, attempt.text
        if script.reads_probabilities:
            said = script.cue + self._items[attempt.place].labels[attempt.order.index(choice)]
        asked = script.wording.prompt(attempt.place, attempt.order)
        self._turns += (Message("user", asked), Message("assistant", said))

    def _applies(self, place: int) -> bool | None:
        """Whether `ask_if` holds; None while it waits for an answer."""
        waits = False
        for earlier, leading in self._items[place].ask_if:
            state = self._questions[earlier]
            if not state.settled:
                waits = True
            # Shares settle on no choice, so the follow-up is asked and weighted by its chance.
            elif state.choice is None or not (self._script.gives_shares or state.choice in leading):
                return False
        return None if waits else True

    def _settle(self, place: int) -> None:
        self._questions[place].settled = True
        self.unsettled -= 1

    def _kept_turns(self) -> int:
        return len(self._turns) // 2 - self._dropped

    def _draw_index(self, place: int) -> int:
        cell = self._respondent.number * len(self._items) + place
        return cell * self._script.condition.attempts + self._questions[place].replies
