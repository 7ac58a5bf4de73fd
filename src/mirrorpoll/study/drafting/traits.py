"""Guess which columns describe respondents, and word them."""

import re
from collections.abc import Iterable

import pandas as pd

from mirrorpoll.formats.answers.attributes import read_attribute
from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.formats.answers.spellings import says_no_answer, suspicious_codes
from mirrorpoll.formats.option_words import is_denmark
from mirrorpoll.formats.tables import Table
from mirrorpoll.formats.tables.rows import header_key
from mirrorpoll.survey import Question, Trait, as_code, as_number

_AGE_BANDS = (18.0, 30.0, 45.0, 65.0)
_OLDEST = 120
_MOST_VALUES = 130
# In the order in which they are worth comparing
_KINDS = {
    "Sex": "sex",
    "Gender": "gender",
    "Party": "(political_?|pol)?party(_?id(entification)?|_affiliation)?|pid[37]",
    "Age": "age(_?(group|grp|band|range|years))?",
    "Race": "race(_?(or_)?eth(nicity)?)?|ethnicity|ethm",
    "Education": "(highest_)?(level_of_)?educ(ation(al)?)?(_?level)?|degree",
    "Income": "(household_|hh_?|family_)?income",
    "Region": "(location_)?(census_|c)?region",
    "Religion": "relig(ion)?",
    "Marital status": "marital(_?status)?",
    "Country": "country|cntry|b_country_alpha",
}
_NAMES = {kind: re.compile(rf"(pp|r_|resp_)?({it})(_?cat\d?)?") for kind, it in _KINDS.items()}
_ABOUT_ONESELF = re.compile(r"(?:what_is_your|respondent_?s)_(\w+)|(\w+)_of_respondent|(sex|age)")


def trait_columns(table: Table, candidates: Iterable[str]) -> dict[str, str]:
    """For each kind of trait, the first column that is named or worded like it."""
    found: dict[str, str] = {}
    for column in candidates:
        kind = _kind(header_key(column)) or _kind_of_wording(table.wording.get(column, ""))
        if kind and 1 < len(table.cells(column)[0]) <= _MOST_VALUES:
            found.setdefault(kind, column)
    return {found[kind]: kind for kind in _KINDS if kind in found}


def _kind(key: str) -> str | None:
    return next((kind for kind, pattern in _NAMES.items() if pattern.fullmatch(key)), None)


def _kind_of_wording(wording: str) -> str | None:
    """A bare `Religion` may be an item of a battery, so the wording must be about oneself."""
    key = header_key(wording).removesuffix("_selected_choice")
    if key == "how_old_are_you":
        return "Age"
    match = _ABOUT_ONESELF.fullmatch(key)
    return _kind(match[1] or match[2] or match[3]) if match else None


def drafted_trait(
    table: Table, column: str, kind: str, asked: Question | None, survey_missing: Iterable[str]
) -> Trait:
    """A column's trait, with the labels of the file or of the question that it answers."""
    values, own = read_attribute(Cells.of_column(column, table, column))
    labels = {choice.code: choice.label for choice in asked.choices} if asked else own.options
    present = sorted({as_code(value) for value in pd.Series(values).dropna().unique()})
    worded = {code: labels.get(code, code) for code in present}
    denmark = [code for code, label in worded.items() if is_denmark(label, worded.values())]
    missing = [c for c, label in worded.items() if says_no_answer(label) and c not in denmark]
    missing += [s for c in (asked.nonresponse if asked else ()) for s in (c.code, c.label)]
    suspects = [code for code in suspicious_codes(present) if code not in labels]
    numbers = {code: as_number(code) for code in present if code not in missing}
    # A list of age groups has labelled codes, which are not years.
    in_years = (
        kind == "Age" and len(numbers) > max(12, len(labels)) and None not in numbers.values()
    )
    if in_years:
        missing += [code for code, years in numbers.items() if not 0 <= (years or 0) <= _OLDEST]
        missing += [code for code in suspects if code in ("98", "99")]
    else:
        missing += [
            *suspects,
            *(c for c in survey_missing if c in worded and c not in [*labels, *denmark]),
        ]
    return Trait(
        kind,
        {code: label for code, label in labels.items() if code not in missing},
        bands=_AGE_BANDS if in_years else (),
        # With a `missing` of its own, an age of 77 counts even where 77 means no answer.
        missing=tuple(dict.fromkeys(missing)) if missing or in_years or denmark else None,
    )


def reads_as_words(trait: Trait, labels: Iterable[str]) -> bool:
    """Whether a persona would make sense: `Sex: 2` does not, and `Age: 40` does."""
    numbers = [number for label in labels if (number := as_number(label)) is not None]
    return bool(trait.bands) or not numbers or (trait.text == "Age" and min(numbers) > 12)
