"""Noticing a server that cuts prompts short and says nothing."""

import threading
from typing import NamedTuple

from mirrorpoll.backends.protocol import Request

# Prose runs at about four characters a token, and other scripts at fewer.
_MOST_CHARACTERS_PER_TOKEN = 12
_SHORTEST_CUT_PROMPT = 2000  # characters; no context is smaller
_MOST_CONVERSATIONS = 10_000


class _Turn(NamedTuple):
    length: int
    fingerprint: int
    tokens: int


class TruncationWatch:
    def __init__(self) -> None:
        self._last_turns: dict[str, _Turn] = {}
        self._lock = threading.Lock()

    def was_cut(self, request: Request, prompt_tokens: int) -> bool:
        """Whether the count fails to grow with the conversation, or is too small for the text."""
        messages = request.messages
        with self._lock:
            last = self._last_turns.pop(request.thread, None)
            if request.continues:
                turn = _Turn(len(messages), hash(messages), prompt_tokens)
                self._last_turns[request.thread] = turn
                if len(self._last_turns) > _MOST_CONVERSATIONS:
                    del self._last_turns[next(iter(self._last_turns))]
        if (
            last is not None
            and len(messages) > last.length
            and prompt_tokens <= last.tokens
            and hash(messages[: last.length]) == last.fingerprint  # not trimmed by the interview
        ):
            return True
        characters = sum(len(message.content) for message in messages)
        return characters > max(_SHORTEST_CUT_PROMPT, _MOST_CHARACTERS_PER_TOKEN * prompt_tokens)
