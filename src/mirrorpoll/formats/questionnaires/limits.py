"""How large a questionnaire may be. Each limit lies well above real use."""

from pathlib import Path

from mirrorpoll.formats.limits import MAX_OPTIONS as MAX_OPTIONS
from mirrorpoll.formats.text import read_text
from mirrorpoll.survey import InputError

MAX_YAML_BYTES = 10_000_000
MAX_JSON_BYTES = 50_000_000
MAX_DEPTH = 40
MAX_ALIASES = 10_000
MAX_VALUES = 1_000_000  # with every alias expanded
MAX_QUESTIONS = 10_000
MAX_ENTRIES = MAX_QUESTIONS  # of one YAML list or mapping


def read_limited(path: Path, encoding: str | None, most: int) -> str:
    """A file's text, if it is within `most` bytes on disk and once unpacked."""
    fits = not path.is_file() or path.stat().st_size <= most
    if not fits or len(text := read_text(path, encoding)) > most:
        raise InputError(
            f"{path} is larger than the limit of {most:,} bytes for such a file. "
            "Check that it is the right file, or split it."
        )
    return text
