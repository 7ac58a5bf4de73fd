"""The columns by which a run's answers.csv says how its rows may be counted."""

from dataclasses import replace
from enum import StrEnum

import numpy as np

from mirrorpoll.formats.answers.source_reader import SourceReader
from mirrorpoll.formats.tables import Table
from mirrorpoll.survey import Design, InputError

KIND, PERSONA, WEIGHT = "answer_kind", "persona", "weight"
TRAIT_PREFIX = "trait_"  # of a trait that is named like another column
_OF_THE_RUN = ("status", "first_option", WEIGHT)


class AnswerKind(StrEnum):
    LINKED = "linked"  # one of a respondent's answers
    UNLINKED = "unlinked"  # a draw that has nothing to do with the respondent's others
    STEERED = "steered"
    EXACT = "exact"
    LIKELIEST = "likeliest"


_NO_SAMPLE: dict[str, str] = {
    AnswerKind.STEERED: "each stands only for the group that the model was steered to",
    AnswerKind.EXACT: "each is a fixed prompt's greedy answer, which has no sampling error",
    AnswerKind.LIKELIEST: "each is only the likeliest option of the shares that the model gave",
}


def with_run_weight(reader: SourceReader) -> SourceReader:
    """A run's weights apply unless others are named."""
    if reader.column(KIND) and (weight := reader.file.find(WEIGHT)):
        return replace(reader, dataset=replace(reader.dataset, weight=weight))
    return reader


def traits_among(attributes: dict[str, str], reader: SourceReader) -> dict[str, str]:
    """The attributes' columns, where `status` or `weight` means the trait of that name."""
    renamed = {name: reader.column(TRAIT_PREFIX + name) for name in reader.attributes or ()}
    others = {name: column for name, column in attributes.items() if name not in _OF_THE_RUN}
    return others | {name: column for name, column in renamed.items() if column}


def refuse_what_is_no_sample(table: Table, column: str) -> None:
    kinds, codes = table.cells(column)
    for code, kind in enumerate(kinds):
        if kind in _NO_SAMPLE:
            raise InputError(
                f"{table.place(column, int(np.argmax(codes == code)))}: `{kind}` answers cannot be "
                f"counted as a sample, since {_NO_SAMPLE[kind]}. Name the run's folder instead of "
                "this file."
            )


def persona_clusters(personas: list[str | None]) -> Design | None:
    """Several respondents with one persona are a cluster. A lone persona is a fixed prompt."""
    if not 1 < len(set(personas)) < len(personas):
        return None
    return Design.from_columns(len(personas), None, np.array(personas, dtype=object))
