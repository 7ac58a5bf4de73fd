"""A condition's stored replies, read with today's reader into dense arrays."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.backends import Stop
from mirrorpoll.simulation.kinds.choice import Outcome, read_shares, read_text
from mirrorpoll.simulation.store import ReplyLog, StoredCondition
from mirrorpoll.simulation.store.reply_log import StoredAttempt, parsed_numbers
from mirrorpoll.simulation.wording import Order
from mirrorpoll.survey import NO_ANSWER, NOT_ASKED, STATUSES, ReplyExample, Status

_CODE = {status: code for code, status in enumerate(STATUSES)}
_EXAMPLES_PER_STATUS = 8
_EXAMPLE_LENGTH = 600


class AnswerSheet:
    """The arrays have the shape (respondents, questions)."""

    def __init__(
        self, log: ReplyLog, stored: StoredCondition, rows: Sequence[tuple[int, bool]]
    ) -> None:
        """`rows` holds each respondent's id in the store, and whether their interview ended."""
        settings, self._items = stored.settings, stored.items
        shape = (len(rows), len(self._items))
        self.answers = np.full(shape, NOT_ASKED, dtype=np.int16)
        # What an unfinished interview has not reached counts as failed, since it is still owed.
        self.statuses = np.full(shape, _CODE[Status.FAILED], dtype=np.int8)
        self.statuses[np.array([ended for _, ended in rows], dtype=bool)] = _CODE[Status.SKIPPED]
        self.first_shown = np.full(shape, -1, dtype=np.int16)
        self.label_probability = np.full(shape, np.nan, dtype=np.float32)
        self.reply_ids = np.zeros(shape, dtype=np.int64)  # 0 where nothing was asked
        self.drawn_position = np.full(shape, -1, dtype=np.int16)  # of a label that no text holds
        self.shares: NDArray[np.float64] | None = None
        if settings["decoding"] == "probabilities" or settings["prompt"] == "distribution":
            width = max(len(item.labels) for item in self._items)
            self.shares = np.full((*shape, width), np.nan)
        self.reach: NDArray[np.float64] | None = None  # under shares, the chance of being asked
        self.examples: list[ReplyExample] = []
        self.trimmed = 0
        self.abandoned = 0  # failed calls that their conversations went on without
        self.retried = 0
        self.unlisted = 0.0
        self._prompt = settings["prompt"]
        self._remembers = settings["memory"] == "conversation"
        self._from_text = (stored.backend or {}).get("answers_from") != "probabilities"
        self._examples: Counter[object] = Counter()
        self._read_text = lru_cache(maxsize=16384)(self._read_text_afresh)
        for row, (who, ended) in enumerate(rows):
            self._fill_row(row, list(log.attempts(who)), ended)
        self._apply_filters()

    def _fill_row(self, row: int, attempts: Sequence[StoredAttempt], ended: bool) -> None:
        self.trimmed += any(stored.attempt.dropped for stored in attempts)
        for place, group in groupby(attempts, lambda stored: stored.attempt.place):
            stored, (status, choice, shares) = self._deciding(list(group))
            cell, order = (row, place), stored.attempt.order
            self.statuses[cell] = _CODE[status]
            self.reply_ids[cell] = stored.reply_id
            if status == Status.FAILED:
                self.abandoned += ended
                continue
            self.first_shown[cell] = order[0]
            self.answers[cell] = NO_ANSWER if choice is None else choice
            if stored.label_probability is not None:
                self.label_probability[cell] = stored.label_probability
                self.unlisted += stored.unlisted_probability
            if choice is None:
                self._keep_example(place, status, stored.attempt.text)
            elif not self._from_text:
                self.drawn_position[cell] = order.index(choice)
            if self.shares is not None and shares is not None:
                self.shares[cell] = (*shares, *[0.0] * (self.shares.shape[2] - len(shares)))

    def _deciding(self, attempts: list[StoredAttempt]) -> tuple[StoredAttempt, Outcome]:
        """The first attempt that now reads as an answer or a refusal, or else the last one.

        In a conversation the search runs backwards, since later turns saw the last reply.
        """
        if len(attempts) > 1:
            self.retried += sum(s.stop in (Stop.DONE, Stop.LENGTH) for s in attempts) > 1
            for stored in reversed(attempts) if self._remembers else attempts:
                outcome = self._outcome(stored)
                if outcome.status in (Status.ANSWERED, Status.REFUSED):
                    return stored, outcome
        return attempts[-1], self._outcome(attempts[-1])

    def _outcome(self, stored: StoredAttempt) -> Outcome:
        attempt = stored.attempt
        if attempt.status is None or attempt.status == Status.FAILED:
            return Outcome(Status.FAILED)
        if self._from_text:
            return self._read_text(attempt.place, attempt.order, attempt.text, stored.stop)
        if self.shares is not None and stored.probabilities and attempt.choice is not None:
            return read_shares(attempt.order, parsed_numbers(stored.probabilities))
        return Outcome(attempt.status, attempt.choice)

    def _read_text_afresh(self, place: int, order: Order, text: str, stop: Stop) -> Outcome:
        return read_text(self._items[place], order, self._prompt, text, stop)

    def _keep_example(self, place: int, status: Status, text: str) -> None:
        seen = self._examples
        if (
            seen[status] < _EXAMPLES_PER_STATUS
            and seen[status, place] < 2
            and not seen[text, status]
        ):
            seen.update([status, (status, place), (text, status)])
            # A reply's answer, or its lack, shows at the ends.
            half = _EXAMPLE_LENGTH // 2
            short = text if len(text) <= _EXAMPLE_LENGTH else f"{text[:half]} [...] {text[-half:]}"
            self.examples.append(ReplyExample(self._items[place].id, status, short))

    def _apply_filters(self) -> None:
        """Hold `ask_if` against the answers as they read today."""
        # For each question, the choices that lead to it at every question before it
        paths: list[dict[int, set[int]]] = []
        for place, item in enumerate(self._items):
            path: dict[int, set[int]] = {}
            for earlier, leading in item.ask_if:
                for step, choices in [*paths[earlier].items(), (earlier, set(leading))]:
                    path[step] = path.get(step, choices) & choices
            paths.append(path)
            if path:
                self._skip(place, self._ruled_out(place, path))

    def _ruled_out(self, place: int, path: dict[int, set[int]]) -> NDArray[np.bool_]:
        ruled_out = np.zeros(len(self.answers), dtype=bool)
        for step, choices in path.items():
            known = self.statuses[:, step] != _CODE[Status.FAILED]
            if self.shares is None:
                ruled_out |= known & ~np.isin(self.answers[:, step], list(choices))
                continue
            if self.reach is None:
                self.reach = np.ones(self.answers.shape)
            self.reach[:, place] *= np.nansum(self.shares[:, step, sorted(choices)], axis=1)
            ruled_out |= known & (self.reach[:, place] == 0)
        return ruled_out

    def _skip(self, place: int, rows: NDArray[np.bool_]) -> None:
        self.statuses[rows, place] = _CODE[Status.SKIPPED]
        self.answers[rows, place] = NOT_ASKED
        self.first_shown[rows, place] = -1
        if self.shares is not None:
            self.shares[rows, place] = np.nan
