"""Writing outputs to files in the current folder, and comparing two such folders."""

import io
import json
import math
import re
import runpy
import sys
import warnings
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from itertools import zip_longest
from pathlib import Path
from unittest.mock import patch

import mirrorpoll as mp

# Only fractions get a tolerance. Counts, codes and seeds must be equal.
FRACTION = re.compile(r"((?<![\w.])-?\d+(?:\.\d+(?:e[-+]?\d+)?|e[-+]\d+))")
VERSION = re.compile(rb'(?<="version": ")[^"]+')


def write(name, text):
    """Add lines to a file, without the current folder's path."""
    text = str(text).replace(str(Path.cwd()), "FOLDER")
    with Path(name).open("a", encoding="utf-8", newline="") as file:
        file.write(text.removesuffix("\n") + "\n")


@contextmanager
def messages_to(name):
    """Write down the package's warnings, and the error that ends the block, if any."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            yield
        except mp.MirrorpollError as error:
            write(name, f"{type(error).__name__}: {error}")
    for warning in caught:
        if issubclass(warning.category, mp.MirrorpollWarning):
            write(name, f"warned: {warning.message}")


def write_remarks(name, holder):
    write(name, json.dumps({"notes": holder.notes, "warnings": holder.warnings}, indent=1))


def write_questionnaire(name, questionnaire):
    for question in questionnaire:
        choices = [
            [(option.code, option.label) for option in options]
            for options in (question.options, question.nonresponse)
        ]
        write(name, [question.id, question.stem, question.text, question.ordered, *choices])
    write(name, list(questionnaire.traits))
    write_remarks(name, questionnaire)


def write_responses(name, responses):
    write(name, f"{responses!r} of length {len(responses)}")
    write_questionnaire(name, responses.questionnaire)
    write_remarks(name, responses)
    write(name, None if responses.weights is None else responses.weights.tolist())
    write(name, responses.attributes.dtypes.to_csv(lineterminator="\n"))
    for labels in (False, True):
        write(name, responses.to_frame(labels=labels).to_csv(lineterminator="\n"))


def write_result(name, result):
    write(f"{name}.txt", result)
    write_remarks(f"{name}.txt", result)
    write(f"{name}.txt", [*result.tables, *result.figures])
    write(f"{name}.txt", result.to_markdown())
    write(f"{name}.txt", result.to_latex())
    # The JSON repeats the tables, so one row of each is enough.
    parsed = json.loads(result.to_json())
    write(f"{name}.json", json.dumps(parsed | {stem: parsed[stem][:1] for stem in result.tables}))
    for stem, table in result.tables.items():
        write(f"{name}.{stem}.csv", table.to_csv(lineterminator="\n"))
        write(f"{name}.{stem}.csv", [dtype.kind for dtype in table.dtypes])


def command(name, *arguments):
    """Run the command line in this process, and write down what it prints."""
    out, err = io.StringIO(), io.StringIO()
    status = 0
    with (
        patch.object(sys, "argv", ["mirrorpoll", *map(str, arguments)]),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            runpy.run_module("mirrorpoll", run_name="__main__")
        except SystemExit as stop:
            status = stop.code
    write(name, f"{out.getvalue()}-- stderr\n{err.getvalue()}-- status {status}")
    return status


def differences(expected, found, tolerance, cut=None):
    """One message for each file that is missing, new or different. Stores are not compared.

    `cut` takes a file's name and two texts, and gives the parts to compare. New files then pass.
    """
    old, new = (
        {
            path.relative_to(folder).as_posix(): VERSION.sub(b"", path.read_bytes())
            for path in folder.rglob("*")
            if path.is_file() and not path.name.startswith("run.sqlite")
        }
        for folder in (expected, found)
    )
    messages = [f"{name} is missing" for name in sorted(old.keys() - new.keys())]
    messages += [f"{name} is new" for name in sorted(new.keys() - old.keys()) if not cut]
    for name in sorted(old.keys() & new.keys()):
        texts = [own[name].decode(errors="backslashreplace") for own in (old, new)]
        if difference := first_difference(*(cut(name, *texts) if cut else texts), tolerance):
            messages.append(f"{name}, {difference}")
    return messages


def first_difference(old, new, tolerance):
    lines = (text.split("\n") for text in (old, new))
    for number, (was, now) in enumerate(zip_longest(*lines, fillvalue="(no line)"), start=1):
        if was == now:
            continue
        before = ""
        pieces = zip_longest(FRACTION.split(was), FRACTION.split(now), fillvalue="")
        for one, other in pieces:
            if one != other and not close(one, other, tolerance):
                start = max(len(before) + shared_length(one, other) - 100, 0)
                shown = slice(start, start + 240)
                return f"line {number}:\n  was {was[shown]!r}\n  now {now[shown]!r}"
            before += one
    return None


def close(one, other, tolerance):
    if not (FRACTION.fullmatch(one) and FRACTION.fullmatch(other)):
        return False
    # `0.50` is not `0.5`: a number that is only written otherwise is changed text.
    if float(one) == float(other):
        return float(one) == 0 and one.lstrip("-") == other.lstrip("-")
    return math.isclose(float(one), float(other), rel_tol=tolerance, abs_tol=tolerance)


def shared_length(one, other):
    return next((n for n, pair in enumerate(zip_longest(one, other)) if pair[0] != pair[1]), 0)
