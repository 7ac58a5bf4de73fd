"""What a column's name says about it: an identifier, a weight, or a platform's own column."""

import re
from collections.abc import Collection, Mapping

from mirrorpoll.formats.tables.rows import header_key
from mirrorpoll.formats.tables.table import name_key

# The likeliest first
_RESPONDENT = (
    *("respondent", "respondentid", "respid", "responseid", "participantid", "participant"),
    *("personaid", "twinid", "subjectid", "caseid", "qkey", "id", "idno", "uuid"),
)
_PERSONAL = ("name", "firstname", "lastname", "fullname", "email", "emailaddress", "ipaddress")
_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?id|id_|unnamed: [\d.]+|index|row|__index_level_\d+__)|\w*[a-z]I[dD]"
)
# Party identification, which is a question
_NOT_AN_IDENTIFIER = re.compile(r"(party|pid)[ _.-]?id")
_WEIGHT = re.compile(r"(\w*_)?(weights?|wgt|wt)(_w?\d+)?|wtss\w*|[a-z]*wght|([adp]|an)weight")
# A weight's word with any other, as in `weight_post`, but also `weight_concern` and `overweight`
_PERHAPS_WEIGHT = re.compile(r"(\w+_)?(weights?|wt|wgt|wght)\d*(_\w+)?|\w{1,8}(weight|wght|wgt)\d*")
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


def respondent_column(columns: Mapping[str, str], questions: Collection[str] = ()) -> str | None:
    """The column that identifies respondents, among `columns` by name, unless it is a question."""
    asked = set(map(_squeezed, questions))
    by_name = {_squeezed(name): column for name, column in columns.items()}
    return next((by_name[n] for n in _RESPONDENT if n in by_name and n not in asked), None)


def names_a_weight(name: str) -> bool:
    return _WEIGHT.fullmatch(name_key(name)) is not None


def may_name_a_weight(name: str) -> bool:
    """Also true for names that only the column's values can settle."""
    key = header_key(name)
    return names_a_weight(key) or _PERHAPS_WEIGHT.fullmatch(key) is not None


def reason_by_name(name: str, platform: str) -> str | None:
    """Why a column's name shows that it is no question."""
    key = name_key(name)
    if _squeezed(name) in {*_RESPONDENT, *_PERSONAL} or (
        _IDENTIFIER.fullmatch(name) and not _NOT_AN_IDENTIFIER.fullmatch(key)
    ):
        return "identifiers"
    if names_a_weight(name):
        return "weights"
    if _DESIGN.fullmatch(key):
        return "sample design"
    if _DISPLAY_ORDER.fullmatch(name):
        return "display order"
    if key in _BOOKKEEPING or (platform and _PLATFORM[platform].fullmatch(key)):
        return "bookkeeping"
    return None


def _squeezed(name: str) -> str:
    return re.sub(r"[ _.-]", "", name_key(name))
