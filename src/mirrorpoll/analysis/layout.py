"""The questions and options on which every side is compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.analysis.options import merged, warn_of_added_options
from mirrorpoll.analysis.remarks import Remarks
from mirrorpoll.analysis.settings import Settings
from mirrorpoll.survey import (
    InputError,
    Option,
    Question,
    Questionnaire,
    Responses,
    listing,
    match_key,
)

# Stands for missing codes and refusals where non-response is included but none was offered.
SILENCE = Option("(no answer)", "No answer")


@dataclass(frozen=True, eq=False)
class Layout:
    """The compared questionnaire as arrays of the shape (questions, choices)."""

    questionnaire: Questionnaire
    nonresponse_on_scale: bool

    @cached_property
    def offered(self) -> NDArray[np.bool_]:
        return self._first([len(question.choices) for question in self.questionnaire])

    @cached_property
    def substantive(self) -> NDArray[np.bool_]:
        return self._first([len(question.options) for question in self.questionnaire])

    @cached_property
    def positions(self) -> NDArray[np.float64]:
        """Scale positions, NaN off the scale. Non-response that is on it follows the top."""
        positions = np.full(self.offered.shape, np.nan)
        for row, question in zip(positions, self.questionnaire, strict=True):
            own = list(question.positions)
            if self.nonresponse_on_scale:
                own += [max(own) + 1 + step for step in range(len(question.nonresponse))]
            row[: len(own)] = own
        return positions

    @cached_property
    def has_scale(self) -> NDArray[np.bool_]:
        return np.array([question.has_scale for question in self.questionnaire])

    @cached_property
    def by_id(self) -> NDArray[np.intp]:
        """The questions in an order that no file's column order changes, for random draws."""
        return np.argsort(np.array(self.questionnaire.ids))

    def _first(self, numbers: list[int]) -> NDArray[np.bool_]:
        return np.arange(self.questionnaire.width) < np.array(numbers)[:, None]


def shared_layout(
    humans: Responses, simulators: Mapping[str, Responses], settings: Settings, remarks: Remarks
) -> Layout:
    """The humans' questionnaire, with the questions and options that only a simulator has."""
    questions = {match_key(question.id): question for question in humans.questionnaire}
    if not questions:
        raise InputError(f"{humans.source or 'The human sample'} has no questions to compare.")
    human_ids, traits = set(questions), dict(humans.questionnaire.traits)
    for name, simulated in simulators.items():
        if human_ids.isdisjoint(map(match_key, simulated.questionnaire.ids)):
            raise InputError(
                f"{simulated.source or name} shares no question with "
                f"{humans.source or 'the human sample'}: it has "
                f"{listing(simulated.questionnaire.ids, 5)} and they have "
                f"{listing(humans.questionnaire.ids, 5)}. Give the questions the same ids."
            )
        for question in simulated.questionnaire:
            key = match_key(question.id)
            known = questions.get(key, question)
            questions[key] = merged(known, question, humans.questionnaire, simulated, name)
        declared = set(map(match_key, traits))
        theirs = simulated.questionnaire.traits.items()
        traits |= {key: trait for key, trait in theirs if match_key(key) not in declared}
    warn_of_added_options(questions, humans, simulators.values(), remarks)
    compared = [_bare(question, settings) for question in questions.values()]
    if settings.includes_nonresponse:
        compared = _with_silence(compared, [humans, *simulators.values()], remarks)
    questionnaire = replace(humans.questionnaire, questions=tuple(compared), traits=traits)
    return Layout(questionnaire, settings.rules.nonresponse_on_scale)


def _bare(question: Question, settings: Settings) -> Question:
    if settings.includes_nonresponse or not question.nonresponse:
        return question
    return replace(question, nonresponse=())


def _with_silence(
    questions: list[Question], sides: Sequence[Responses], remarks: Remarks
) -> list[Question]:
    silent = set()
    for side in sides:
        ids, occurs = side.questionnaire.ids, side.declined().any(axis=0)
        silent |= {match_key(ids[place]) for place in np.flatnonzero(occurs)}
    affected = [question for question in questions if match_key(question.id) in silent]
    if offering := [question.id for question in affected if question.nonresponse]:
        remarks.note(
            f"The non-response options of {listing(offering)} are compared. Their missing codes "
            "and refusals were not offered as options, and count only in the non-response rate."
        )
    widened = {q.id: replace(q, nonresponse=(SILENCE,)) for q in affected if not q.nonresponse}
    if widened:
        remarks.note(
            f"Missing codes and refusals are compared as one more option of {listing(widened)}."
        )
    return [widened.get(question.id, question) for question in questions]
