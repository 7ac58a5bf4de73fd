"""Reading one table against a questionnaire."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.formats.answers.inferring.non_questions import reason_by_name
from mirrorpoll.formats.answers.matching import Rules, keys, read_cells
from mirrorpoll.formats.answers.shapes.base import ROLES, Decoded, TableShape
from mirrorpoll.formats.answers.shapes.counts import CountsShape
from mirrorpoll.formats.answers.shapes.long import LongShape
from mirrorpoll.formats.answers.shapes.wide import WideShape
from mirrorpoll.formats.answers.source_reader import MODEL, SIMULATOR, SourceReader
from mirrorpoll.formats.answers.spellings import MAYBE_NULLS, suspicious_codes
from mirrorpoll.formats.answers.tick_boxes import box_of, is_box, split_box
from mirrorpoll.formats.tables import Table
from mirrorpoll.formats.tables.table import name_key
from mirrorpoll.survey import (
    NOT_ASKED,
    InputError,
    Question,
    Questionnaire,
    Responses,
    Trait,
    as_code,
    listing,
    match_key,
    percentage,
    suggestion,
)

SHAPES_HINT = (
    "A long table needs the columns respondent, question and answer, and a table of counts "
    "question, option and count or share."
)
# Other names for the roles, which show that a table has another shape than it seems to
_AMOUNTS = ("count", "n", "freq", "frequency", "share", "percent", "percentage", "pct", "%")
_ANSWERS = ("response", "value", "choice")
_MANY_BLANKS = 0.05


def shape_of(reader: SourceReader) -> TableShape:
    """Wide, unless columns have the names, their own or mapped, of another shape's roles."""
    asked = set(map(name_key, reader.questionnaire.ids)) if reader.questionnaire else set()
    roles = {role for role in ROLES if reader.column(role) or role in reader.mapped} - asked
    if {"question", "option"} <= roles and roles & {"count", "share", "n"}:
        return CountsShape(reader)
    if {"question", "answer"} <= roles:
        long = LongShape(reader)
        if long.identifier is None and (amount := _first_of(reader, _AMOUNTS)):
            role = "count" if _AMOUNTS.index(amount) < _AMOUNTS.index("share") else "share"
            flag = reader.flag("column")
            raise InputError(
                f"{reader.file.source} has a column {amount!r} and no respondents, so it looks "
                f"like a table of counts. Name its columns option and {role}, or add "
                f"{flag} option={long.answer}"
                f"{f' {flag} {role}={amount}' * (amount != role)}. If each row is one person's "
                f"answer, add {flag} respondent=COLUMN."
            )
        return long
    if "question" in roles and (
        "question" in reader.mapped
        or roles & {"respondent", "option"}
        or _first_of(reader, _ANSWERS)
    ):
        raise InputError(
            f"{reader.file.source} names a question in each row, but not what was answered. "
            f"{SHAPES_HINT} Map other names with {reader.flag('column')}, as in answer=COLUMN. "
            f"Its columns are {listing(reader.file.names)}."
        )
    return WideShape(reader)


def _first_of(reader: SourceReader, names: Sequence[str]) -> str | None:
    return next((name for name in names if reader.column(name)), None)


def find_items(shape: TableShape, questionnaire: Questionnaire) -> dict[str, Cells]:
    """Each question's cells, by its id, for the questions that the table has."""
    reader = shape.reader
    offered = set(map(name_key, shape.names()))
    if isinstance(shape, WideShape):
        offered |= set(map(name_key, reader.file.names))
    held_as = {
        question.id: name
        for question in questionnaire
        if (name := next((n for n in _names_of(question, reader) if name_key(n) in offered), None))
    }
    _check_mapped_names(reader, questionnaire)
    items = shape.items(held_as.values())
    return {
        name: box_of(questionnaire[name], items[held])
        if is_box(questionnaire[name]) and name != held == split_box(name)[0]
        else items[held]
        for name, held in held_as.items()
    }


def _names_of(question: Question, reader: SourceReader) -> list[str]:
    if question.column and not reader.simulated and name_key(question.id) not in reader.mapped:
        return [question.column]
    names = [question.id]
    if is_box(question):
        names.append(split_box(question.id)[0])
    # SurveyMonkey and Google Forms name a column after its question's wording.
    if question.stem:
        names += [f"{question.stem} - {question.text}", f"{question.stem} [{question.text}]"]
    elif " " in question.text:
        names.append(question.text)
    return names


def _check_mapped_names(reader: SourceReader, questionnaire: Questionnaire) -> None:
    if reader.attributes is None:
        return  # any other name renames an attribute
    source = reader.source
    known = [*questionnaire.ids, *ROLES, *reader.attributes, *questionnaire.traits]
    known += [*(source.where or {}), *filter(None, (source.weight, source.strata, source.psu))]
    for name in source.columns or {}:
        if name_key(name) not in map(name_key, known):
            raise InputError(
                f"{reader.flag('column')} maps {name!r}, which is no question, trait or role. "
                f"Write NAME=COLUMN, with the file's column last. {suggestion(name, known)}"
            )


