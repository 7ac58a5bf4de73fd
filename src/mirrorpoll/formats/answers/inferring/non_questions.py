"""Telling questions from the other columns of a table that comes without a questionnaire."""

import re

from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.formats.answers.spellings import MAYBE_NULLS, NULLS, is_number, with_point
from mirrorpoll.formats.tables.table import name_key
from mirrorpoll.survey import as_code

MOST_GUESSED_OPTIONS = 25

# Columns that name one respondent, the likeliest first
RESPONDENT_NAMES = (
    *("respondent", "respondentid", "respid", "responseid", "participantid", "participant"),
    *("personaid", "twinid", "subjectid", "caseid", "qkey", "id", "idno", "uuid"),
)
_PERSONAL = ("name", "firstname", "lastname", "fullname", "email", "emailaddress", "ipaddress")
_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?id|id_|unnamed: [\d.]+|index|row|__index_level_\d+__)|\w*[a-z]I[dD]"
)
# Party identification, which is a question
_NOT_AN_IDENTIFIER = re.compile(r"(party|pid)[ _.-]?id")
_WEIGHT = re.compile(r"(\w*_)?(weights?|wgt|wt)(_w?\d+)?|wtss\w*|[a-z]*wght|[adp]weight")
_DESIGN = re.compile(r"v?strat(a|um)?|v?psu|cluster")
_BOOKKEEPING = {"simulator", "model", "seed", "temperature", "prompt", "reply", "timestamp"}
_PLATFORM = {
    "Qualtrics": re.compile(
        r"status|ipaddress|progress|duration \(in seconds\)|finished|recipient\w+|userlanguage"
        r"|externalreference|location(latitude|longitude)|distributionchannel|q_\w+|.*_text"
        r"|.*_(first click|last click|page submit|click count|browser|version|resolution)"
    ),
    "SurveyMonkey": re.compile(
        r"collector[ _]?id|(ip|email)[ _]address|(first|last)[ _]name|custom[ _].*"
        r"|.* - other \(please specify\)"
    ),
}
_DISPLAY_ORDER = re.compile(r".*_DO(_.*)?|DO-.*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d{1,4}([/.-])\d{1,2}\1\d{2,4}\b|\d\d?:\d\d(:\d\d)?$")


def squeezed(name: str) -> str:
    return re.sub(r"[ _.-]", "", name_key(name))


def reason_by_name(name: str, platform: str) -> str | None:
    """Why a column's name shows that it is no question."""
    key = name_key(name)
    if squeezed(name) in {*RESPONDENT_NAMES, *_PERSONAL} or (
        _IDENTIFIER.fullmatch(name) and not _NOT_AN_IDENTIFIER.fullmatch(key)
    ):
        return "identifiers"
    if _WEIGHT.fullmatch(key):
        return "weights"
    if _DESIGN.fullmatch(key):
        return "sample design"
    if _DISPLAY_ORDER.fullmatch(name):
        return "display order"
    if key in _BOOKKEEPING or (platform and _PLATFORM[platform].fullmatch(key)):
        return "bookkeeping"
    return None


def reason_by_values(item: Cells, missing: frozenset[str]) -> str | None:
    """Why a column's cells show that it is no closed question."""
    if len(item.texts) > 2_000:  # too many to be worth reading one by one
        texts, cells = item.texts[:2_000], 2_000
    else:
        kept = {
            text: times
            for text, times in zip(item.texts, item.frequencies, strict=True)
            if text.lower() not in NULLS | MAYBE_NULLS
            and item.declared_state(text) is None
            and not item.is_among(text, missing)
        }
        texts, cells = list(kept), sum(kept.values())
    distinct = {as_code(with_point(text)).casefold() for text in texts} - item.labels.keys()
    if not distinct:
        return None
    if 2 * sum(_DATE.match(text) is not None for text in distinct) > len(distinct):
        return "dates"
    many = len(distinct) > MOST_GUESSED_OPTIONS
    if 2 * sum(map(is_number, distinct)) > len(distinct):
        fine = sum(is_number(text) and len(text.partition(".")[2]) > 1 for text in distinct)
        if many or (fine > 4) or len(distinct) == cells > 11:
            return "identifiers or measurements"
        return None
    wordy = sum(len(text.split()) for text in distinct) > 4 * len(distinct)
    if many or len(distinct) == cells > 7 or (wordy and len(distinct) > max(7, 0.7 * cells)):
        return "free text or names"
    return None
