"""What the labels of options show: which decline to answer, and whether the rest form a scale."""

import re
from collections.abc import Collection, Sequence

from mirrorpoll.survey import match_key

# Words for no answer, matched from the start of a label. A study may take its questionnaire from a
# `.qsf` or from a data file, and non-response is shown apart from the scale. So merging these two,
# or adding to either, would change the prompts of released studies.
_IN_DATA = re.compile(
    r"(don'?t|do not) know|(refused|refusal|dk|no answer|not answered|no response|missing)$"
    r"|(refused|dk|no answer|missing) ?[/;,:(]|prefer not to|(can'?t|cannot) choose"
    r"|skipped( on web)?$|weiss nicht|keine angabe|verweigert|nevím|bez odpovědi"
)
_AMONG_OPTIONS = re.compile(
    r"(i )?(really )?(don'?t know|do not know|dk\b|refused?\b|can'?t (choose|say|remember)"
    r"|(would )?(prefer|rather) not( to)? (say|answer|respond|disclose)"
    r"|decline to|no answer|no opinion|not applicable|does not apply|n/a$"
    r"|(ich )?weiss (es )?nicht|keine angabe|nevím|(je )?ne sais? pas|no (lo )?s[eé]$)"
)
_UNSURE = re.compile(r"(i'm |i am )?(not sure|unsure)\W*")
_DEGREE = re.compile(
    r"\d|\b(strongly|somewhat|very|fairly|slightly|moderate\w*|extremely|completely|quite|pretty"
    r"|mostly|not (at all|too|very|much)|neither|neutral|definitely|probably|(dis)?agree"
    r"|(un)?likely|(un)?important|(dis)?satisfied|always|usually|often|sometimes|occasionally"
    r"|rarely|seldom|never|once|several|daily|weekly|monthly|yearly|none at all|a (little|lot|few)"
    r"|a great deal|some|hardly|more|less|about (right|the same)|too (much|little|many|few)"
    r"|excellent|good|fair|poor|bad|better|worse|high|medium|low|favou?r|oppose|support"
    r"|sehr|eher|nie|oft|immer|stimme|velmi|spíše|rozhodně|muy|algo|poco|nada|très|plutôt)\b"
)
_OFF_THE_SCALE = re.compile(r"(it )?depends\b|other\b|none of\b|something else")


def declines(label: str) -> bool:
    """Whether a label in a data file says "Don't know", "Refused" or the like."""
    return _IN_DATA.match(match_key(label).replace("´", "'")) is not None


def is_denmark(label: str, labels: Collection[str]) -> bool:
    """Whether this is `DK` among codes such as `DE` and `SE`, and so not "Don't know"."""
    if label.upper() != "DK":
        return False
    others = [other for other in labels if other[:1].isalpha() and not declines(other)]
    return sum(len(other) == 2 for other in others) > 0.7 * len(others)


def is_other(label: str) -> bool:
    """Whether a label such as `Other` is an answer, though no point of a scale."""
    return _OFF_THE_SCALE.match(match_key(label)) is not None


def nonresponse_among(labels: Sequence[str]) -> list[bool]:
    """Which of a question's options, in the order offered, decline to answer."""
    keys = [match_key(label) for label in labels]
    found = [bool(_AMONG_OPTIONS.match(key)) for key in keys]
    # In the middle of a list, `Not sure` and `No opinion` are a scale's midpoint.
    last = max((place for place, is_apart in enumerate(found) if not is_apart), default=0)
    found = [
        (is_apart and not (0 < place < last and key == "no opinion"))
        or (place == last and bool(_UNSURE.fullmatch(key)))
        for place, (key, is_apart) in enumerate(zip(keys, found, strict=True))
    ]
    return found if found.count(False) >= 2 else [False] * len(keys)


def looks_ordered(labels: Sequence[str]) -> bool:
    """Whether nearly all of the options name a degree or a number."""
    keys = [match_key(label) for label in labels]
    if len(keys) <= 2:
        return True
    if any(map(_OFF_THE_SCALE.match, keys)):
        return False
    return sum(bool(_DEGREE.search(key)) for key in keys) >= 0.75 * len(keys)