def decode(
    shape: TableShape,
    questionnaire: Questionnaire,
    items: Mapping[str, Cells],
    missing: Sequence[str],
) -> Responses:
    """The table's answers. A model's table may lack some questions, and the people's may not."""
    reader, table = shape.reader, shape.selection.table
    if not len(table.frame):
        raise InputError(f"{table.source} has a header but no rows. Export it with its answers.")
    _check_one_simulator(reader, table)
    if not isinstance(shape, WideShape) and reader.questionnaire is not None:
        used = {name_key(item.name) for item in items.values()}
        if unused := [name for name in shape.names() if name_key(name) not in used]:
            reader.log.note("left out what the questionnaire does not ask: {}.", *unused)
    if absent := [name for name in questionnaire.ids if name not in items]:
        if not items or not reader.simulated:
            raise _lacking(shape, questionnaire, absent)
        reader.log.note("there are no answers to {}.", *absent)
        questionnaire = questionnaire.select(name for name in questionnaire.ids if name in items)
    rules = Rules(keys(missing), keys(questionnaire.missing), reader.simulated, reader.log)
    decoded = {q.id: (items[q.id], read_cells(q, items[q.id], rules)) for q in questionnaire}
    if reader.simulated and not isinstance(shape, CountsShape) and not reader.column("status"):
        _warn_of_blanks(reader, questionnaire, decoded)
    everywhere = tuple(dict.fromkeys([*questionnaire.missing, *missing]))
    responses = shape.responses(replace(questionnaire, missing=everywhere), decoded)
    if len(responses):
        responses = _with_named_attributes(responses, reader, declared=questionnaire)
    return replace(
        responses,
        respondents=replace(
            responses.respondents, source=table.source, design_columns=reader.design_columns
        ),
        diagnostics=(*table.diagnostics, *reader.log.diagnostics),
    )


def _warn_of_blanks(reader: SourceReader, questionnaire: Questionnaire, decoded: Decoded) -> None:
    """Scripts often write nothing for a reply that they could not read."""
    for question in questionnaire:
        meanings = decoded[question.id][1]
        if not question.ask_if and _MANY_BLANKS <= (share := np.mean(meanings == NOT_ASKED)) < 1:
            reader.log.warn(
                "many simulated answers are blank and count as not asked: {}. If the model was "
                "asked, write a code there and declare it with --missing.",
                f"{question.id} ({percentage(share)})",
            )


def _check_one_simulator(reader: SourceReader, table: Table) -> None:
    if len(simulators := reader.simulators(table)) > 1:
        raise InputError(
            f"{table.source} holds the answers of {len(simulators)} simulators "
            f"({listing(simulators)}). Choose one with `where`, as in {SIMULATOR}={simulators[0]}."
        )
    column = reader.column(MODEL) if reader.simulated else None
    if column and len(models := table.cells(column)[0]) > 1:
        reader.log.warn(
            f"the answers of {len(models):,} models ({listing(models, 4)}) are pooled. To evaluate "
            f"each on its own, add --simulated-column {SIMULATOR}={column}."
        )


def _lacking(shape: TableShape, questionnaire: Questionnaire, absent: list[str]) -> InputError:
    reader = shape.reader
    wanted = [_names_of(questionnaire[name], reader)[0] for name in absent]
    unused = [name for name in shape.names() if name not in questionnaire]
    part = "column" if isinstance(shape, WideShape) else "rows"
    none = len(absent) == len(questionnaire) and isinstance(shape, WideShape)
    return InputError(
        f"{reader.file.source} has no {part} for {len(absent)} of the {len(questionnaire)} "
        f"questions: {listing(wanted)}. {suggestion(wanted[0], unused) + ' ' if unused else ''}"
        f"Map a question with {reader.flag('column')} NAME=COLUMN, or take it out of the "
        f"questionnaire.{' ' + SHAPES_HINT if none else ''}"
    )


def _with_named_attributes(
    responses: Responses, reader: SourceReader, declared: Questionnaire
) -> Responses:
    """Let a question serve as an attribute, and warn of what would quietly skew the groups."""
    questionnaire, attributes = responses.questionnaire, responses.attributes
    questions = {name_key(name): name for name in questionnaire.ids}
    for name in reader.attributes or ():
        column = responses.respondents.column(name)
        if name_key(name) in questions and not (column and declared.trait(name) != Trait()):
            question = questionnaire[questions[name_key(name)]]
            labels = {choice.code: choice.label for choice in question.options}
            codes = [*labels, *[None] * (len(question.nonresponse) + 2)]
            answers = responses.answers[:, questionnaire.index(question.id)]
            attributes[column or question.id] = pd.Categorical(codes).take(answers)
            traits = {k: t for k, t in questionnaire.traits.items() if k != column}
            traits[question.id] = Trait(question.text, labels, missing=())
            questionnaire = replace(questionnaire, traits=traits)
        elif column:
            trait = questionnaire.trait(name)
            known = keys([*questionnaire.missing, *trait.options, *(trait.missing or ())])
            values = {as_code(value) for value in attributes[column].dropna().unique()}
            for code in suspicious_codes([v for v in values if match_key(v) not in known]):
                reader.log.suspect(code, column)
            if blanks := [v for v in values if v.lower() in MAYBE_NULLS - known]:
                reader.log.warn(
                    f"{min(blanks)} counts as a value of {{}}. If it is a blank, use --missing "
                    f"{min(blanks)}.",
                    column,
                )
    if "weight" not in reader.design_columns:
        unused = f"{{}} was not used as a weight. To use one, add {reader.flag('weight')}."
        for name in reader.names:
            if reason_by_name(name, "") == "weights" and name_key(name) not in questions:
                reader.log.note(unused, name)
    return replace(responses, questionnaire=questionnaire)
