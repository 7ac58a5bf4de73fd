"""The questions and options on which every side is compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.evaluation.remarks import Remarks
from mirrorpoll.evaluation.settings import Settings
from mirrorpoll.survey import (
    NO_ANSWER,
    STATUSES,
    InputError,
    Option,
    Question,
    Questionnaire,
    Responses,
    Status,
    as_number,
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
            questions[key] = _merged(known, question, humans.questionnaire, simulated, name)
        declared = set(map(match_key, traits))
        theirs = simulated.questionnaire.traits.items()
        traits |= {key: trait for key, trait in theirs if match_key(key) not in declared}
    _warn_of_undeclared(questions, [humans, *simulators.values()], remarks)
    compared = [_bare(question, settings) for question in questions.values()]
    if settings.includes_nonresponse:
        compared = _with_silence(compared, [humans, *simulators.values()], remarks)
    questionnaire = replace(humans.questionnaire, questions=tuple(compared), traits=traits)
    return Layout(questionnaire, settings.rules.nonresponse_on_scale)


def declined(responses: Responses) -> NDArray[np.bool_]:
    """Where a respondent chose not to answer. An unreadable or cut-off reply is no choice."""
    silent: NDArray[np.bool_] = responses.answers == NO_ANSWER
    if responses.run is not None:
        silent &= responses.run.statuses == STATUSES.index(Status.REFUSED)
    return silent


def _merged(
    known: Question, other: Question, human: Questionnaire, simulated: Responses, name: str
) -> Question:
    if known.options == other.options and known.nonresponse == other.nonresponse:
        return known
    where = f"{simulated.source or name}, question {other.id!r}"
    spellings = [choice_places(question).keys() for question in (known, other)]
    if spellings[0].isdisjoint(spellings[1]) and _is_coded(known) != _is_coded(other):
        raise InputError(
            f"{where}: its answers are {listing(o.code for o in other.options)}, but the humans' "
            f"are {listing(o.code for o in known.options)}. Read both sides with a questionnaire "
            "that lists each code with its label."
        )
    if human.inferred and not simulated.questionnaire.inferred:
        # A declared scale knows its order and its non-response; a guessed one does not.
        return _widened(replace(other, id=known.id), known)
    if not (human.inferred or simulated.questionnaire.inferred):
        codes = {match_key(choice.code) for choice in known.choices}
        if unknown := [o.code for o in other.options if match_key(o.code) not in codes]:
            raise InputError(
                f"{where}: the option {listing(unknown)} is not in the humans' questionnaire, "
                f"which has {listing(choice.code for choice in known.choices)}. Use one "
                "questionnaire for both sides."
            )
    return _widened(known, other)


def _is_coded(question: Question) -> bool:
    return all(as_number(option.code) is not None for option in question.options)


def _warn_of_undeclared(
    questions: Mapping[str, Question], sides: Sequence[Responses], remarks: Remarks
) -> None:
    """A side read without the questionnaire may hold missing codes that pass for options."""
    declared = [q for side in sides if not side.questionnaire.inferred for q in side.questionnaire]
    grown = (q.id for q in declared if len(questions[match_key(q.id)].choices) > len(q.choices))
    if (ids := dict.fromkeys(grown)) and any(side.questionnaire.inferred for side in sides):
        remarks.warn(
            f"Answers to {listing(ids)} that the questionnaire does not list are compared as "
            "further options. If they are missing codes, read both sides with the questionnaire."
        )


def choice_places(question: Question) -> dict[str, int]:
    """Each choice's index by its code or, failing that, its label."""
    numbered = list(enumerate(question.choices))
    return {match_key(choice.label): place for place, choice in numbered} | {
        match_key(choice.code): place for place, choice in numbered
    }


def _widened(known: Question, other: Question) -> Question:
    places = choice_places(known)
    options, nonresponse = (
        tuple(choice for choice in choices if match_key(choice.code) not in places)
        for choices in (other.options, other.nonresponse)
    )
    known = replace(known, nonresponse=known.nonresponse + nonresponse)
    if not options:
        return known
    options = known.options + options
    numbers = {option: n for option in options if (n := as_number(option.code)) is not None}
    if len(numbers) < len(options) or not known.ordered:
        return replace(known, options=options, values=None, ordered=False)
    options = tuple(sorted(options, key=numbers.__getitem__))
    return replace(known, options=options, values=tuple(numbers[option] for option in options))


def _bare(question: Question, settings: Settings) -> Question:
    if settings.includes_nonresponse or not question.nonresponse:
        return question
    return replace(question, nonresponse=())


def _with_silence(
    questions: list[Question], sides: Sequence[Responses], remarks: Remarks
) -> list[Question]:
    silent = set()
    for side in sides:
        ids, occurs = side.questionnaire.ids, declined(side).any(axis=0)
        if side.counts is not None and side.counts.nonresponse is not None:
            ids, occurs = side.counts.question_ids, (side.counts.nonresponse > 0).any(axis=0)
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
