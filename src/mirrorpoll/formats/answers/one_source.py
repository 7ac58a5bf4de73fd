"""Reading one table of answers."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike

import pandas as pd

from mirrorpoll.formats.answers.attributes import read_attribute, with_traits
from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.formats.answers.decoding import decode, find_items, shape_of
from mirrorpoll.formats.answers.inferring.questions import guess_questionnaire
from mirrorpoll.formats.answers.shapes.base import TableShape
from mirrorpoll.formats.answers.shapes.wide import WideShape
from mirrorpoll.formats.answers.source import Source
from mirrorpoll.formats.answers.source_reader import open_reader
from mirrorpoll.survey import InputError, Questionnaire, Responses, suggestion


def read_responses(
    source: Source,
    questionnaire: Questionnaire | None = None,
    *,
    attributes: Sequence[str] | None = None,
    simulated: bool = False,
) -> Responses:
    """Answers from a file, a folder or a DataFrame, in any of the three shapes.

    `attributes` names the columns that describe respondents; by default all but the questions do.
    With `simulated`, the questionnaire's `column` and `recode` do not apply, and the table may
    lack some questions.
    """
    named = [attributes] if isinstance(attributes, str) else attributes
    reader = open_reader(source, questionnaire, named, simulated=simulated)
    shape, codes = shape_of(reader), source.missing_codes
    if reader.questionnaire is None:
        questionnaire, (items,) = guess_questionnaire([shape], codes, drop_constants=False)
    else:
        questionnaire, items = reader.questionnaire, find_items(shape, reader.questionnaire)
    responses = decode(shape, questionnaire, items, codes)
    check_attributes(shape, responses)
    return responses if reader.questionnaire else with_guesses(responses)


def infer_questionnaire(
    source: str | PathLike[str] | pd.DataFrame,
    encoding: str | None = None,
    exclude: Sequence[str] = (),
) -> Questionnaire:
    """The questionnaire that a table's labels and answers imply. Labels need no rows."""
    reader = open_reader(Source(source, encoding=encoding), None, exclude, simulated=False)
    if reader.questionnaire is not None:
        return reader.questionnaire
    shape = shape_of(reader)
    questionnaire, _ = guess_questionnaire([shape], (), drop_constants=True)
    table, traits = shape.selection.table, {}
    if isinstance(shape, WideShape):
        for name in table.value_labels.keys() - set(questionnaire.ids):
            traits[name] = read_attribute(Cells.of_column(name, table, name))[1]
    return replace(
        with_traits(questionnaire, {name: traits[name] for name in table.names if name in traits}),
        missing=(),
        diagnostics=(*table.diagnostics, *questionnaire.diagnostics),
    )


def with_guesses(responses: Responses) -> Responses:
    """Repeat what was guessed about the questionnaire where callers look for the reader's words."""
    guessed = responses.questionnaire
    return replace(
        responses,
        questionnaire=replace(guessed, diagnostics=()),
        diagnostics=(*responses.diagnostics, *guessed.diagnostics),
    )


def check_attributes(shape: TableShape, responses: Responses) -> None:
    """Refuse an attribute that was asked for and is not there, while all columns are known."""
    reader = shape.reader
    if len(responses) and not reader.simulated:
        for name in reader.attributes or ():
            if responses.respondents.column(name) is None:
                raise InputError(
                    f"{reader.file.source} has no column {name!r} that describes respondents. "
                    + suggestion(name, reader.names)
                )
