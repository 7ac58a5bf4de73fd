"""The columns that describe respondents, and the traits that a file's own labels give them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.formats.answers.spellings import (
    MAYBE_NULLS,
    NULLS,
    is_number,
    is_tag,
    says_no_answer,
    says_not_asked,
    split_label,
    with_point,
)
from mirrorpoll.formats.tables import Table
from mirrorpoll.survey import Questionnaire, Trait, match_key

_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|\.\d+)([eE][-+]\d\d?)?", re.ASCII)
_PLAIN = re.compile(r"\d{1,15}(\.\d+)?", re.ASCII)
_MOST_LABELLED = 2_000  # distinct values; beyond that a column is an identifier or a measurement


def read_attribute(item: Cells) -> tuple[Any, Trait]:
    """A column as numbers or as text, NA where it is blank or declared missing, and its trait."""
    few = len(item.texts) <= _MOST_LABELLED
    if not few and not item.declared and all(map(_PLAIN.fullmatch, item.texts)):
        return _numbers(item.texts).take(item.codes), Trait(item.wording, item.labels)
    values = [
        None
        if text.lower() in NULLS
        or is_tag(text)
        or ((few or item.declared) and item.declared_state(text) is not None)
        else text
        for text in item.texts
    ]
    labels = {c: label for c, label in item.labels.items() if item.declared_state(c) is None}
    if few and not labels and (pairs := _coded_labels(values)):
        labels = dict(sorted(pairs.values(), key=lambda pair: float(pair[0])))
        values = [pairs[text][0] if text in pairs else text for text in values]
    return _typed(values, item.table).take(item.codes), Trait(item.wording, labels)


def _coded_labels(values: list[str | None]) -> dict[str | None, tuple[str, str]]:
    """The parts of cells like `1: Male`, if all others are bare codes and no code is used twice."""
    worded = [t for t in values if t and not is_number(t) and t.lower() not in MAYBE_NULLS]
    pairs: dict[str | None, tuple[str, str]] = {t: p for t in worded if (p := split_label(t))}
    spellings = {(code, match_key(label)) for code, label in pairs.values()}
    return pairs if len(pairs) == len(worded) and len(dict(spellings)) == len(spellings) else {}


def _typed(values: list[str | None], table: Table) -> Any:
    """Whole numbers, fractions or text, whichever holds every value."""
    given = [None if text is None or text.lower() in MAYBE_NULLS else text for text in values]
    filled = [text for text in given if text is not None]
    if not filled or not all(map(_NUMBER.fullmatch, filled)):
        return pd.Categorical(np.array(values, dtype=object))
    if table.delimiter != ";" and any("," in with_point(text) for text in filled):
        return pd.Categorical(np.array(values, dtype=object))  # 1,234 could be either
    spelled = [text and text.replace(",", ".").replace("−", "-") for text in given]
    if any(abs(float(text)) >= 2**53 for text in spelled if text):
        return pd.Categorical(np.array(values, dtype=object))  # long identifiers would lose digits
    return _numbers([text or "nan" for text in spelled])


def _numbers(texts: list[str]) -> Any:
    numbers = np.array(texts, dtype=np.float64)
    if np.nansum(numbers % 1):
        return numbers
    blank, small = np.isnan(numbers), np.nanmax(np.abs(numbers)) < 2**15
    whole: Any = np.where(blank, 0, numbers).astype(np.int32 if small else np.int64)
    return pd.arrays.IntegerArray(whole, blank)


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
