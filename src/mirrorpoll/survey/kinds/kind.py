"""What every kind of answer defines."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from mirrorpoll.survey.questionnaire import Question


@dataclass(frozen=True)
class Kind(ABC):
    """A kind's own fields are further keys of its questions in a questionnaire file."""

    name: ClassVar[str]  # a question's `type` in that file

    @abstractmethod
    def check(self, question: "Question") -> None:
        """Raise `InputError` if the question cannot be answered in this way."""

    @abstractmethod
    def columns(self, question: "Question") -> tuple["Question", ...]:
        """The columns that its answers fill in a table, each a question with one choice.

        Readers of tables and all analyses see only these.
        """
