"""Reading and writing one condition's replies and attempts."""

import json
import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from mirrorpoll.backends import Reply, Request, Stop
from mirrorpoll.simulation.interview import Attempt
from mirrorpoll.simulation.store.manifest import as_json
from mirrorpoll.simulation.wording import Order
from mirrorpoll.survey import Status

_MOST_REMARKS = 50  # of one kind in one run, however many different ones a backend makes
_ATTEMPTS = """
SELECT question, serial, shown, dropped, status, choice, text,
    reply, stop, probabilities, label_probability, unlisted_probability
FROM attempts JOIN replies ON replies.id = reply WHERE respondent = ? ORDER BY question, serial
"""


class StoredAttempt(NamedTuple):
    attempt: Attempt
    reply_id: int
    stop: Stop
    probabilities: str | None  # JSON
    label_probability: float | None
    unlisted_probability: float


class Unfinished(NamedTuple):
    id: int
    profile: str | None
    system: str | None


class ReplyLog:
    """Writes take effect at `commit`, which keeps a reply and its attempts together."""

    def __init__(self, database: sqlite3.Connection, condition: int) -> None:
        self.database = database
        self.condition = condition
        self._remarks: dict[str, set[str]] = {}
        self._last_used: object = None
        self._prompt_id = lru_cache(maxsize=8192)(self._add_prompt)

    def commit(self) -> None:
        self.database.commit()

    def add_reply(self, reply: Reply, digest: bytes | None) -> int:
        reusable = reply.stop not in (Stop.FAILED, Stop.CONTEXT_FULL)
        cursor = self.database.execute(
            "INSERT INTO replies VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                self.condition,
                digest if reusable else None,
                reply.text,
                str(reply.stop),
                None if reply.probabilities is None else json.dumps(reply.probabilities),
                None if reply.label_probability is None else float(reply.label_probability),
                float(reply.unlisted_probability),
                reply.reasoning,
                int(reply.prompt_tokens),
                int(reply.completion_tokens),
                int(reply.reasoning_tokens),
                reply.detail,
            ),
        )
        if reply.used and reply.used != self._last_used:
            self._last_used = reply.used
            self.remark("used", as_json(dict(reply.used)))
        if reply.warning:
            self.remark("warning", reply.warning)
        return cursor.lastrowid or 0

    def shared_reply(self, digest: bytes) -> tuple[Reply, int] | None:
        """The stored reply to an equal request, with its id."""
        row = self.database.execute(
            "SELECT id, text, stop, probabilities FROM replies WHERE digest = ?", (digest,)
        ).fetchone()
        if row is None:
            return None
        return Reply(row[1], Stop(row[2]), row[3] and parsed_numbers(row[3])), row[0]

    def add_attempt(self, who: int, attempt: Attempt, request: Request, reply_id: int) -> None:
        self.database.execute(
            "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                who,
                attempt.place,
                attempt.serial,
                _order_json(attempt.order),
                attempt.dropped,
                request.seed,
                self._prompt_id(request.messages[-1].content),
                reply_id,
                attempt.status and str(attempt.status),
                attempt.choice,
            ),
        )

    def attempts(self, who: int) -> Iterator[StoredAttempt]:
        for row in self.database.execute(_ATTEMPTS, (who,)).fetchall():
            place, serial, shown, dropped, status, choice, text, reply_id, stop, *rest = row
            attempt = Attempt(
                place,
                serial,
                parsed_numbers(shown),
                dropped,
                status and Status(status),
                choice,
                text,
            )
            yield StoredAttempt(attempt, reply_id, Stop(stop), *rest)

    def unfinished(self) -> dict[str, Unfinished]:
        """The respondents who still have something to be asked, by name."""
        rows = self.database.execute(
            "SELECT name, id, profile, system FROM respondents "
            "WHERE condition = ? AND position IS NOT NULL AND NOT finished",
            (self.condition,),
        )
        return {name: Unfinished(*rest) for name, *rest in rows}

    def count_respondents(self) -> tuple[int, int]:
        """How many the study asks for, and how many of them are finished."""
        size, finished = self.database.execute(
            "SELECT count(*), total(finished) FROM respondents "
            "WHERE condition = ? AND position IS NOT NULL",
            (self.condition,),
        ).fetchone()
        return size, int(finished)

    def finish(self, who: int) -> None:
        self.database.execute("UPDATE respondents SET finished = 1 WHERE id = ?", (who,))

    def set_profile(self, who: int, profile: str, system: str) -> None:
        self.database.execute(
            "UPDATE respondents SET profile = ?, system = ? WHERE id = ?", (profile, system, who)
        )

    def set_backend(self, record: dict[str, Any]) -> None:
        self.database.execute(
            "UPDATE conditions SET backend = ? WHERE id = ?", (as_json(record), self.condition)
        )

    def remark(self, kind: str, text: str) -> None:
        made = self._remarks.setdefault(kind, set())
        if text not in made and len(made) < _MOST_REMARKS:
            made.add(text)
            self.database.execute(
                "INSERT OR IGNORE INTO remarks VALUES (?, ?, ?)", (self.condition, kind, text)
            )

    def remarks(self, kind: str) -> list[str]:
        rows = self.database.execute(
            "SELECT text FROM remarks WHERE condition = ? AND kind = ? ORDER BY rowid",
            (self.condition, kind),
        )
        return [text for (text,) in rows]

    def tokens(self) -> tuple[int, int, int, int]:
        """The number of replies, and their prompt, completion and reasoning tokens."""
        calls, prompt, completion, reasoning = self.database.execute(
            "SELECT count(*), total(prompt_tokens), total(completion_tokens), "
            "total(reasoning_tokens) FROM replies WHERE condition = ?",
            (self.condition,),
        ).fetchone()
        return calls, int(prompt), int(completion), int(reasoning)

    def last_failure(self) -> str | None:
        row = self.database.execute(
            "SELECT stop, detail FROM replies WHERE condition = ? AND stop IN (?, ?) "
            "ORDER BY stop = ?, id DESC LIMIT 1",
            (self.condition, str(Stop.FAILED), str(Stop.CONTEXT_FULL), str(Stop.CONTEXT_FULL)),
        ).fetchone()
        if row is None:
            return None
        too_long = "the prompt does not fit the model's context. " if row[0] != Stop.FAILED else ""
        return f"{too_long}{row[1]}".strip() or "no reason given"

    def answered_prompt(self) -> tuple[str, int, str] | None:
        """The system message, the question's place and the prompt of some call that succeeded."""
        row: tuple[str, int, str] | None = self.database.execute(
            "SELECT coalesce(system, persona), question, text FROM respondents "
            "JOIN attempts ON respondent = respondents.id JOIN prompts ON prompts.id = prompt "
            "WHERE condition = ? AND status != ? LIMIT 1",
            (self.condition, str(Status.FAILED)),
        ).fetchone()
        return row

    def has_replies(self) -> bool:
        """Whether any call has succeeded."""
        query = "SELECT 1 FROM replies WHERE condition = ? AND stop != ? LIMIT 1"
        return bool(self.database.execute(query, (self.condition, str(Stop.FAILED))).fetchone())

    def _add_prompt(self, text: str) -> int:
        return self.database.execute("INSERT INTO prompts VALUES (NULL, ?)", (text,)).lastrowid or 0


@lru_cache(maxsize=4096)
def parsed_numbers(text: str) -> tuple[Any, ...]:
    return tuple(json.loads(text))


@lru_cache(maxsize=4096)
def _order_json(order: Order) -> str:
    return as_json(order)
