"""The columns that describe respondents, and the traits that a file's own labels give them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mirrorpoll.formats.answers.items import Item
from mirrorpoll.formats.answers.spellings import (
    MAYBE_NULLS,
    NULLS,
    is_tag,
    says_no_answer,
    says_not_asked,
    split_label,
    with_point,
)
from mirrorpoll.formats.tables import Table
from mirrorpoll.survey import Questionnaire, Trait, match_key

_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|\.\d+)([eE][-+]\d\d?)?", re.ASCII)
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
    """Whole numbers, fractions or text, whichever holds every value."""
    given = [None if text is None or text.lower() in MAYBE_NULLS else text for text in values]
    filled = [text for text in given if text is not None]
    if not filled or not all(map(_NUMBER.fullmatch, filled)):
        return pd.Categorical(np.array(values, dtype=object))
    if table.delimiter != ";" and any("," in with_point(text) for text in filled):
        return pd.Categorical(np.array(values, dtype=object))  # 1,234 could be either
    spelled = [text and text.replace(",", ".").replace("−", "-") for text in given]
    numbers = np.array([text or "nan" for text in spelled], dtype=np.float64)
    largest = np.nanmax(np.abs(numbers))
    if largest >= 2**53:  # long identifiers would lose digits
        return pd.Categorical(np.array(values, dtype=object))
    if np.nansum(numbers % 1):
        return numbers
    return pd.Series(numbers).astype("Int32" if largest < 2**15 else "Int64").array


def with_traits(questionnaire: Questionnaire, own: Mapping[str, Trait]) -> Questionnaire:
    """The questionnaire, with a file's own wording and labels wherever it has none."""
    traits = dict(questionnaire.traits)
    declared_as = {match_key(name): name for name in traits}
    for name, trait in own.items():
        if trait.text or trait.options:
            key = declared_as.get(match_key(name), name)
            known = traits.get(key, Trait())
            # A label makes a missing code a value, unless it says itself that it is none.
            labels = {
                code: label
                for code, label in trait.options.items()
                if code not in questionnaire.missing
                or not (says_no_answer(label) or says_not_asked(code, label))
            }
            text, options = known.text or trait.text, known.options or labels
            traits[key] = replace(known, text=text, options=options)
    return replace(questionnaire, traits=traits)
