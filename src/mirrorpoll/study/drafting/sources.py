"""Sort the files given to `init` into what was asked and what was answered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mirrorpoll.formats.datasets.known import answers_beside
from mirrorpoll.formats.questionnaires.opening import questionnaire_in
from mirrorpoll.survey import InputError, Question, Questionnaire, listing

_EXPORT_SUFFIXES = (".csv", ".tsv", ".xlsx", ".sav", ".zip")


@dataclass(frozen=True)
class Sources:
    questionnaire: Questionnaire | None
    definitions: tuple[Path, ...]  # the files that the questionnaire came from
    data: Path | None


def sort_sources(paths: Sequence[Path], encoding: str | None) -> Sources:
    """Any number of questionnaires, joined, and at most one source of answers."""
    if not paths:
        raise InputError("Name a data file, a questionnaire or a folder to draft the study from.")
    questionnaires: dict[Path, Questionnaire] = {}
    tables: list[Path] = []
    for path in dict.fromkeys(file for named in paths for file in _unpacked(named)):
        if (questionnaire := questionnaire_in(path, encoding)) is None:
            tables.append(path)
        else:
            questionnaires[path] = questionnaire
    if not tables:
        tables = list(filter(None, map(answers_beside, questionnaires)))
    if len(tables) > 1:
        raise InputError(
            f"{listing(tables)} all hold answers, and a study has one sample of people. "
            "Name only theirs."
        )
    return Sources(_joined(questionnaires), tuple(questionnaires), next(iter(tables), None))


def _unpacked(path: Path) -> Iterator[Path]:
    """A folder with a `.qsf` stands for that file and its export."""
    if path.is_dir() and (surveys := sorted(path.glob("*.qsf"))):
        yield from surveys
        yield from sorted(f for f in path.iterdir() if f.suffix.lower() in _EXPORT_SUFFIXES)
    else:
        yield path


def _joined(questionnaires: dict[Path, Questionnaire]) -> Questionnaire | None:
    if not questionnaires:
        return None
    (first_path, first), *_ = questionnaires.items()
    questions: dict[str, Question] = {}
    for path, other in questionnaires.items():
        if other.language != first.language:
            raise InputError(
                f"{first_path} is in {first.language!r} and {path} in {other.language!r}. "
                "Name one, and add the other's wording under `translations`."
            )
        for question in other:
            if other.missing != first.missing:
                question = replace(question, missing=(*question.missing, *other.missing))
            if questions.setdefault(question.id.casefold(), question) != question:
                raise InputError(
                    f"{path} has a question {question.id!r}, and an earlier source has another "
                    "with that id. Rename one, or name only one of the sources."
                )
    parts = questionnaires.values()
    return replace(
        first,
        questions=tuple(questions.values()),
        traits={name: trait for part in parts for name, trait in part.traits.items()},
        diagnostics=tuple(found for part in parts for found in part.diagnostics),
    )
