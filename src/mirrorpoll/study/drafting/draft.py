"""Put the draft together and write it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mirrorpoll.formats.option_words import looks_ordered
from mirrorpoll.formats.questionnaires import read_questionnaire
from mirrorpoll.formats.questionnaires.writing import questionnaire_yaml
from mirrorpoll.formats.tables import read_table
from mirrorpoll.formats.tables.opening import LABELLED_SUFFIXES
from mirrorpoll.study.drafting.sample import fit_to_sample, with_groups
from mirrorpoll.study.drafting.sources import Sources, sort_sources
from mirrorpoll.study.drafting.study_text import People, study_yaml
from mirrorpoll.study.folders import check_output
from mirrorpoll.survey import InputError, Question, Questionnaire, listing
from mirrorpoll.survey.diagnostics import from_text


@dataclass(frozen=True)
class Draft:
    files: tuple[Path, ...]
    notes: tuple[str, ...]  # what was guessed or left out
    warnings: tuple[str, ...]


def draft_study(sources: Sequence[Path], out: Path, *, encoding: str | None = None) -> Draft:
    """Write `questionnaire.yaml` and `study.yaml` into `out`. Neither may exist yet."""
    paths = (out / "questionnaire.yaml", out / "study.yaml")
    check_output(out, (), ())
    if taken := [path for path in paths if path.exists() or path.is_symlink()]:
        raise InputError(
            f"{listing(taken)} would be replaced by the draft. Name another folder with --out."
        )
    found = _without_empty_data(sort_sources(sources, encoding), encoding)
    questionnaire, people = found.questionnaire, None
    notes: list[str] = []
    warnings: list[str] = []
    if found.data is not None:
        # Whoever wrote a questionnaire for mirrorpoll has already chosen what to ask.
        asks_traits = all(path.suffix.lower() == ".qsf" for path in found.definitions)
        questionnaire, people = fit_to_sample(
            questionnaire, found.data, encoding, asks_traits=asks_traits
        )
        people, notes, warnings = _tried(questionnaire, people)
    assert questionnaire is not None
    from_data = not found.definitions
    # Only the source's own warnings belong in every later report.
    written = (
        replace(questionnaire, diagnostics=from_text("stored", questionnaire.notes))
        if from_data
        else questionnaire
    )
    remarks = {question.id: _remark(question, from_data=from_data) for question in questionnaire}
    _write(paths, (questionnaire_yaml(written, remarks), study_yaml(questionnaire, people, out)))
    warnings = [*_gaps(questionnaire, from_data=from_data), *questionnaire.warnings, *warnings]
    return Draft(paths, (*questionnaire.notes, *notes), tuple(dict.fromkeys(warnings)))


def _without_empty_data(found: Sources, encoding: str | None) -> Sources:
    """A labelled file without rows is a questionnaire and no sample."""
    data = found.data
    if found.definitions or data is None or data.suffix.lower() not in LABELLED_SUFFIXES:
        return found
    if len(read_table(data, encoding=encoding).frame):
        return found
    return Sources(replace(read_questionnaire(data, encoding=encoding), inferred=False), (), None)


def _tried(questionnaire: Questionnaire, people: People) -> tuple[People, list[str], list[str]]:
    """Read the data once as the study will. A draft that needs mending is still worth having."""
    notes, warnings = people.design.notes(), people.design.warnings()
    if people.columns:
        roles = [f"{column!r} as the {role}" for role, column in people.columns.items()]
        notes.append(f"Took each row as one answer, with {' and '.join(roles)}.")
    notes += [f"Kept the rows whose {c!r} is {value!r}." for c, value in people.where.items()]
    try:
        people, humans = with_groups(questionnaire, people)
    except InputError as error:
        return people, notes, [*warnings, f"The study will not run until this is mended. {error}"]
    if people.unlabelled:
        notes.append(
            f"Personas leave out {listing(people.unlabelled)}, whose codes have no labels."
        )
    return people, notes, [*warnings, *humans.warnings]


def _lacks_wording(question: Question) -> bool:
    is_a_name = question.text == question.id and len(question.id.split()) < 4
    has_text = bool(question.text) and not (is_a_name and "?" not in question.text)
    return not (has_text or question.stem or question.verbatim)


def _lacks_labels(question: Question, *, from_data: bool) -> bool:
    return from_data and all(option.label == option.code for option in question.options)


def _gaps(questionnaire: Questionnaire, *, from_data: bool) -> Iterator[str]:
    if unworded := [question.id for question in questionnaire if _lacks_wording(question)]:
        yield (
            f"There is no wording for {listing(unworded)}, so a model would not know what is "
            "asked. Write their `text` into questionnaire.yaml, and remove those you do not need."
        )
    if bare := [q.id for q in questionnaire if _lacks_labels(q, from_data=from_data)]:
        yield (
            f"The options of {listing(bare)} are bare codes, and only those that someone chose. "
            "Label and complete them in questionnaire.yaml, or give `init` a questionnaire too."
        )


def _remark(question: Question, *, from_data: bool) -> str:
    """What to check about one question, as a comment above it."""
    needs = ["wording"] * _lacks_wording(question)
    needs += ["labels"] * _lacks_labels(question, from_data=from_data)
    if needs:
        return f"Needs its {' and '.join(needs)}."
    if from_data and not question.has_scale:
        return "If these options form a scale, list them in order and remove `ordered`."
    if from_data and not looks_ordered([option.label for option in question.options]):
        return "If these options form no scale, add `ordered: false`."
    return ""


def _write(paths: Sequence[Path], texts: Sequence[str]) -> None:
    try:
        for path, text in zip(paths, texts, strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
    except OSError as error:
        raise InputError(
            f"{error.filename} cannot be written: {error.strerror}. Name another folder with --out."
        ) from None
