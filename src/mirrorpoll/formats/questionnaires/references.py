"""Check what a hand-written questionnaire's `ask_if` and `recode` refer to."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from mirrorpoll.formats.questionnaires.dicts import located
from mirrorpoll.survey import InputError, Question, Questionnaire, listing, match_key, suggestion


def with_references_resolved(
    questionnaire: Questionnaire, where: Callable[[int], str]
) -> Questionnaire:
    """The questionnaire with each reference spelled as an id or a code.

    `where` gives the place in the file of the question with that index.
    """
    earlier: dict[str, Question] = {}
    for index, question in enumerate(questionnaire):
        with located(where(index)):
            earlier[match_key(question.id)] = replace(
                question,
                ask_if=_conditions(question, earlier, questionnaire),
                recode=_recode(question, questionnaire.missing),
            )
    return replace(questionnaire, questions=tuple(earlier.values()))


def _conditions(
    question: Question, earlier: Mapping[str, Question], questionnaire: Questionnaire
) -> dict[str, tuple[str, ...]]:
    conditions = {}
    for name, answers in question.ask_if.items():
        what = f"`ask_if` of {question.id!r}"
        parent = earlier.get(match_key(name))
        if parent is None and match_key(name) in map(match_key, questionnaire.ids):
            raise InputError(
                f"{what} names {name!r}, which is not asked before it. "
                "A condition can use earlier questions only: change their order."
            )
        if parent is None:
            hint = suggestion(name, (other.id for other in earlier.values()))
            raise InputError(f"{what} names {name!r}, which is not an earlier question. {hint}")
        if not answers:
            raise InputError(f"{what} lists no answer to {name!r}. List at least one.")
        conditions[parent.id] = tuple(dict.fromkeys(_code(parent, a, what) for a in answers))
    return conditions


def _recode(question: Question, survey_missing: Iterable[str]) -> dict[str, str]:
    if not question.recode:
        return {}
    missing = {*map(match_key, survey_missing), *map(match_key, question.missing)}
    return {
        old: new if match_key(new) in missing else _code(question, new, "`recode`")
        for old, new in question.recode.items()
    }


def _code(question: Question, answer: str, what: str) -> str:
    """The code of the choice that has this code, or else this label."""
    key = match_key(answer)
    found = [choice for choice in question.choices if match_key(choice.code) == key]
    found = found or [choice for choice in question.choices if match_key(choice.label) == key]
    if len(found) != 1:
        offered = listing(f"{choice.code} ({choice.label})" for choice in question.choices)
        problem = "the label of several options" if found else "not an option"
        raise InputError(
            f"{what} names {answer!r}, which is {problem} of {question.id!r}. "
            f"Use one of the codes {offered}."
        )
    return found[0].code
