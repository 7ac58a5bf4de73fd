"""How large a questionnaire may be. Each limit lies well above real use."""

from pathlib import Path

from mirrorpoll.survey import InputError

MAX_YAML_BYTES = 10_000_000
MAX_JSON_BYTES = 50_000_000
MAX_DEPTH = 40
MAX_ALIASES = 10_000
MAX_VALUES = 1_000_000  # with every alias expanded
MAX_QUESTIONS = 10_000
MAX_OPTIONS = 1_000


def check_size(path: Path, most: int) -> None:
    """Refuse a file that is too large before reading any of it."""
    if path.is_file() and (size := path.stat().st_size) > most:
        raise InputError(
            f"{path} holds {size:,} bytes, past the limit of {most:,} for such a file. "
            "Check that it is the right file, or split it."
        )
