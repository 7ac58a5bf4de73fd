"""The types that every other package shares. Knows nothing of files or models."""

from mirrorpoll.survey.codes import as_code, as_number, match_key
from mirrorpoll.survey.counts import EVERYONE, Counts, Group
from mirrorpoll.survey.design import Design
from mirrorpoll.survey.errors import (
    InputError,
    MirrorpollError,
    MirrorpollWarning,
    RunError,
    listing,
    percentage,
    suggestion,
)
from mirrorpoll.survey.questionnaire import Option, Question, Questionnaire, Trait, Translation
from mirrorpoll.survey.responses import NO_ANSWER, NOT_ASKED, Basis, Responses
from mirrorpoll.survey.run_record import STATUSES, ReplyExample, RunRecord, Status, Usage

__all__ = [
    "EVERYONE",
    "NOT_ASKED",
    "NO_ANSWER",
    "STATUSES",
    "Basis",
    "Counts",
    "Design",
    "Group",
    "InputError",
    "MirrorpollError",
    "MirrorpollWarning",
    "Option",
    "Question",
    "Questionnaire",
    "ReplyExample",
    "Responses",
    "RunError",
    "RunRecord",
    "Status",
    "Trait",
    "Translation",
    "Usage",
    "as_code",
    "as_number",
    "listing",
    "match_key",
    "percentage",
    "suggestion",
]
