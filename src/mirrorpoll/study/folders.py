"""Checking an output folder before any long work goes into it."""

import os
from collections.abc import Iterable
from pathlib import Path

from mirrorpoll.analysis.evaluation import ANALYSES
from mirrorpoll.survey import InputError

RESULT_FILES = ("report.html", "result.json", *(f"{stem}.csv" for stem in (*ANALYSES, "groups")))
RUN_FILES = (*RESULT_FILES, "answers.csv", "shares.csv")


def check_output(
    out: Path, inputs: Iterable[object], written: Iterable[str] = RESULT_FILES
) -> None:
    """Refuse a folder that cannot be written, or in which a result would replace an input."""
    existing = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"{existing} is a file, so results cannot go into {out}. Name a folder.")
    if not os.access(existing, os.W_OK):
        raise InputError(f"You may not write in {existing}. Name another output folder.")
    taken = [out / name for name in written if (out / name).exists()]
    for path in inputs:
        if isinstance(path, Path) and path.exists() and any(map(path.samefile, taken)):
            raise InputError(
                f"{path} is an input, and a result of the same name would replace it. "
                "Name another output folder."
            )
