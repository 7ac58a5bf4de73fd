"""The errors that mirrorpoll raises on purpose, and the wording that messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class MirrorpollError(Exception):
    """Base of every error whose message is written for the user."""


class InputError(MirrorpollError, ValueError):
    """Bad input. The message names the file, the place and the cure."""


class RunError(MirrorpollError, RuntimeError):
    """A run stopped, wholly or in part. What it stored is kept, and it can be resumed."""


class MirrorpollWarning(UserWarning):
    """Something that may make a number misleading."""


@contextmanager
def located(where: str) -> Iterator[None]:
    """Put a place in front of any complaint from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names joined for a message, cut short when there are many."""
    texts = [str(name) for name in names]
    shown = ", ".join(texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most} more"


def percentage(share: float) -> str:
    """A whole percentage that never rounds "some" to none or "most" to all."""
    if 0 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:z.0%}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from: {listing(by_folded.values())}." if by_folded else "There are none."


def missing_extra(extra: str, error: ModuleNotFoundError) -> InputError:
    """The error for an optional part of mirrorpoll that is not installed."""
    return InputError(
        f"This needs the package {error.name!r}, which comes with mirrorpoll's extra `{extra}`. "
        f'In your copy of mirrorpoll, run: pip install ".[{extra}]"'
    )
