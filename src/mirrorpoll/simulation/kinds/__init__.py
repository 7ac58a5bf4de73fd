"""How each kind of question is asked and read.

For each kind NAME in `survey.kinds`, the module NAME here sets `WORDED` to its `WordedQuestion`.
"""

from importlib import import_module

from mirrorpoll.simulation.kinds.base import Answer, Order, Outcome, WordedQuestion
from mirrorpoll.survey import InputError
from mirrorpoll.survey.kinds import KINDS

__all__ = ["Answer", "Order", "Outcome", "WordedQuestion", "template_names", "worded_type"]


def worded_type(kind: str) -> type[WordedQuestion]:
    if kind not in KINDS:
        raise InputError(f"The run has a question of the type {kind!r}. Upgrade mirrorpoll.")
    worded: type[WordedQuestion] = import_module(f"{__name__}.{kind}").WORDED
    return worded


def template_names() -> list[str]:
    """The templates that a study may replace."""
    return list(dict.fromkeys(name for kind in KINDS for name in worded_type(kind).templates["en"]))
