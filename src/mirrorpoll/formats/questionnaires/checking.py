"""Check a hand-written questionnaire: what it refers to, and what looks like a slip."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from mirrorpoll.formats.tables.table import name_key
from mirrorpoll.survey import InputError, Question, Questionnaire, listing, match_key, suggestion
from mirrorpoll.survey.diagnostics import Diagnostic, merged, warning
from mirrorpoll.survey.errors import located

Value = TypeVar("Value")


def checked(questionnaire: Questionnaire, where: Callable[[int], str]) -> Questionnaire:
    """The questionnaire with all that `ask_if` and `recode` name spelled as ids and codes.

    `where` gives the place in the file of the question with that index.
    """
    earlier: dict[str, Question] = {}
    columns: dict[str, Question] = {}  # of those questions, which is what `ask_if` names
    for index, question in enumerate(questionnaire):
        with located(where(index)):
            earlier[name_key(question.id)] = replace(
                question,
                ask_if=_conditions(question, columns, questionnaire),
                recode=_recode(question, questionnaire.missing),
                translations=_by_language(question.translations),
                verbatim=_by_language(question.verbatim),
            )
        columns |= {name_key(column.id): column for column in question.kind.columns(question)}
    return replace(
        questionnaire,
        questions=tuple(earlier.values()),
        language=_language(questionnaire.language),
        traits={
            name: replace(trait, translations=_by_language(trait.translations))
            for name, trait in questionnaire.traits.items()
        },
        diagnostics=merged([*questionnaire.diagnostics, *_slips(questionnaire)]),
    )


def _language(name: str) -> str:
    """`EN` as `en`. A region, as in `pt-BR`, and a name, such as `Welsh`, stay as typed."""
    match = re.fullmatch(r"\s*([A-Za-z]{2,3})(-\w+)?\.?\s*", unicodedata.normalize("NFKC", name))
    return match[1].lower() + (match[2] or "") if match else name


def _by_language(wordings: Mapping[str, Value]) -> dict[str, Value]:
    return {_language(language): words for language, words in wordings.items()}


def _slips(questionnaire: Questionnaire) -> Iterator[Diagnostic]:
    if single := [question.id for question in questionnaire if len(question.choices) == 1]:
        yield warning(
            "one-option",
            f"Only one option is listed for {listing(single)}, so any two samples agree there.",
        ).about(questions=single)
    if alike := [
        question.id
        for question in questionnaire
        if len({match_key(choice.label) for choice in question.choices}) < len(question.choices)
    ]:
        yield warning(
            "same-label", f"Two options have the same label in {listing(alike)}. Give each its own."
        ).about(questions=alike)
    if alphabetical := [question.id for question in questionnaire if _sorted_as_text(question)]:
        yield warning(
            "sorted-as-text",
            f"The options of {listing(alphabetical)} run 1, 10, 2, as if sorted as text, and "
            "their order is the scale. List them from one end to the other.",
        ).about(questions=alphabetical)


def _sorted_as_text(question: Question) -> bool:
    codes = [option.code for option in question.options]
    is_numbered_scale = question.ordered and not question.values and all(map(str.isdecimal, codes))
    return is_numbered_scale and codes == sorted(codes) != sorted(codes, key=float)


def _conditions(
    question: Question, earlier: Mapping[str, Question], questionnaire: Questionnaire
) -> dict[str, tuple[str, ...]]:
    conditions = {}
    for name, answers in question.ask_if.items():
        what = f"`ask_if` of {question.id!r}"
        parent = earlier.get(name_key(name))
        if parent is None and name_key(name) in map(name_key, questionnaire.ids):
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
