"""Arguments of the form NAME=VALUE."""

from pathlib import Path

from mirrorpoll.formats import Source
from mirrorpoll.survey import InputError


def source(
    path: Path,
    *,
    where: list[str] | None,
    column: list[str] | None,
    weight: str | None,
    strata: str | None = None,
    psu: str | None = None,
    flag_prefix: str = "--",
) -> Source:
    """One side's file with the flags that describe it."""
    columns = _grouped(column, f"{flag_prefix}column", "NAME=COLUMN")
    for name, targets in columns.items():
        if len(targets) > 1:
            raise InputError(f"{flag_prefix}column maps {name!r} twice. Keep one.")
    return Source(
        data=path,
        weight=weight,
        strata=strata,
        psu=psu,
        where=_grouped(where, f"{flag_prefix}where", "COLUMN=VALUE"),
        columns={name: targets[0] for name, targets in columns.items()},
    )


def named_path(argument: str) -> tuple[str | None, Path]:
    """`NAME=PATH` or a bare path. Both a name and a path may hold `=` themselves."""
    if "=" not in argument or Path(argument).exists():
        return None, Path(argument)
    splits = [(argument[:at], argument[at + 1 :]) for at, c in enumerate(argument) if c == "="]
    # The shell leaves a tilde alone after `NAME=`.
    candidates = [(name or None, Path(path).expanduser()) for name, path in splits]
    return next((pair for pair in candidates if pair[1].exists()), candidates[0])


def _grouped(arguments: list[str] | None, flag: str, form: str) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for argument in arguments or ():
        name, equals, value = argument.partition("=")
        if not equals or not name.strip():
            raise InputError(f"{flag} {argument!r} needs the form {form}.")
        grouped.setdefault(name.strip(), []).append(value.strip())
    return grouped
