"""Fit a questionnaire to the columns and codes that the data really has."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from textwrap import shorten

from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.formats.answers.spellings import is_number, says_no_answer, suspicious_codes
from mirrorpoll.formats.answers.tick_boxes import is_box
from mirrorpoll.formats.option_words import looks_ordered, nonresponse_among
from mirrorpoll.formats.questionnaires.html_text import plain_text
from mirrorpoll.survey import Option, Question, Questionnaire, as_code, listing, match_key, note

_LONGEST_ID = 60
_MARKUP = re.compile(r"</?(br|p|b|i|u|em|strong|div|span)\b[^<>]*>", re.IGNORECASE)


def noted(questionnaire: Questionnaire, sentence: str, names: Collection[str]) -> Questionnaire:
    """The questionnaire with one more note, if there are names to put in it."""
    if not names:
        return questionnaire
    return replace(
        questionnaire,
        diagnostics=(
            *questionnaire.diagnostics,
            note("fitted", sentence.format(listing(names, 20))),
        ),
    )


def without(questionnaire: Questionnaire, ids: Collection[str], why: str) -> Questionnaire:
    """The questionnaire without these questions, or any condition on them."""
    kept = [question for question in questionnaire if question.id not in ids]
    freed = [question.id for question in kept if question.ask_if.keys() & set(ids)]
    questions = tuple(
        replace(q, ask_if={name: codes for name, codes in q.ask_if.items() if name not in ids})
        for q in kept
    )
    fewer = noted(replace(questionnaire, questions=questions), f"Left out ({why}): {{}}.", ids)
    return noted(fewer, "Dropped from the `ask_if` of {} what names a question left out.", freed)


def with_missing_codes(questionnaire: Questionnaire, items: Mapping[str, Cells]) -> Questionnaire:
    """Declare the values in the data that are no options and look like missing codes."""
    if questionnaire.inferred:
        strays = {question.id: _suspect_options(question) for question in questionnaire}
        questions = [_without_options(question, strays[question.id]) for question in questionnaire]
    else:
        strays = {q.id: _stray_values(q, items[q.id], questionnaire.missing) for q in questionnaire}
        questions = list(questionnaire)
    codes = dict.fromkeys(code for found in strays.values() for code in found)
    offered = {match_key(s) for q in questions for c in q.choices for s in (c.code, c.label)}
    everywhere = [code for code in codes if match_key(code) not in offered]
    declared = replace(
        questionnaire,
        missing=(*questionnaire.missing, *everywhere),
        questions=tuple(
            replace(q, missing=(*q.missing, *(c for c in strays[q.id] if c not in everywhere)))
            for q in questions
        ),
    )
    return noted(declared, "Took {} to mean no answer. Check `missing`.", codes)


def _suspect_options(question: Question) -> list[str]:
    numbers = {float(option.code) for option in question.options if is_number(option.code)}
    is_bipolar = len(numbers) > 2 and all(-number in numbers for number in numbers)
    bare = [option.code for option in question.options if option.label == option.code]
    suspects = suspicious_codes([option.code for option in question.options])
    if is_bipolar or len(suspects) == len(question.options):
        return []
    return [code for code in suspects if code in bare]


def _without_options(question: Question, codes: Collection[str]) -> Question:
    if not codes:
        return question
    options = tuple(option for option in question.options if option.code not in codes)
    values = tuple(float(option.code) for option in options) if question.ordered else None
    counts_from_one = values == tuple(range(1, len(options) + 1))
    return replace(question, options=options, values=None if counts_from_one else values)


def _stray_values(question: Question, item: Cells, missing: Collection[str]) -> list[str]:
    spellings = [s for choice in question.choices for s in (choice.code, choice.label)]
    known = frozenset(map(match_key, [*spellings, *question.recode, *question.missing, *missing]))
    strays = {
        as_code(text)
        for text in item.texts
        if text and not item.is_among(text, known) and item.declared_state(text) is None
    }
    suspects = suspicious_codes({*strays, *(option.code for option in question.options)})
    return sorted(text for text in strays if text in suspects or says_no_answer(text))


def with_short_ids(questions: Sequence[Question]) -> tuple[Question, ...]:
    """Short names for questions whose columns are named by their whole wording."""
    taken = {match_key(question.id) for question in questions}
    named = []
    for question in questions:
        # A tick box's id also says which list it belongs to.
        if len(question.id) > _LONGEST_ID and not is_box(question):
            own_part = plain_text(question.id).rpartition(" - ")[2]
            base = shorten(own_part, _LONGEST_ID, placeholder="").rstrip(":,") or "question"
            names = chain([base], (f"{base} {number}" for number in count(2)))
            name = next(name for name in names if match_key(name) not in taken)
            taken.add(match_key(name))
            question = replace(question, id=name, column=question.id)
        named.append(question)
    return tuple(named)


def tidied(question: Question, *, in_order: bool) -> Question:
    """Plain wording, and text answers with numbers for codes and `Don't know` off the scale.

    `in_order` says that the data lists the options in the order in which they were offered.
    """
    if _MARKUP.search(question.text):
        question = replace(question, text=plain_text(question.text))
    if any(is_number(choice.code) for choice in question.choices):
        return question
    labels = [choice.label for choice in question.choices]
    declining = [
        label
        for label, apart in zip(labels, nonresponse_among(labels), strict=True)
        if apart or says_no_answer(label)
    ]
    declining = declining if len(declining) < len(labels) else []
    answers = [label for label in labels if label not in declining]
    choices = tuple(Option(str(n), label) for n, label in enumerate([*answers, *declining], 1))
    return replace(
        question,
        options=choices[: len(answers)],
        nonresponse=choices[len(answers) :],
        ordered=len(answers) <= 2 or (in_order and looks_ordered(answers)),
    )
