"""The subgroups that `personas: groups` steers a model to."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from mirrorpoll.survey import (
    Group,
    InputError,
    Questionnaire,
    Respondents,
    Responses,
    match_key,
)
from mirrorpoll.survey.groups import CROSS
from mirrorpoll.survey.traits import band_names, group_labels

# A group, with the label that it has in each column
Subgroup = tuple[Group, dict[str, str]]


def subgroups(
    by: Sequence[str], humans: Responses | None, questionnaire: Questionnaire
) -> list[Subgroup]:
    """The groups that the humans fall into or, without humans, that the traits declare."""
    if not by:
        raise InputError(
            "`personas: groups` steers the model to each subgroup of `by`, which is empty. "
            "Add, for example, `by: [sex]`."
        )
    found: list[Subgroup] = []
    for attribute in dict.fromkeys(by):
        if humans is None:
            groups = _declared(attribute, questionnaire)
        elif len(humans.respondents):
            groups = _observed(attribute, humans.respondents, questionnaire)
        else:  # a table of counts lists groups, and no people
            groups = _listed(attribute, humans.row_groups or ())
        if not groups:
            raise InputError(
                f"`by` names {attribute!r}, which has no groups to steer to. Check it against "
                "the humans' data or, without humans, give it `options` or `bands` under `traits`."
            )
        found += groups
    return found


def _observed(attribute: str, humans: Respondents, questionnaire: Questionnaire) -> list[Subgroup]:
    groups = group_labels(humans, attribute, questionnaire)
    parts = {c: group_labels(humans, c, questionnaire) for c in humans.crossed_columns(attribute)}
    return [
        (
            Group(attribute, str(groups.categories[code])),
            {column: str(labels[row]) for column, labels in parts.items()},
        )
        for code, row in zip(*np.unique(groups.codes, return_index=True), strict=True)
        if code >= 0
    ]


def _listed(attribute: str, groups: Sequence[Group]) -> list[Subgroup]:
    columns, found = attribute.split(CROSS), []
    for group in groups:
        if match_key(group.attribute) == match_key(attribute):
            labels = group.name.split(CROSS)
            crossed = len(labels) == len(columns)
            parts = dict(zip(columns, labels, strict=True)) if crossed else {attribute: group.name}
            found.append((group, parts))
    return found


def _declared(attribute: str, questionnaire: Questionnaire) -> list[Subgroup]:
    columns = [column.strip() for column in attribute.split(CROSS)]
    choices = [
        band_names(trait.bands)[1:] if trait.bands else list(dict.fromkeys(trait.options.values()))
        for trait in map(questionnaire.trait, columns)
    ]
    return [
        (Group(attribute, CROSS.join(labels)), dict(zip(columns, labels, strict=True)))
        for labels in product(*choices)
    ]
