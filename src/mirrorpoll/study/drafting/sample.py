"""What a table of answers tells about the questionnaire and the people."""

from dataclasses import replace
from pathlib import Path

from mirrorpoll import formats
from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.formats.answers.decoding import find_items, shape_of
from mirrorpoll.formats.answers.inferring.questions import guess_questionnaire
from mirrorpoll.formats.answers.shapes.counts import CountsShape
from mirrorpoll.formats.answers.source import Source
from mirrorpoll.formats.answers.source_reader import SourceReader, open_reader
from mirrorpoll.formats.tables import Table
from mirrorpoll.formats.tables.rows import header_key
from mirrorpoll.study.drafting.design_columns import DesignGuess, guess_design
from mirrorpoll.study.drafting.fitting import (
    noted,
    tidied,
    with_missing_codes,
    with_short_ids,
    without,
)
from mirrorpoll.study.drafting.study_text import People
from mirrorpoll.study.drafting.traits import drafted_trait, reads_as_words, trait_columns
from mirrorpoll.survey import InputError, Questionnaire, Responses, listing, match_key
from mirrorpoll.survey.traits import group_labels, trait_labels

_LONG_SHAPE = {
    "question": ("question", "question_id", "variable", "variable_name", "item", "item_id"),
    "answer": ("answer", "response", "value"),
}
_MOST_GROUPS = 8
# What inference says to someone who has no questionnaire to edit
_NOT_FOR_A_DRAFT = (
    "Without a questionnaire",
    "Some values look like",
    "Some answers look like",
    "Text answers count",
)


def fit_to_sample(
    given: Questionnaire | None, data: Path, encoding: str | None, *, asks_traits: bool
) -> tuple[Questionnaire, People]:
    """The questionnaire as the data answers it, and a guess at how to read the people.

    `asks_traits` says that the given questionnaire may hold questions on age, sex and the like.
    """
    reader = open_reader(Source(data, encoding=encoding), given, None, simulated=False)
    if reader.simulated:
        raise InputError(f"{data} holds a model's answers. Name the people's, or none.")
    table = reader.select(reader.file.names).table
    roles = _long_columns(table)
    where = _only_people(table) if roles or table.find("answer") else {}
    reader = replace(reader, source=replace(reader.source, where=where, columns=roles))
    has_rows = not isinstance(shape_of(reader), CountsShape)

    given = reader.questionnaire
    answered = {name: item.column for name, item in _items(reader, given).items()} if given else {}
    asked = set(answered.values())
    design = DesignGuess() if reader.dataset.weight or not has_rows else guess_design(table, asked)
    free = [name for name in table.names if has_rows and (asks_traits or name not in asked)]
    kinds = trait_columns(table, free)

    questionnaire = given or _inferred(replace(reader, attributes=[*design.columns, *kinds]))
    questionnaire = _fitted(_with_traits(questionnaire, table, kinds, answered), reader)
    if questionnaire.inferred:
        questionnaire = _tidied(questionnaire, in_order=not has_rows)
    declared = [name for name in questionnaire.traits if table.find(name) and name not in asked]
    traits = tuple({match_key(name): name for name in (*kinds, *declared)}.values())
    people = People(data, design, roles, where, traits, has_rows=has_rows, encoding=encoding)
    return questionnaire, people


def _items(reader: SourceReader, questionnaire: Questionnaire) -> dict[str, Cells]:
    return find_items(shape_of(replace(reader, questionnaire=questionnaire)), questionnaire)


def _fitted(questionnaire: Questionnaire, reader: SourceReader) -> Questionnaire:
    if not (items := _items(reader, questionnaire)):
        raise InputError(
            f"{reader.file.source} answers none of the questions {listing(questionnaire.ids)}. Its "
            f"columns are {listing(reader.file.names)}. Check that the files belong together."
        )
    absent = [name for name in questionnaire.ids if name not in items]
    return with_missing_codes(without(questionnaire, absent, "not in the data"), items)


