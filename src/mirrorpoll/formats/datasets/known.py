"""Recognising the known data sets. Everything else is a plain table."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from mirrorpoll.formats.datasets import conversations, opinionqa_answers, wvs_codes, wvs_prompts
from mirrorpoll.formats.datasets.opinionqa_questionnaire import INFO, INFO_COLUMNS, read_opinionqa
from mirrorpoll.formats.tables import Table, TableFile, open_table
from mirrorpoll.formats.tables.rows import header_key
from mirrorpoll.survey import InputError, Questionnaire


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table of answers, with whatever a known data set says about it."""

    file: TableFile
    questionnaire: Questionnaire | None = None  # one that lies beside the answers
    weight: str | None = None  # the column to use unless another is named
    simulated: bool = False  # known to hold a model's answers

    def load(self, columns: Iterable[str]) -> Table:
        return wvs_codes.with_missing_codes(self.file.load(columns))


def open_answers(data: str | PathLike[str] | pd.DataFrame, encoding: str | None) -> Dataset:
    if isinstance(data, pd.DataFrame):
        return Dataset(open_table(data))
    if not isinstance(data, str | PathLike):
        raise InputError(f"Expected a path or a DataFrame of answers, not {type(data).__name__}.")
    path = Path(data).expanduser()
    if opinionqa_answers.has_layout(path):
        return Dataset(*opinionqa_answers.open_opinionqa(path, encoding))
    if not path.is_dir():
        return Dataset(open_table(path, encoding=encoding))
    if files := conversations.conversation_files(path):
        return Dataset(conversations.open_conversations(path, files, encoding), simulated=True)
    raise InputError(
        f"{path} is a folder, but holds neither OpinionQA's info.csv nor llm-survey-eval's "
        ".json conversations. Name the file of answers."
    )


def answers_beside(questionnaire: Path) -> Path | None:
    """The answers that come with a data set's questionnaire."""
    folder = questionnaire.parent if questionnaire.name == INFO else questionnaire
    return folder if opinionqa_answers.holds_answers(folder) else None


def questionnaire_in_folder(path: Path, encoding: str | None) -> Questionnaire | None:
    """The questionnaire of a data set's folder, given the folder or one of its prompt files."""
    if folder := wvs_prompts.find_prompt_folder(path):
        return wvs_prompts.read_prompt_folder(folder, encoding)
    return read_opinionqa(path, encoding) if (path / INFO).is_file() else None


def questionnaire_in_sheet(
    file: TableFile, path: Path, encoding: str | None
) -> Questionnaire | None:
    """The questionnaire of a sheet that has a data set's columns."""
    is_opinionqa = len(set(map(header_key, file.names)) & set(INFO_COLUMNS)) >= 3
    return read_opinionqa(path, encoding) if is_opinionqa else None


def unknown_folder(path: Path) -> InputError:
    """The error for a folder that holds no questionnaire."""
    return InputError(
        f"The folder {path} holds neither OpinionQA's info.csv nor llm-survey-eval's prompts. "
        "Name the questionnaire's own file."
    )
