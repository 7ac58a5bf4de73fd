"""The public readers, for questionnaires, tables of answers and run folders."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from mirrorpoll import formats
from mirrorpoll.formats import questionnaires
from mirrorpoll.study import simulating
from mirrorpoll.study.caveats import warn_caller
from mirrorpoll.survey import InputError, Questionnaire, Responses, listing

StrPath = str | PathLike[str]


def read_questionnaire(source: StrPath, *, encoding: str | None = None) -> Questionnaire:
    """Read a questionnaire from YAML, JSON, a spreadsheet, `.qsf`, `.sav`, `.dta` or a folder."""
    questionnaire = questionnaires.read_questionnaire(Path(source), encoding=encoding)
    warn_caller(questionnaire.warnings)
    return questionnaire


def read_responses(
    source: StrPath | pd.DataFrame,
    questionnaire: Questionnaire | StrPath | None = None,
    *,
    weight: str | None = None,
    strata: str | None = None,
    psu: str | None = None,
    where: Mapping[str, object] | None = None,
    columns: Mapping[str, str] | None = None,
    missing: Sequence[object] = (),
    attributes: Sequence[str] | None = None,
    encoding: str | None = None,
    simulated: bool = False,
) -> Responses:
    """Read answers, wide, long or counted, from a file, a folder or a DataFrame.

    Every column that is not a question is kept as an attribute, unless `attributes` narrows them.
    With `simulated`, the questionnaire's `column` and `recode`, which describe people's data, do
    not apply, and the table may lack some questions.
    """
    if not isinstance(source, pd.DataFrame) and simulating.is_run(Path(source)):
        if any((weight, strata, psu, where, columns, missing)):
            raise InputError(
                f"{source} is a run, which knows its own design, columns and codes. "
                "Leave those arguments out, or read its answers.csv."
            )
        responses = _only_condition(Path(source))
    else:
        if questionnaire is not None and not isinstance(questionnaire, Questionnaire):
            questionnaire = read_questionnaire(questionnaire, encoding=encoding)
        data = source if isinstance(source, pd.DataFrame) else Path(source)
        responses = formats.read_responses(
            formats.Source(data, weight, strata, psu, where, columns, missing, encoding),
            questionnaire,
            attributes=attributes,
            simulated=simulated,
        )
    warn_caller(responses.warnings)
    return responses


def read_run(folder: StrPath) -> dict[str, Responses]:
    """Each condition of a run, read afresh from its stored replies. No model is called."""
    conditions = simulating.read_run(Path(folder))
    warn_caller(warning for responses in conditions.values() for warning in responses.warnings)
    return conditions


def _only_condition(folder: Path) -> Responses:
    conditions = simulating.read_run(folder)
    if len(conditions) != 1:
        raise InputError(
            f"{folder} holds {len(conditions)} conditions ({listing(conditions)}). "
            "Use `read_run`, which gives each by name."
        )
    return next(iter(conditions.values()))
