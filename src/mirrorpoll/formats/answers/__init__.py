"""Tables of answers, wide, long or counted, as `Responses`."""

from mirrorpoll.formats.answers.reading import infer_questionnaire, read_responses
from mirrorpoll.formats.answers.side import Source
from mirrorpoll.formats.answers.sides import read_sides

__all__ = ["Source", "infer_questionnaire", "read_responses", "read_sides"]
