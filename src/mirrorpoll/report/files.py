"""Replacing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` once the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(text: str, path: Path) -> None:
    with replacing(path) as scratch:
        # A reply cut inside a character can hold half a surrogate pair, which UTF-8 cannot spell.
        scratch.write_text(text, encoding="utf-8", errors="replace", newline="\n")
