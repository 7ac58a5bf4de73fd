"""What one reply amounts to: an answer, shares, or the reason that there are none."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from mirrorpoll.backends import Stop
from mirrorpoll.simulation.replies import read_distribution, read_reply
from mirrorpoll.simulation.wording import Item, Order
from mirrorpoll.survey import Status

# A marked answer with something after it, so that the cut did not fall inside it
_MARKED_ANSWER = re.compile(
    r"(?:answer|antwort|odpověď)\W{0,3}:[\s*]*\S[^\n]{0,1000}\n", re.IGNORECASE
)
_LINE_LABEL = re.compile(r"^[^\w\n]*(\w+)", re.MULTILINE)
_OPENING = re.compile(r"\s*(.*?)(?:\n|[.!?]\s|$)")


class Outcome(NamedTuple):
    status: Status
    choice: int | None = None  # index into `Question.choices`
    shares: tuple[float, ...] | None = None  # by choice, summing to 1


def read_text(item: Item, order: Order, prompt: str, text: str, stop: Stop) -> Outcome:
    """Read a written reply to a question in the style `prompt`."""
    if stop == Stop.FILTERED:
        return Outcome(Status.REFUSED)
    options = item.options(order)
    cut_off = stop == Stop.LENGTH
    if prompt == "distribution":
        stated = read_distribution(_whole_list(text, options) if cut_off else text, options)
        if stated is not None:
            return read_shares(order, stated)
    reading = read_reply(text, options)
    if reading.status == Status.REFUSED:
        return Outcome(Status.REFUSED)
    label = None if prompt == "distribution" else reading.label
    if cut_off and label is not None and not _given_before_the_cut(label, text, options, prompt):
        label = None
    if label is None:
        return Outcome(Status.TRUNCATED if cut_off else Status.UNREADABLE)
    return Outcome(Status.ANSWERED, order[item.labels.index(label)])


def read_shares(order: Order, shown: Sequence[float], draw: float | None = None) -> Outcome:
    """Rescale the labels' shares, and pick the likeliest or the one at the quantile `draw`."""
    total = sum(shown)
    if total <= 0:
        return Outcome(Status.UNREADABLE)
    shares = [0.0] * len(order)
    for choice, share in zip(order, shown, strict=True):
        shares[choice] = share / total
    if draw is None:
        position = shown.index(max(shown))
    else:
        edges = list(accumulate(shown))
        position = bisect_right(edges, draw * edges[-1], hi=len(edges) - 1)
    return Outcome(Status.ANSWERED, order[position], tuple(shares))


def _whole_list(text: str, options: Mapping[str, str]) -> str:
    """A cut-off reply without its last line, if every label has a line before that one."""
    whole = text.rpartition("\n")[0]
    begun = {match[1] for match in _LINE_LABEL.finditer(whole)}
    return whole if begun >= {label.lstrip("-") for label in options} else ""


def _given_before_the_cut(label: str, text: str, options: Mapping[str, str], prompt: str) -> bool:
    """An option that unfinished reasoning merely mentions is not a vote."""
    if marked := _MARKED_ANSWER.findall(text):
        return read_reply(marked[-1], options).label == label
    if prompt == "reasoning":
        return False
    if text.endswith(label) and any(o != label and o.startswith(label) for o in options):
        return False
    opening = _OPENING.match(text)
    return opening is not None and read_reply(opening[1], options).label == label
