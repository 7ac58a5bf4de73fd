"""Respondents' traits in words, and the subgroups that they form."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from mirrorpoll.survey.codes import as_code, as_number, match_key
from mirrorpoll.survey.errors import InputError, suggestion
from mirrorpoll.survey.groups import CROSS
from mirrorpoll.survey.questionnaire import Questionnaire, Trait
from mirrorpoll.survey.respondents import Respondents


class _Placed(NamedTuple):
    order: tuple[float, float, str]  # where the label sorts
    label: str
    key: str  # the label's `match_key`


def trait_labels(people: Respondents, name: str, questionnaire: Questionnaire) -> pd.Categorical:
    """Each respondent's trait as a label or an exact number, NA where it is missing."""
    return _labelled(people, name, questionnaire, banded=False)


def group_labels(
    people: Respondents, attribute: str, questionnaire: Questionnaire
) -> pd.Categorical:
    """Each respondent's group under `attribute`, NA where it is missing.

    Bands apply and `a:b` crosses columns. The categories are the groups that occur, in order.
    """
    crossed, *others = (
        _labelled(people, name, questionnaire, banded=True)
        for name in people.crossed_columns(attribute)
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
    people: Respondents, name: str, questionnaire: Questionnaire, *, banded: bool
) -> pd.Categorical:
    column = people.column(name)
    if column is None:
        raise InputError(
            f"{people.source or 'The table'} has no column {name!r} that describes respondents. "
            + suggestion(name, map(str, people.attributes.columns))
        )
    where = f"{people.source or 'The table'}, column {column!r}"
    place = _placer(questionnaire.trait(name), questionnaire.missing, where, banded=banded)
    codes, values = pd.factorize(people.attributes[column])
    placed = [place(as_code(value)) for value in values.tolist()]
    keys = [entry.key if entry else None for entry in placed]

    # Spellings that differ in case are one group, named after the commonest.
    times = np.bincount(codes[codes >= 0], minlength=len(placed)).tolist()
    spelled: dict[str | None, tuple[int, str, _Placed]] = {}
    for key, entry, rows in zip(keys, placed, times, strict=True):
        if entry:
            candidate = -rows, entry.label, entry
            spelled[key] = min(spelled.get(key, candidate), candidate)
    in_order = sorted(spelled, key=lambda key: spelled[key][2])
    number = {key: index for index, key in enumerate(in_order)}
    renumbered = np.array([*(number.get(key, -1) for key in keys), -1])
    labels = pd.Index([spelled[key][1] for key in in_order], dtype=object)
    return pd.Categorical.from_codes(renumbered[codes], labels)


def _placer(
    trait: Trait, survey_missing: tuple[str, ...], where: str, *, banded: bool
) -> Callable[[str], _Placed | None]:
    listed: dict[str, _Placed] = {}
    for order, (code, label) in enumerate(trait.options.items()):
        entry = listed[match_key(code)] = _Placed((0, order, ""), label, match_key(label))
        listed.setdefault(entry.key, entry)
    own_missing = {match_key(code) for code in trait.missing or ()}
    # A code that the trait labels is a value, whatever it means in the questions.
    missing = own_missing if trait.missing is not None else {*map(match_key, survey_missing)}
    missing -= listed.keys() - own_missing
    bands = band_names(trait.bands) if banded and trait.bands else []
    banded_as = [_Placed((0, order, ""), band, band) for order, band in enumerate(bands)]

    def place(code: str) -> _Placed | None:
        number = as_number(code)
        key = code if code.isascii() and code == code.lower() else match_key(code)
        if not key or key in missing:
            return None
        if bands:
            if number is None and code not in bands:
                raise InputError(
                    f"{where}: {code!r} is not a number, so it fits no band. "
                    "Correct it, or list it under the trait's `missing`."
                )
            band = bands.index(code) if number is None else bisect_right(trait.bands, number)
            return banded_as[band]
        if key in listed:
            return listed[key]
        return _Placed((2, 0, key) if number is None else (1, number, ""), code, key)

    return place
