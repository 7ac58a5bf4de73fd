"""Notes on what was assumed or left out, and warnings of what may mislead."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TypeVar

from mirrorpoll.survey.groups import Group

Subject = TypeVar("Subject")


class Level(StrEnum):
    NOTE = "note"
    WARNING = "warning"


@dataclass(frozen=True)
class Diagnostic:
    """One sentence for the user. Code tells diagnostics apart by `code`, never by `text`."""

    level: Level
    code: str  # the cause, such as "few-clusters"
    text: str
    # What it is about. Empty means all of them.
    questions: tuple[str, ...] = ()
    groups: tuple[Group, ...] = ()
    simulators: tuple[str, ...] = ()

    def about(
        self,
        *,
        questions: Iterable[str] = (),
        groups: Iterable[Group] = (),
        simulators: Iterable[str] = (),
    ) -> "Diagnostic":
        """The same diagnostic with these subjects added."""
        return replace(
            self,
            questions=tuple(dict.fromkeys([*self.questions, *questions])),
            groups=tuple(dict.fromkeys([*self.groups, *groups])),
            simulators=tuple(dict.fromkeys([*self.simulators, *simulators])),
        )


def note(code: str, text: str) -> Diagnostic:
    return Diagnostic(Level.NOTE, code, text)


def warning(code: str, text: str) -> Diagnostic:
    return Diagnostic(Level.WARNING, code, text)


def from_text(
    code: str, notes: Iterable[str] = (), warnings: Iterable[str] = ()
) -> tuple[Diagnostic, ...]:
    """Sentences that come without codes, as stored files and backends give them."""
    return (*(note(code, text) for text in notes), *(warning(code, text) for text in warnings))


def merged(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Each sentence once, in order of first appearance, about the subjects of all its copies."""
    first: dict[tuple[Level, str], Diagnostic] = {}
    for new in diagnostics:
        old = first.setdefault((new.level, new.text), new)
        first[new.level, new.text] = replace(
            old,
            questions=_either(old.questions, new.questions),
            groups=_either(old.groups, new.groups),
            simulators=_either(old.simulators, new.simulators),
        )
    return tuple(first.values())


def _either(one: tuple[Subject, ...], other: tuple[Subject, ...]) -> tuple[Subject, ...]:
    return tuple(dict.fromkeys([*one, *other])) if one and other else ()


def texts(diagnostics: Iterable[Diagnostic], level: Level) -> tuple[str, ...]:
    return tuple(diagnostic.text for diagnostic in diagnostics if diagnostic.level is level)


class Diagnosed:
    """Gives a class that holds `diagnostics` its `notes` and `warnings`, as text."""

    diagnostics: tuple[Diagnostic, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed or left out."""
        return texts(self.diagnostics, Level.NOTE)

    @property
    def warnings(self) -> tuple[str, ...]:
        """What may make a number misleading."""
        return texts(self.diagnostics, Level.WARNING)
