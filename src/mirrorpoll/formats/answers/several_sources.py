"""Reading the people and their simulators together, against one questionnaire."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mirrorpoll.formats.answers.decoding import decode, find_items, shape_of
from mirrorpoll.formats.answers.inferring.questions import drop_shared_columns, guess_questionnaire
from mirrorpoll.formats.answers.one_source import check_attributes, with_guesses
from mirrorpoll.formats.answers.shapes.base import TableShape
from mirrorpoll.formats.answers.shapes.counts import CountsShape
from mirrorpoll.formats.answers.source import Source
from mirrorpoll.formats.answers.source_reader import SIMULATOR, SourceReader, open_reader
from mirrorpoll.formats.tables.table import name_key
from mirrorpoll.survey import (
    EVERYONE,
    Group,
    InputError,
    Question,
    Questionnaire,
    Responses,
    listing,
    warning,
)
from mirrorpoll.survey.groups import CROSS


def read_together(
    humans: Source,
    simulated: Mapping[str, Source],
    questionnaire: Questionnaire | None = None,
    *,
    by: Sequence[str] = (),
) -> tuple[Responses, dict[str, Responses]]:
    """Both sides, with only the columns that the questions, the flags and `by` need.

    Without a questionnaire, that of a run or a folder serves; failing that, one is inferred from
    all sides. A table with a `simulator` column gives one simulator for each name in it.
    The `missing` and `encoding` of `humans` apply to every table.
    """
    codes = humans.missing_codes
    ready = {n: r for n, source in simulated.items() if (r := _ready(source, n)) is not None}
    people = _ready(humans, "the humans")
    if questionnaire is None and (runs := [r for r in (people, *ready.values()) if r is not None]):
        questionnaire = _joined([run.questionnaire for run in runs])

    first = None
    if people is None:
        first = shape_of(open_reader(humans, questionnaire, by, simulated=False))
        questionnaire = first.reader.questionnaire
    by = by or _own_attributes(first, people)
    simulators: dict[str, TableShape | Responses] = {}
    for name, source in simulated.items():
        if name in ready:
            parts: Mapping[str, TableShape | Responses] = {name: ready[name]}
        else:
            source = replace(_with_roles_of(humans, source), encoding=humans.encoding)
            reader = open_reader(source, questionnaire, by, simulated=True)
            parts = tables = _by_simulator(name, reader, alone=len(simulated) == 1)
            for table in tables.values():
                _warn_of_unused_weight(humans, table.reader)
        if twice := parts.keys() & simulators.keys():
            raise InputError(f"Two simulators are called {twice.pop()!r}. Name each as NAME=PATH.")
        simulators |= parts

    shapes = [shape for shape in (first, *simulators.values()) if isinstance(shape, TableShape)]
    read = dict(zip(shapes, _decode_all(shapes, questionnaire, codes), strict=True))
    if first is not None:
        people = read[first]
        check_attributes(first, people)
    assert people is not None
    if not simulated:
        people = _warned_of_asked(people, by)
    return people, {n: read[s] if isinstance(s, TableShape) else s for n, s in simulators.items()}


def _own_attributes(shape: TableShape | None, people: Responses | None) -> list[str]:
    """A table of counts brings its own groups, so simulators need those columns unasked."""
    if people is not None:
        return people.own_attributes
    groups: Sequence[Group] = shape.groups if isinstance(shape, CountsShape) else ()
    return list(dict.fromkeys(group.attribute for group in groups if group != EVERYONE))


def _warn_of_unused_weight(humans: Source, reader: SourceReader) -> None:
    if humans.weight and reader.column(humans.weight) and "weight" not in reader.design_columns:
        reader.log.warn(
            "only the people are weighted by {}, though the simulated answers have that column "
            "too. If each stands for one of these people, add --simulated-weight.",
            humans.weight,
        )


def _warned_of_asked(people: Responses, by: Sequence[str]) -> Responses:
    grouping = {name_key(part) for name in by for part in (name, *name.split(CROSS))}
    if not (asked := [name for name in people.questionnaire.ids if name_key(name) in grouping]):
        return people
    text = (
        f"The groups are formed from {listing(asked)}, which the questionnaire also asks. They "
        "differ there by definition: list it under `traits`, as `mirrorpoll init` does."
    )
    return replace(people, diagnostics=(*people.diagnostics, warning("group-asked", text)))


def _decode_all(
    shapes: Sequence[TableShape], questionnaire: Questionnaire | None, missing: Sequence[str]
) -> list[Responses]:
    if questionnaire is None:
        guessed, held = guess_questionnaire(shapes, missing, drop_constants=True)
        bare = replace(guessed, diagnostics=())
        others = [decode(s, bare, i, missing) for s, i in zip(shapes[1:], held[1:], strict=True)]
        return [with_guesses(decode(shapes[0], guessed, held[0], missing)), *others]
    held = [find_items(shape, questionnaire) for shape in shapes]
    if shapes and not shapes[0].reader.simulated:
        for shape, items in zip(shapes[1:], held[1:], strict=True):
            drop_shared_columns(shapes[0], held[0], shape, items)
    return [decode(s, questionnaire, i, missing) for s, i in zip(shapes, held, strict=True)]


def _ready(source: Source, name: str) -> Responses | None:
    if not isinstance(source.data, Responses):
        return None
    if source.names_columns:
        raise InputError(
            f"The answers of {name} come from a run, which has no columns to weight, filter or "
            "map. Leave those flags out, or name the run's answers.csv."
        )
    return source.data


def _with_roles_of(humans: Source, source: Source) -> Source:
    """One long table that holds both sides needs its roles mapped only once."""
    if not source.same_data_as(humans):
        return source
    own = source.columns or {}
    roles = {"respondent", "question", "answer"} - set(map(name_key, own))
    lent = {name: to for name, to in (humans.columns or {}).items() if name_key(name) in roles}
    return replace(source, columns={**lent, **own})


def _joined(questionnaires: Sequence[Questionnaire]) -> Questionnaire:
    """The first questionnaire, with any questions that only later ones ask."""
    questions: dict[str, Question] = {}
    for questionnaire in questionnaires:
        questions |= {q.id: q for q in questionnaire if q.id not in questions}
    return replace(questionnaires[0], questions=tuple(questions.values()))


def _by_simulator(name: str, reader: SourceReader, *, alone: bool) -> dict[str, TableShape]:
    shape = shape_of(reader)
    if reader.column(SIMULATOR) is None:
        return {name: shape}
    shape.items(())
    names = reader.simulators(shape.selection.table)
    if len(names) < 2:
        return {name: shape}
    if "" in names:
        raise InputError(f"{reader.file.source}: some rows have a blank `{SIMULATOR}`. Fill it in.")
    return {own if alone else f"{name}:{own}": shape_of(reader.only(own)) for own in names}