def _long_columns(table: Table) -> dict[str, str]:
    """The roles of a long table whose columns have other names than `question` and `answer`."""
    by_key = {header_key(name): name for name in table.names}
    roles = {
        role: next((by_key[key] for key in keys if key in by_key), "")
        for role, keys in _LONG_SHAPE.items()
    }
    if not all(roles.values()) or "option" in by_key:
        return {}
    return {role: column for role, column in roles.items() if match_key(column) != role}


def _only_people(table: Table) -> dict[str, str]:
    """A filter for a table that holds a model's rows beside the people's."""
    for column in table.names:
        texts, _ = table.cells(column)
        humans = [text for text in texts if match_key(text) in ("human", "humans")]
        if len(humans) == 1 and 1 < len(texts) <= _MOST_GROUPS:
            return {column: humans[0]}
    return {}


def _inferred(reader: SourceReader) -> Questionnaire:
    shape = shape_of(reader)
    questionnaire, _ = guess_questionnaire([shape], (), drop_constants=True)
    return replace(
        questionnaire,
        name=Path(reader.file.source).name.partition(".")[0],
        diagnostics=tuple(
            d for d in questionnaire.diagnostics if not d.text.startswith(_NOT_FOR_A_DRAFT)
        ),
    )


def _tidied(questionnaire: Questionnaire, *, in_order: bool) -> Questionnaire:
    questions = with_short_ids([tidied(question, in_order=in_order) for question in questionnaire])
    constant = [question.id for question in questions if len(question.options) < 2]
    questionnaire = replace(questionnaire, questions=questions, inferred=False)
    if len(constant) < len(questions):
        questionnaire = without(questionnaire, constant, "only one answer was given")
    apart = [q.id for q in questionnaire if q.nonresponse]
    questionnaire = noted(questionnaire, "Check what counts as `nonresponse` in {}.", apart)
    unordered = [question.id for question in questionnaire if not question.has_scale]
    return noted(questionnaire, "Text answers count as unordered: {}.", unordered)


def _with_traits(
    questionnaire: Questionnaire, table: Table, kinds: dict[str, str], answered: dict[str, str]
) -> Questionnaire:
    """`answered` gives each question's column. One that is a trait's is no longer asked."""
    asked_as = {column: questionnaire[name] for name, column in answered.items()}
    declared = set(map(match_key, questionnaire.traits))
    drafted = {
        column: drafted_trait(table, column, kind, asked_as.get(column), questionnaire.missing)
        for column, kind in kinds.items()
        if match_key(column) not in declared
    }
    moved = [asked_as[column].id for column in kinds if column in asked_as]
    questionnaire = replace(questionnaire, traits={**questionnaire.traits, **drafted})
    questionnaire = noted(questionnaire, "Took {} as traits that describe people.", drafted)
    return without(questionnaire, moved, "used as traits")


def with_groups(questionnaire: Questionnaire, people: People) -> tuple[People, Responses]:
    """Read the data as the study will, and choose the traits for personas and for groups."""
    design = people.design.chosen
    source = Source(
        people.file,
        weight=design.get("weight"),
        strata=design.get("strata"),
        psu=design.get("psu"),
        where=people.where,
        columns=people.columns,
        encoding=people.encoding,
    )
    humans = formats.read_responses(source, questionnaire, attributes=people.traits)
    if not len(humans):
        return replace(people, by=tuple(humans.own_attributes)), humans
    worded = [
        name
        for name in people.traits
        if reads_as_words(
            humans.questionnaire.trait(name),
            trait_labels(humans.respondents, name, humans.questionnaire).categories,
        )
    ]
    unlabelled = [name for name in people.traits if name not in worded]
    by = [
        name
        for name in (*worded, *unlabelled)
        if (groups := len(group_labels(humans.respondents, name, humans.questionnaire).categories))
        > 1
        and (groups <= _MOST_GROUPS or questionnaire.trait(name).text == "Country")
    ]
    chosen = replace(people, traits=tuple(worded), unlabelled=tuple(unlabelled), by=tuple(by[:2]))
    return chosen, humans
