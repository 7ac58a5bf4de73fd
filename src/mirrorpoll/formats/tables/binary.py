"""The message for a binary file that its library cannot read."""

import re
from pathlib import Path

from mirrorpoll.formats.text import binary_kind
from mirrorpoll.survey import InputError


def unreadable(path: Path, expected: str, error: Exception) -> InputError:
    with path.open("rb") as file:
        start = file.read(512)
    kind = binary_kind(start) or ("text, such as a .csv" if start and 0 not in start else None)
    if kind and path.suffix.lower() not in re.findall(r"\.\w+", kind):
        return InputError(f"{path} is misnamed: it is {kind}. Give it the ending that fits.")
    return InputError(
        f"{path} cannot be read as {expected} ({str(error).strip()[:200]}). "
        "It may be cut off or damaged: copy or export it again."
    )
