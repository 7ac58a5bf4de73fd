"""Guess which columns hold the weight, the strata and the clusters."""

import re
from dataclasses import dataclass, field
from statistics import median

from mirrorpoll.formats.tables import Table
from mirrorpoll.formats.tables.rows import header_key
from mirrorpoll.survey import as_number, listing

_CANDIDATES = {
    "weight": re.compile(
        r"(\w+_)?(weights?|wt|wgt|wght)\d*(_\w+)?|wtss\w*|\w{1,8}(weight|wght|wgt)\d*"
    ),
    "strata": re.compile(r"(\w+_|v)?strat(a|um)?(_?id)?|sdmvstra"),
    "psu": re.compile(r"(\w+_|v|sdmv)?psu(_?id)?|cluster(_?id)?"),
}
# The weights that the GSS, the World Values Survey and the European Social Survey recommend
_RECOMMENDED = ("wtssps", "wtssall", "w_weight", "anweight")
_BODY_WEIGHTS = (35, 300)  # kilograms or pounds


@dataclass(frozen=True)
class DesignGuess:
    """Columns by role: `weight`, `strata` or `psu`."""

    chosen: dict[str, str] = field(default_factory=dict)
    unsure: dict[str, list[str]] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return [*self.chosen.values(), *(name for names in self.unsure.values() for name in names)]

    def notes(self) -> list[str]:
        taken = [f"{column!r} as `{role}`" for role, column in self.chosen.items()]
        return [f"Took {listing(taken)}, going by the name."] if taken else []

    def warnings(self) -> list[str]:
        return [
            f"{listing(map(repr, columns))} may be the `{role}`, but none is set. "
            "If one is, set it under `humans` in the study."
            for role, columns in self.unsure.items()
        ]


def guess_design(table: Table, asked: set[str]) -> DesignGuess:
    """A role is filled only if one column alone fits it. `asked` are columns of questions."""
    guess = DesignGuess()
    for role, pattern in _CANDIDATES.items():
        named = [n for n in table.names if pattern.fullmatch(header_key(n)) and n not in asked]
        if role == "weight":
            named = [name for name in named if _could_weigh(table, name)]
            named = [n for key in _RECOMMENDED for n in named if header_key(n) == key][:1] or named
        if len(named) == 1 and _is_sure(table, named[0], role):
            guess.chosen[role] = named[0]
        elif named:
            guess.unsure[role] = named
    return guess


def _numbers(texts: list[str]) -> list[float]:
    return [n for text in texts if (n := as_number(text.replace(",", "."))) is not None]


def _could_weigh(table: Table, column: str) -> bool:
    """Whether a column holds mostly numbers, and is no rating such as `weight_concern`."""
    texts = [text for text in table.cells(column)[0] if text]
    numbers = _numbers(texts)
    is_rating = all(number.is_integer() and number <= 10 for number in numbers)
    is_named_plainly = header_key(column) in ("weight", "wt", "wgt", *_RECOMMENDED)
    return len(numbers) > len(texts) / 2 and (is_named_plainly or not is_rating)


def _is_sure(table: Table, column: str, role: str) -> bool:
    """A bad cell is no doubt: reading the data names it, where leaving the weight out hides it."""
    if role != "weight":
        return not header_key(column).startswith("cluster")  # often a segment of respondents
    low, high = _BODY_WEIGHTS
    return not low <= median(_numbers(table.cells(column)[0])) <= high
