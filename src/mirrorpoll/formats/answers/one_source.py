"""Reading one table of answers."""

from collections.abc import Sequence
from dataclasses import replace

from mirrorpoll.formats.answers.attributes import read_attribute, with_traits
from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.formats.answers.choosing import chosen_questions
from mirrorpoll.formats.answers.decoding import decode_all
from mirrorpoll.formats.answers.inferring.questions import guess_questionnaire
from mirrorpoll.formats.answers.shapes.detection import shape_of
from mirrorpoll.formats.answers.source import Source
from mirrorpoll.formats.answers.source_reader import open_reader
from mirrorpoll.formats.answers.wanted import Wanted
from mirrorpoll.survey import Questionnaire, Responses


def read_responses(
    source: Source,
    questionnaire: Questionnaire | None = None,
    *,
    attributes: Sequence[str] | None = None,
    simulated: bool = False,
    wanted: Wanted | None = None,
) -> Responses:
    """Answers from a file, a folder or a DataFrame, in any of the three shapes.

    `attributes` names the columns that describe respondents; by default all but the questions do.
    With `simulated`, the questionnaire's `column` and `recode` do not apply, and the table may
    lack some questions.
    """
    named = [attributes] if isinstance(attributes, str) else attributes
    reader = open_reader(source, questionnaire, named, simulated=simulated, wanted=wanted)
    shape = shape_of(reader)
    chosen = chosen_questions(reader.questionnaire, [shape], compared=False)
    (responses,) = decode_all([shape], chosen, source.missing_codes, drop_constants=False)
    shape.check_attributes(responses)
    return responses


def infer_questionnaire(source: Source) -> Questionnaire:
    """The questionnaire that a table's labels and answers imply. Labels need no rows."""
    shape = shape_of(open_reader(source, None, (), simulated=False))
    questionnaire, _ = guess_questionnaire([shape], (), drop_constants=True, to_ask=True)
    table = shape.selection.table
    traits = {
        name: read_attribute(Cells.of_column(name, table, name))[1]
        for name in table.names
        if shape.question_per_column and name in table.value_labels and name not in questionnaire
    }
    return replace(
        with_traits(questionnaire, traits),
        diagnostics=(*table.diagnostics, *questionnaire.diagnostics),
    )
