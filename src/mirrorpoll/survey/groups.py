"""Respondents' traits in words, and the subgroups that they form."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd

from mirrorpoll.survey.codes import as_code, as_number, match_key
from mirrorpoll.survey.errors import InputError, suggestion
from mirrorpoll.survey.questionnaire import Questionnaire, Trait
from mirrorpoll.survey.responses import Responses

CROSS = ":"

# Where a label sorts, and the label.
_Placed = tuple[tuple[float, float, str], str]


def find_attribute(responses: Responses, name: str) -> str | None:
    """The attribute column with this name, whatever its letter case."""
    columns = [str(column) for column in responses.attributes.columns]
    if name in columns:
        return name
    return next((column for column in columns if match_key(column) == match_key(name)), None)


def crossed_columns(responses: Responses, attribute: str) -> list[str]:
    """The columns that `sex:party` crosses. A column's own name may hold a colon."""
    if find_attribute(responses, attribute):
        return [attribute]
    return [name.strip() for name in attribute.split(CROSS)]


def has_attribute(responses: Responses, attribute: str) -> bool:
    return all(find_attribute(responses, name) for name in crossed_columns(responses, attribute))


def trait_labels(
    responses: Responses, name: str, questionnaire: Questionnaire | None = None
) -> pd.Categorical:
    """Each respondent's trait as a label or an exact number, NA where it is missing."""
    return _labelled(responses, name, questionnaire or responses.questionnaire, banded=False)


def group_labels(
    responses: Responses, attribute: str, questionnaire: Questionnaire | None = None
) -> pd.Categorical:
    """Each respondent's group under `attribute`, NA where it is missing.

    Bands apply and `a:b` crosses columns. The categories are the groups that occur, in order.
    """
    questionnaire = questionnaire or responses.questionnaire
    crossed, *others = (
        _labelled(responses, name, questionnaire, banded=True)
        for name in crossed_columns(responses, attribute)
    )
    for other in others:
        size = len(other.categories)
        known = (crossed.codes >= 0) & (other.codes >= 0)
        pairs = crossed.codes.astype(np.int64) * size + other.codes
        present = np.unique(pairs[known])
        names = [
            f"{crossed.categories[pair // size]}{CROSS}{other.categories[pair % size]}"
            for pair in present
        ]
        codes = np.where(known, np.searchsorted(present, pairs), -1)
        crossed = pd.Categorical.from_codes(codes, pd.Index(names, dtype=object))
    return crossed


def band_names(bands: tuple[float, ...]) -> list[str]:
    """`under 18`, `18-29`, `30+`: the values below the first edge, then each band."""
    whole = all(float(edge).is_integer() and edge >= 0 for edge in bands)
    inner = [
        f"{as_code(low)}-{as_code(high - 1)}"
        if whole and high - low > 1
        else f"{as_code(low)} to under {as_code(high)}"
        for low, high in pairwise(bands)
    ]
    return [f"under {as_code(bands[0])}", *inner, f"{as_code(bands[-1])}+"]


def _labelled(
    responses: Responses, name: str, questionnaire: Questionnaire, *, banded: bool
) -> pd.Categorical:
    column = find_attribute(responses, name)
    if column is None:
        raise InputError(
            f"{responses.source or 'The table'} has no column {name!r} that describes respondents. "
            + suggestion(name, map(str, responses.attributes.columns))
        )
    where = f"{responses.source or 'The table'}, column {column!r}"
    place = _placer(questionnaire.trait(name), questionnaire.missing, where, banded=banded)
    codes, values = pd.factorize(responses.attributes[column])
    placed = [place(as_code(value)) for value in values]

    # Spellings that differ in case are one group, named after the commonest.
    commonest_first = sorted(
        zip(-np.bincount(codes[codes >= 0], minlength=len(placed)), placed, strict=True),
        key=lambda pair: (pair[0], pair[1][1] if pair[1] else ""),
    )
    spelled: dict[str, _Placed] = {}
    for _, entry in commonest_first:
        if entry:
            spelled.setdefault(match_key(entry[1]), entry)
    labels = [label for _, label in sorted(spelled.values())]
    number = {match_key(label): index for index, label in enumerate(labels)}
    renumbered = np.array([*(number[match_key(e[1])] if e else -1 for e in placed), -1])
    return pd.Categorical.from_codes(renumbered[codes], pd.Index(labels, dtype=object))


def _placer(
    trait: Trait, survey_missing: tuple[str, ...], where: str, *, banded: bool
) -> Callable[[str], _Placed | None]:
    listed: dict[str, _Placed] = {}
    for order, (code, label) in enumerate(trait.options.items()):
        listed.setdefault(match_key(label), ((0, order, ""), label))
        listed[match_key(code)] = ((0, order, ""), label)
    own_missing = {match_key(code) for code in trait.missing or ()}
    # A code that the trait labels is a value, whatever it means in the questions.
    missing = own_missing if trait.missing is not None else {*map(match_key, survey_missing)}
    missing -= listed.keys() - own_missing
    bands = band_names(trait.bands) if banded and trait.bands else []

    def place(code: str) -> _Placed | None:
        key, number = match_key(code), as_number(code)
        if not key or key in missing:
            return None
        if bands:
            if number is None and code not in bands:
                raise InputError(
                    f"{where}: {code!r} is not a number, so it fits no band. "
                    "Correct it, or list it under the trait's `missing`."
                )
            band = bands.index(code) if number is None else bisect_right(trait.bands, number)
            return (0, band, ""), bands[band]
        if key in listed:
            return listed[key]
        return ((2, 0, key) if number is None else (1, number, "")), code

    return place
