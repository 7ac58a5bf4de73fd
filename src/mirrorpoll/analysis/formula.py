"""A regression's formula, such as `trust ~ age + C(party)`. It is parsed, and never executed."""

import re
from typing import NamedTuple

from mirrorpoll.survey import InputError, match_key

_NAME = r"`[^`]+`|[^`~+]+?"
_TERM = re.compile(rf"\s*(?:C\(\s*(?P<levels>{_NAME})\s*\)|(?P<plain>{_NAME}))\s*(?P<next>[~+]|$)")


class Term(NamedTuple):
    name: str
    categorical: bool = False  # written `C(name)`: one coefficient for each value, even of numbers


class Formula(NamedTuple):
    text: str
    outcome: str
    terms: tuple[Term, ...]

    @property
    def names(self) -> list[str]:
        return [self.outcome, *(term.name for term in self.terms)]


def parse_formula(text: object) -> Formula:
    """Backticks let a name hold `+` or `~`."""
    written, terms, signs, position = str(text).strip(), [], "", 0
    while match := _TERM.match(written, position):
        terms.append(Term((match["levels"] or match["plain"]).strip("` "), bool(match["levels"])))
        signs, position = signs + (match["next"] or "."), match.end()
    if not re.fullmatch(r"~\+*\.", signs) or terms[0].categorical or not all(t.name for t in terms):
        raise InputError(f'`regress` is {text!r}. Write it as "outcome ~ one + another".')
    formula = Formula(written, terms[0].name, tuple(terms[1:]))
    if len(set(map(match_key, formula.names))) < len(formula.names):
        raise InputError(f"The formula {written!r} uses a name twice. Keep each once.")
    return formula
