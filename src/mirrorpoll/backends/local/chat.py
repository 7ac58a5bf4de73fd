"""Conversations to tokens and back, with the tokenizer alone."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from functools import lru_cache
from itertools import chain
from typing import Any

from jinja2 import TemplateError

from mirrorpoll.backends.protocol import Message, without_system_role
from mirrorpoll.survey import InputError

# Some templates print today's date, which would change the prompts of a run resumed tomorrow.
_TEMPLATE_DATE = date(2025, 1, 1)
_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")

_SPEAKERS = {"system": "", "user": "User: ", "assistant": "Assistant: "}
# A noncharacter, which Unicode sets aside for internal use. It follows the first character of a
# special token's name in users' text, so that the name is not taken for the token.
_BREAK = "\ufdd0"


class ChatFormat:
    """How one model wants a conversation written."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        added = tokenizer.added_tokens_decoder
        self._special = {token.content: number for number, token in added.items() if token.special}
        self._special_name = re.compile(f"({_any_of(self._special)})")
        # Text can be cut before a special token and tokenised in pieces, with the same result,
        # unless that token depends on what precedes it.
        fresh = (t for t in added.values() if not (t.lstrip or t.single_word or t.normalized))
        self._piece_start = re.compile(f"(?={_any_of(t.content for t in fresh if t.special)})")
        # Cached, so that earlier turns and repeated questions are tokenised once.
        self._piece = lru_cache(maxsize=8192)(self._encode_piece)
        self.end_token: int | None = tokenizer.eos_token_id
        self.has_template = bool(tokenizer.chat_template)
        self._template, self._dated = _TODAY.subn(
            lambda call: repr(_TEMPLATE_DATE.strftime(call[2])),
            tokenizer.get_chat_template() if self.has_template else "",
        )
        self.has_system_role = not self.has_template or self._template_shows_system()
        # A base model has no token that ends its turn: it goes on to write the user's.
        self.turn_end = "" if self.has_template else "\n" + _SPEAKERS["user"].rstrip()
        # A template writes the start token itself. Without one, it is added here.
        starts = tokenizer.encode("a")[:1] == [tokenizer.bos_token_id] and not self.has_template
        self._start: list[int] = [tokenizer.bos_token_id] if starts else []

    @property
    def notes(self) -> tuple[str, ...]:
        if not self.has_template:
            return (
                "The model has no chat template, so it is shown a plain transcript of "
                "`User:` and `Assistant:` turns.",
            )
        notes = []
        if not self.has_system_role:
            notes.append(
                "The model's chat template has no system role, so the persona and instructions "
                "open the first user turn."
            )
        if self._dated:
            notes.append(
                f"The model's chat template asks for today's date. It is told {_TEMPLATE_DATE}, "
                "so that the prompts are the same every day."
            )
        return tuple(notes)

    def count(self, messages: Sequence[Message], cue: str = "") -> int:
        """The number of tokens in a conversation whose last turn begins with `cue`."""
        return len(self.encode(self.render(messages, cue)))

    def render(self, messages: Sequence[Message], cue: str = "") -> str:
        """The text for `encode`, up to where the assistant goes on."""
        turns = [Message(role, self._as_text(content)) for role, content in messages]
        if not self.has_template:
            transcript = "".join(f"{_SPEAKERS[role]}{content}\n\n" for role, content in turns)
            opening = _SPEAKERS["assistant"]
            return transcript + (opening + self._as_text(cue) if cue else opening.rstrip())
        try:
            text = self._apply_template(
                turns if self.has_system_role else without_system_role(turns)
            )
        except TemplateError as error:
            raise InputError(
                f"The chat template of {self._tokenizer.name_or_path} refuses the conversation: "
                f"{error}. Choose a model whose template takes user and assistant turns."
            ) from error
        return text + self._as_text(cue)

    def encode(self, text: str) -> tuple[int, ...]:
        """The tokens of a text from `render`."""
        pieces = map(self._piece, self._piece_start.split(text))
        return tuple(chain(self._start, *pieces))

    def encode_plain(self, text: str) -> tuple[int, ...]:
        """The tokens of a text in which nothing is special."""
        return tuple(
            self._tokenizer.encode(
                text.replace(_BREAK, ""), add_special_tokens=False, split_special_tokens=True
            )
        )

    def decode(self, tokens: Sequence[int]) -> str:
        text: str = self._tokenizer.decode(
            list(tokens), skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return text

    def _encode_piece(self, text: str) -> Sequence[int]:
        if _BREAK not in text:
            return tuple(self._tokenizer.encode(text, add_special_tokens=False))
        tokens: list[int] = []
        for part in self._special_name.split(text):
            special = self._special.get(part)
            tokens += self.encode_plain(part) if special is None else [special]
        return tokens

    def _as_text(self, content: str) -> str:
        return self._special_name.sub(lambda name: name[0][0] + _BREAK + name[0][1:], content)

    def _apply_template(self, turns: Sequence[Message]) -> str:
        text: str = self._tokenizer.apply_chat_template(
            [turn._asdict() for turn in turns],
            chat_template=self._template,
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,  # the prompt style decides whether the model reasons
        )
        return text

    def _template_shows_system(self) -> bool:
        """Templates without the role either raise an error or drop its text in silence."""
        turns = [
            Message("system", "@persona@"),
            Message("user", "a"),
            Message("assistant", "b"),
            Message("user", "c"),
        ]
        try:
            return "@persona@" in self._apply_template(turns)
        except TemplateError:
            return False


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
