"""Reading the percentages that a model states for a group."""

import re
from collections.abc import Mapping

from mirrorpoll.simulation.replies.markup import spoken_part
from mirrorpoll.simulation.replies.mentions import Menu

TOLERANCE = 0.03  # a total this near the whole is rounding; any other is an error

_AMOUNT = r"(\d+(?:[.,]\d+)?|\.\d+) ?(%|percent|prozent|procent)?"
_ENTRY_BREAK = re.compile(r"[\n{};]|(?<=[\d%\")]),(?!\d)")
_STATED = re.compile(
    rf"[\"')\].]*[ :=|(\"-]+(?:about |around |approximately |etwa |asi |~)?{_AMOUNT}"
    r"(?!\d|[.,]\d| ?(?:-|to|bis|až) ?\d)",
    re.I,
)


def read_distribution(reply: str, options: Mapping[str, str]) -> tuple[float, ...] | None:
    """The stated shares in the order of `options`, summing to 1, or None if they are unreadable.

    An option may be left out only when the others already make the whole.
    """
    text, menu = spoken_part(reply), Menu.of(options)
    stated: dict[str | None, float] = {}
    for entry in _ENTRY_BREAK.split(text):
        mention = menu.mention_at(entry.lstrip("| "), 0)
        amount = mention and _STATED.match(entry.lstrip("| "), mention.end)
        if mention and amount:
            value = float(amount[1].replace(",", "."))
            if stated.setdefault(mention.label, value) != value:
                return None
    if None in stated:
        return None
    amounts = [stated.get(label, 0.0) for label in menu.labels]
    if not stated and _is_bare_list(text):
        amounts = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", text)]
    total = sum(amounts)
    wholes = (100,) if "%" in text else (100, 1)
    if len(amounts) != len(menu.labels) or all(
        abs(total / w - 1) > TOLERANCE + 1e-9 for w in wholes
    ):
        return None
    return tuple(amount / total for amount in amounts)


def _is_bare_list(text: str) -> bool:
    return not re.sub(r"\d+(?:\.\d+)?|[%,;\s\[\]]", "", text).strip(".")
