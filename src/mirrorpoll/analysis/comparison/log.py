"""The notes and warnings that a comparison gathers."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from mirrorpoll.survey import Diagnostic, Group, note, warning
from mirrorpoll.survey.diagnostics import merged


@dataclass(frozen=True)
class DiagnosticLog:
    """All logs of one comparison share one list. A simulator's marks its entries as its own."""

    simulator: str | None = None
    _entries: list[Diagnostic] = field(default_factory=list)

    def of(self, simulator: str) -> "DiagnosticLog":
        return replace(self, simulator=simulator)

    @property
    def subject(self) -> str:
        """How a sentence names the sample."""
        return "the human sample" if self.simulator is None else repr(self.simulator)

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return merged(self._entries)

    def add(self, *diagnostics: Diagnostic) -> None:
        simulators = [] if self.simulator is None else [self.simulator]
        self._entries.extend(found.about(simulators=simulators) for found in diagnostics)

    def note(self, code: str, text: str, questions: Iterable[str] = ()) -> None:
        self.add(note(code, text).about(questions=questions))

    def warn(
        self, code: str, text: str, questions: Iterable[str] = (), groups: Iterable[Group] = ()
    ) -> None:
        self.add(warning(code, text).about(questions=questions, groups=groups))
