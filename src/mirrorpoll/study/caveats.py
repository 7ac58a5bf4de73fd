"""Passing the readers' and the evaluation's warnings on to a Python caller."""

import warnings
from collections.abc import Iterable

from mirrorpoll.survey import MirrorpollWarning


def warn_caller(messages: Iterable[str], *, known: Iterable[str] = ()) -> None:
    """Warn from the line that called the public function, except of what it was told before."""
    told = set(known)
    for message in dict.fromkeys(messages):
        if message not in told:
            warnings.warn(message, MirrorpollWarning, stacklevel=3)
