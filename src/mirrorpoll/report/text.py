"""Other people's text, made fit to print."""

import re

# Control characters drive a terminal, directional overrides reorder what follows them, and half
# a surrogate pair cannot be encoded.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: object) -> str:
    """The text without control characters. Line breaks and tabs stay."""
    return _UNPRINTABLE.sub("", re.sub(r"\r\n?", "\n", str(text)))


def one_line(text: object, most: int | None = None) -> str:
    """Printable text on one line, cut to `most` characters."""
    line = " ".join(printable(text).split())
    return line if most is None or len(line) <= most else f"{line[: most - 3].rstrip()}..."
