"""The token paths that spell each answer label, and the labels' probabilities from theirs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import prod

from mirrorpoll.backends.local.chat import ChatFormat
from mirrorpoll.survey import InputError

TokenPath = tuple[int, ...]

# Tokens never merge over a longer stretch, so this much of a prompt decides how labels follow it.
ENDING_LENGTH = 32


@dataclass(frozen=True)
class Spellings:
    """How some labels can follow one prompt."""

    paths: tuple[frozenset[TokenPath], ...]  # for each label
    longer_numbers: frozenset[TokenPath]  # no labels, but begin like one: 15 on a scale to 10
    # Whether the prompt's closing spaces belong to the labels' tokens and must leave the prompt.
    takes_space: bool

    @cached_property
    def forks(self) -> dict[TokenPath, tuple[int, ...]]:
        """Each beginning of a label, with the next tokens whose probability is needed there."""
        following: dict[TokenPath, set[int]] = {}
        for path in self.longer_numbers.union(*self.paths):
            for length, token in enumerate(path):
                following.setdefault(path[:length], set()).add(token)
        return {start: tuple(sorted(following[start])) for start in sorted(following)}

    def probabilities(self, steps: Mapping[TokenPath, float]) -> tuple[float, ...]:
        """Each label's probability, given that of each path's last token after the others.

        A longer path is subtracted from the label that begins it: `1` excludes `10` and `15`.
        """
        own = {
            path: prod(steps[path[:length]] for length in range(1, len(path) + 1))
            for path in self.longer_numbers.union(*self.paths)
        }
        for path, whole in sorted(own.items()):
            shorter = (path[:length] for length in range(len(path) - 1, 0, -1))
            if nearest := next((start for start in shorter if start in own), None):
                own[nearest] -= whole
        return tuple(max(0.0, sum(own[path] for path in sorted(paths))) for paths in self.paths)


def spell(chat: ChatFormat, ending: str, labels: tuple[str, ...]) -> Spellings:
    """Spell each label, with and without a leading space, after a prompt that has this ending.

    A model only knows text as its tokenizer cuts it. Some cut `: 1` as `:`, ` `, `1`, and others
    as `:`, ` 1`. In the second case a prompt that ended in a space token would be one that the
    model has never seen before a label, so the space moves from the prompt to the label.
    """
    takes_space = ending.endswith(" ") and any(
        _tokens_after(chat, ending, label) is None for label in labels
    )
    if takes_space:
        ending = ending.rstrip(" ")
    leads = ("",) if ending.endswith(" ") else ("", " ")
    paths = tuple(
        frozenset(
            _tokens_after(chat, ending, lead + label) or chat.encode_plain(lead + label)
            for lead in leads
        )
        for label in labels
    )
    every = [path for spellings in paths for path in spellings]
    if not all(every) or len(set(every)) < len(every):
        raise InputError(
            f"The model's tokenizer cannot tell the labels {', '.join(labels)} apart. "
            "Use other labels, such as `labels: letters`."
        )
    return Spellings(paths, _longer_numbers(chat, labels, paths), takes_space)


def _longer_numbers(
    chat: ChatFormat, labels: tuple[str, ...], paths: tuple[frozenset[TokenPath], ...]
) -> frozenset[TokenPath]:
    """Each numeric label followed by each digit, if any label begins another (as 1 does 10).

    Every label is then read in the same way. Other scales skip this, as it costs a token a label.
    """
    every = frozenset().union(*paths)
    if not any(path[:length] in every for path in every for length in range(1, len(path))):
        return frozenset()
    digits = [path for digit in "0123456789" if (path := _tokens_after(chat, "1", digit))]
    numbers = (own for label, own in zip(labels, paths, strict=True) if label[-1].isdigit())
    return frozenset(path + digit for own in numbers for path in own for digit in digits)


def _tokens_after(chat: ChatFormat, ending: str, text: str) -> TokenPath | None:
    """The tokens that `text` adds, or None if it merges with those before it."""
    before, both = chat.encode_plain(ending), chat.encode_plain(ending + text)
    return both[len(before) :] if both[: len(before)] == before else None
