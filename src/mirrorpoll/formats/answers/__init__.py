"""Tables of answers, wide, long or counted, as `Responses`."""

from mirrorpoll.formats.answers.one_source import infer_questionnaire, read_responses
from mirrorpoll.formats.answers.several_sources import read_together
from mirrorpoll.formats.answers.source import Source
from mirrorpoll.formats.answers.wanted import Wanted

__all__ = ["Source", "Wanted", "infer_questionnaire", "read_responses", "read_together"]
