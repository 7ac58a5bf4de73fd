"""One of a question's options."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from mirrorpoll.survey.errors import InputError
from mirrorpoll.survey.kinds.kind import Kind

if TYPE_CHECKING:
    from mirrorpoll.survey.questionnaire import Question


@dataclass(frozen=True)
class Choice(Kind):
    name = "choice"

    def check(self, question: "Question") -> None:
        if not question.options:
            raise InputError(f"Question {question.id!r} has no options. List them under `options`.")

    def columns(self, question: "Question") -> tuple["Question", ...]:
        return (question,)
