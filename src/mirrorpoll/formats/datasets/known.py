"""Opening a source of answers, with whatever its well-known layout tells about it."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import pandas as pd

from mirrorpoll.formats.datasets import conversations, opinionqa_answers
from mirrorpoll.formats.tables import Table, TableFile, open_table
from mirrorpoll.survey import InputError, Questionnaire

_WVS_COLUMN = "B_COUNTRY_ALPHA"
_WVS_MISSING = {"-1": "Don't know", "-2": "No answer", "-3": "Not applicable"}
_WVS_MISSING |= {"-4": "Not asked", "-5": "Missing"}


@dataclass(frozen=True, eq=False)
class Dataset:
    file: TableFile
    questionnaire: Questionnaire | None = None  # one that lies beside the answers
    weight: str | None = None  # the column to use unless another is named
    simulated: bool = False  # known to hold a model's answers

    def declare(self, table: Table) -> Table:
        """Add the World Values Survey's missing codes, which its CSV does not carry."""
        if not table.find(_WVS_COLUMN):
            return table
        questions = [c for c in table.frame.columns if c[0] in "Qq" and c[1:2].isdigit()]
        bare = [c for c in questions if c not in table.value_labels]
        return replace(
            table,
            value_labels={**dict.fromkeys(bare, _WVS_MISSING), **table.value_labels},
            missing={**dict.fromkeys(questions, tuple(_WVS_MISSING)), **table.missing},
        )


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
