"""The columns that describe respondents, and the traits that a file's own labels give them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mirrorpoll.formats.answers.items import Item
from mirrorpoll.formats.answers.spellings import (
    MAYBE_NULLS,
    NULLS,
    is_number,
    is_tag,
    split_label,
    with_point,
)
from mirrorpoll.formats.tables import Table
from mirrorpoll.survey import Questionnaire, Trait, as_code, match_key

_MOST_LABELLED = 2_000  # distinct values; beyond that a column is an identifier or a measurement


def read_attribute(item: Item) -> tuple[Any, Trait]:
    """A column as numbers or as text, NA where it is blank or declared missing, and its trait."""
    few = len(item.texts) <= _MOST_LABELLED
    values = [
        None
        if text.lower() in NULLS
        or is_tag(text)
        or ((few or item.declared) and item.declared_state(text) is not None)
        else text
        for text in item.texts
    ]
    labels = {c: label for c, label in item.labels.items() if item.declared_state(c) is None}
    if few and not labels and all(text is None or split_label(text) for text in values):
        pairs = [split_label(text) if text else None for text in values]
        labels = dict(sorted(filter(None, pairs), key=lambda pair: float(pair[0])))
        values = [pair[0] if pair else None for pair in pairs]
    return _typed(values, item.table).take(item.codes), Trait(item.wording, labels)


def _typed(values: list[str | None], table: Table) -> Any:
    numbers: list[str | None] = []
    for text in values:
        if text is None or text.lower() in MAYBE_NULLS:
            numbers.append(None)
            continue
        number = text.replace(",", ".") if table.delimiter == ";" else with_point(text)
        if len(number) > 25 or not is_number(number):
            return pd.Categorical(np.array(values, dtype=object))
        numbers.append(as_code(number))
    if not all(number is None or number.lstrip("-").isdecimal() for number in numbers):
        return np.array([np.nan if number is None else float(number) for number in numbers])
    whole = [None if number is None else int(number) for number in numbers]
    largest = max((abs(number) for number in whole if number), default=0)
    if largest >= 2**63 or (largest == 0 and "0" not in numbers):
        return pd.Categorical(np.array(values, dtype=object))
    return pd.array(whole, dtype="Int32" if largest < 2**15 else "Int64")


def with_traits(questionnaire: Questionnaire, own: Mapping[str, Trait]) -> Questionnaire:
    """The questionnaire, with a file's own wording and labels wherever it has none."""
    traits = dict(questionnaire.traits)
    declared_as = {match_key(name): name for name in traits}
    for name, trait in own.items():
        if trait.text or trait.options:
            key = declared_as.get(match_key(name), name)
            known = traits.get(key, Trait())
            text, options = known.text or trait.text, known.options or trait.options
            traits[key] = replace(known, text=text, options=options)
    return replace(questionnaire, traits=traits)
