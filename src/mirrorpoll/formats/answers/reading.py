"""Reading one table of answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike

import pandas as pd

from mirrorpoll.formats.answers.attributes import read_attribute, with_traits
from mirrorpoll.formats.answers.decoding import decode, find_items, shape_of
from mirrorpoll.formats.answers.guessing import guess_questionnaire
from mirrorpoll.formats.answers.items import Item
from mirrorpoll.formats.answers.shape import Shape
from mirrorpoll.formats.answers.side import Source, open_side
from mirrorpoll.formats.answers.wide import Wide
from mirrorpoll.formats.tables.frames import cell_text
from mirrorpoll.survey import InputError, Questionnaire, Responses, as_code, suggestion


def read_responses(
    source: str | PathLike[str] | pd.DataFrame,
    questionnaire: Questionnaire | None = None,
    *,
    weight: str | None = None,
    strata: str | None = None,
    psu: str | None = None,
    where: Mapping[str, object] | None = None,
    columns: Mapping[str, str] | None = None,
    missing: Sequence[object] = (),
    attributes: Sequence[str] | None = None,
    encoding: str | None = None,
    simulated: bool = False,
) -> Responses:
    """Answers from a file, a folder or a DataFrame, in any of the three shapes.

    With `simulated`, the questionnaire's `column` and `recode` do not apply, and the table may
    lack some questions.
    """
    named = [attributes] if isinstance(attributes, str) else attributes
    described = Source(source, weight, strata, psu, where, columns)
    side = open_side(described, questionnaire, named, encoding, simulated=simulated)
    shape, codes = shape_of(side), missing_codes(missing)
    if side.questionnaire is None:
        questionnaire, (items,) = guess_questionnaire([shape], codes, drop_constants=False)
    else:
        questionnaire, items = side.questionnaire, find_items(shape, side.questionnaire)
    responses = decode(shape, questionnaire, items, codes)
    check_attributes(shape, responses)
    return responses if side.questionnaire else with_guesses(responses)


def infer_questionnaire(
    source: str | PathLike[str] | pd.DataFrame,
    encoding: str | None = None,
    exclude: Sequence[str] = (),
) -> Questionnaire:
    """The questionnaire that a table's labels and answers imply. Labels need no rows."""
    side = open_side(Source(source), None, exclude, encoding, simulated=False)
    if side.questionnaire is not None:
        return side.questionnaire
    shape = shape_of(side)
    questionnaire, _ = guess_questionnaire([shape], (), drop_constants=True)
    table, traits = shape.selection.table, {}
    if isinstance(shape, Wide):
        for name in table.value_labels.keys() - set(questionnaire.ids):
            traits[name] = read_attribute(Item.of_column(name, table, name))[1]
    return replace(
        with_traits(questionnaire, {name: traits[name] for name in table.names if name in traits}),
        missing=(),
        diagnostics=(*table.diagnostics, *questionnaire.diagnostics),
    )


def missing_codes(missing: Sequence[object]) -> list[str]:
    values = [missing] if isinstance(missing, str | int | float) else missing
    return [as_code(cell_text(value)) for value in values]


def with_guesses(responses: Responses) -> Responses:
    """Repeat what was guessed about the questionnaire where callers look for the reader's words."""
    guessed = responses.questionnaire
    return replace(
        responses,
        questionnaire=replace(guessed, diagnostics=()),
        diagnostics=(*responses.diagnostics, *guessed.diagnostics),
    )


def check_attributes(shape: Shape, responses: Responses) -> None:
    """Refuse an attribute that was asked for and is not there, while all columns are known."""
    side = shape.side
    if len(responses) and not side.simulated:
        for name in side.attributes or ():
            if responses.respondents.column(name) is None:
                raise InputError(
                    f"{side.file.source} has no column {name!r} that describes respondents. "
                    + suggestion(name, side.names)
                )
