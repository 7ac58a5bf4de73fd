"""Printing. Results go to standard output; notes, warnings and progress to standard error."""

import shlex
import shutil
import textwrap
from collections.abc import Iterable
from pathlib import Path

import typer

from mirrorpoll.report.text import printable
from mirrorpoll.study.result import GroupResult, Result


def show(text: str) -> None:
    typer.echo(printable(text))


def tell(text: str) -> None:
    """A sentence on standard error, wrapped between words so that paths stay whole."""
    width = min(shutil.get_terminal_size().columns, 100)
    wrapped = textwrap.fill(
        printable(text),
        max(width, 40),
        subsequent_indent="  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    typer.echo(wrapped, err=True)


def show_caveats(notes: Iterable[str], warnings: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        tell(f"Note: {note}")
    for warning in dict.fromkeys(warnings):
        tell(f"Warning: {warning}")


def show_result(
    result: Result | GroupResult, out: Path, *, report: bool, json: bool = False
) -> None:
    if json:
        typer.echo(result.to_json(), nl=False)
    else:
        show(f"\n{result!r}\n")
        show(f"Report: {out / 'report.html'}" if report else f"Tables: {out}")


def command(*words: object) -> str:
    """A command that can be pasted into a shell."""
    return shlex.join(["mirrorpoll", *map(str, words)])
