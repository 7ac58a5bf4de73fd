"""Notes and warnings, one sentence for all the questions that share one."""

from mirrorpoll.survey import listing
from mirrorpoll.survey.diagnostics import Diagnostic, from_text


class DiagnosticLog:
    """A sentence's `{}` is filled with every name given for it."""

    def __init__(self, source: str = "") -> None:
        self._prefix = f"{source}: " if source else ""
        self._notes: dict[str, dict[str, None]] = {}
        self._warnings: dict[str, dict[str, None]] = {}
        self._suspect_codes: dict[str, None] = {}
        self._suspect_columns: dict[str, None] = {}

    def note(self, sentence: str, *names: str) -> None:
        self._notes.setdefault(sentence, {}).update(dict.fromkeys(names))

    def warn(self, sentence: str, *names: str) -> None:
        self._warnings.setdefault(sentence, {}).update(dict.fromkeys(names))

    def suspect(self, code: str, column: str) -> None:
        """Record a code that looks like a missing one but is not declared so."""
        self._suspect_codes[code] = self._suspect_columns[column] = None

    def add(self, other: "DiagnosticLog") -> None:
        for sentence, names in other._notes.items():
            self.note(sentence, *names)
        for sentence, names in other._warnings.items():
            self.warn(sentence, *names)
        self._suspect_codes |= other._suspect_codes
        self._suspect_columns |= other._suspect_columns

    @property
    def notes(self) -> tuple[str, ...]:
        return self._sentences(self._notes)

    @property
    def warnings(self) -> tuple[str, ...]:
        if not self._suspect_codes:
            return self._sentences(self._warnings)
        codes = sorted(self._suspect_codes, key=float)
        suspicion = (
            f"{self._prefix}Some values look like missing codes but count as real ones: "
            f"{listing(codes, 12)} in {listing(self._suspect_columns, 12)}. If they are missing, "
            f"add {' '.join(f'--missing={code}' for code in codes[:12])}."
        )
        return (suspicion, *self._sentences(self._warnings))

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return from_text("answers", self.notes, self.warnings)

    def _sentences(self, gathered: dict[str, dict[str, None]]) -> tuple[str, ...]:
        return tuple(
            self._prefix + (sentence.replace("{}", listing(names, 12), 1) if names else sentence)
            for sentence, names in gathered.items()
        )
