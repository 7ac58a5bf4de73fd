"""Who answered what: the one type in which people's and models' answers meet."""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirrorpoll.survey.counts import Counts, Group
from mirrorpoll.survey.design import Design
from mirrorpoll.survey.questionnaire import Questionnaire
from mirrorpoll.survey.run_record import RunRecord

NOT_ASKED = -1  # a blank cell, a skipped question, a failed call
NO_ANSWER = -2  # asked in vain: a missing code, a refusal, an unreadable or cut-off reply


class Basis(StrEnum):
    """What the rows are, which decides how much evidence they hold."""

    SAMPLED = "sampled"  # each row gives one answer per question
    PROBABILITIES = "probabilities"  # each row is a persona, with its probabilities in `shares`
    EXACT = "exact"  # a fixed prompt's probabilities or greedy answer: no sampling error
    STATED = "stated"  # percentages that a model stated: distances only


@dataclass(frozen=True, eq=False, repr=False)
class Responses:
    """Answers to a questionnaire. A table of counts has no rows and fills `counts` instead."""

    questionnaire: Questionnaire
    # (respondents, questions): index into `Question.choices`, NOT_ASKED or NO_ANSWER
    answers: NDArray[np.int16]
    # One row per respondent, indexed by their id. Values are as the file has them, codes or
    # labels, and blanks are NA; `groups.trait_labels` words them.
    attributes: pd.DataFrame
    # (respondents,), or (respondents, questions) where weights differ by question
    weights: NDArray[np.float64] | None = None
    design: Design | None = None
    basis: Basis = Basis.SAMPLED
    # (respondents, questions, choices), NaN where there are none. With shares, `answers` holds
    # the likeliest choice.
    shares: NDArray[np.float64] | None = None
    # Whether one row's answers come from one respondent, as correlations between questions need
    linked: bool = True
    # Under `personas: groups`, the only group that each row stands for
    steered_to: tuple[Group, ...] | None = None
    counts: Counts | None = None
    run: RunRecord | None = None
    source: str = ""  # the file or model, for messages
    # The columns behind `weights` and `design`, under `weight`, `strata` and `psu`
    design_columns: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what was assumed or left out
    warnings: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.answers)

    def __repr__(self) -> str:
        rows = "counts" if self.counts is not None else f"{len(self):,} respondents"
        origin = f" from {self.source}" if self.source else ""
        return f"<Responses{origin}: {rows}, {len(self.questionnaire):,} questions>"

    def to_frame(self, *, labels: bool = False) -> pd.DataFrame:
        """A wide table: the attributes, then each answer's code or label, NA where none."""
        columns = {}
        for question, answers in zip(self.questionnaire, self.answers.T, strict=True):
            texts = [choice.label if labels else choice.code for choice in question.choices]
            columns[question.id] = np.array([*texts, None, None], dtype=object)[answers]
        return pd.concat([self.attributes, pd.DataFrame(columns, self.attributes.index)], axis=1)
