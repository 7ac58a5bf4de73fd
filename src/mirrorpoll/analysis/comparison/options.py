"""One list of options for a question whose options differ between two samples.

That happens when each sample was read without a questionnaire, or with its own.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

from mirrorpoll.analysis.comparison.log import DiagnosticLog
from mirrorpoll.survey import (
    InputError,
    Option,
    Question,
    Questionnaire,
    Responses,
    as_number,
    listing,
    match_key,
)

_CURE = "Read both sides with a questionnaire that lists each code with its label."


def merged(
    known: Question, other: Question, human: Questionnaire, simulated: Responses, name: str
) -> Question:
    """The humans' question with a simulator's further options. Refuses to guess which is which."""
    if known.options == other.options and known.nonresponse == other.nonresponse:
        return known
    where, guessed = (
        f"{simulated.source or name}, question {other.id!r}",
        simulated.questionnaire.inferred,
    )
    if clash := _coded_otherwise(other, known) or _coded_otherwise(known, other):
        raise InputError(
            f"{where}: the two sides give the answer {clash.label!r} different codes. {_CURE}"
        )
    if _spelled_otherwise(known, other, guessed=guessed):
        raise InputError(
            f"{where}: its answers are {listing(o.code for o in other.options)}, but the humans' "
            f"are {listing(o.code for o in known.options)}. {_CURE}"
        )
    if human.inferred and (not guessed or _by_label_alone(known, other)):
        # A declared or labelled scale knows its order and its non-response; bare answers do not.
        return _widened(replace(other, id=known.id), known)
    if not (human.inferred or guessed):
        codes = {match_key(choice.code) for choice in known.choices}
        if unknown := [o.code for o in other.options if match_key(o.code) not in codes]:
            raise InputError(
                f"{where}: the option {listing(unknown)} is not in the humans' questionnaire, "
                f"which has {listing(choice.code for choice in known.choices)}. Use one "
                "questionnaire for both sides."
            )
    return _widened(known, other)


def _coded_otherwise(one: Question, other: Question) -> Option | None:
    """A choice of `one` whose code and label point to different choices of `other`."""
    labels = {match_key(choice.code): match_key(choice.label) for choice in other.choices}
    for choice in one.choices:
        code, label = match_key(choice.code), match_key(choice.label)
        if code in labels:
            # A bare 1 is the code 1, unless the answers beside it are labels, such as 0.
            labelled = label != code or _by_label_alone(one, other)
            if labels[code] not in (label, code) and label in labels.values() and labelled:
                return choice
        elif label != code and any(theirs != label == own for theirs, own in labels.items()):
            return choice
    return None


def _by_label_alone(one: Question, other: Question) -> bool:
    """Whether some code of `one` is a label of `other`, and no code of it."""
    labels = choice_places(other).keys() - {match_key(choice.code) for choice in other.choices}
    return any(match_key(choice.code) in labels for choice in one.choices)


def _spelled_otherwise(known: Question, other: Question, *, guessed: bool) -> bool:
    """Whether `other` has words where `known` has codes, or the reverse, or only other words."""
    places = choice_places(known)
    new = [o for o in other.options if places.keys().isdisjoint(map(match_key, (o.code, o.label)))]
    nothing_shared = len(new) == len(other.options)
    if all(map(_is_number, known.options)):
        return (guessed or nothing_shared) and not all(map(_is_number, new))
    # A model may always give one answer that no person gave, but hardly several.
    return (
        nothing_shared
        and (len(new) > 1 or _is_number(new[0]))
        and not any(map(_is_number, known.options))
    )


def _is_number(option: Option) -> bool:
    return as_number(option.code) is not None


def warn_of_added_options(
    questions: Mapping[str, Question],
    humans: Responses,
    simulators: Collection[Responses],
    log: DiagnosticLog,
) -> None:
    """Answers read without the questionnaire may be missing codes, or be coded otherwise."""
    sides = [side.questionnaire for side in (humans, *simulators)]
    declared = [question for side in sides if not side.inferred for question in side]
    grown = (q.id for q in declared if len(questions[match_key(q.id)].choices) > len(q.choices))
    if (ids := dict.fromkeys(grown)) and any(side.inferred for side in sides):
        log.warn(
            "unlisted-answers",
            f"Answers to {listing(ids)} that the questionnaire does not list are compared as "
            "further options. If they are missing codes, read both sides with the questionnaire.",
            ids,
        )
    if not humans.questionnaire.inferred:
        return
    theirs = [question for side in sides[1:] if side.inferred for question in side]
    known = {match_key(question.id): question for question in humans.questionnaire}
    strays = {
        question.id: f"{question.id} ({stray.code[:40]!r})"
        for question in theirs
        if (stray := _stray(known.get(match_key(question.id), question), question))
    }
    if strays:
        log.warn(
            "stray-answers",
            "Simulated answers that lie outside the people's count as options of their own: "
            f"{listing(strays.values())}. If the two sides code or spell their answers "
            "differently, read both with one questionnaire.",
            strays,
        )


def _stray(known: Question, other: Question) -> Option | None:
    """An option of `other` that is neither one of `known` nor a number between two of them."""
    if known.options == other.options:
        return None
    places = choice_places(known).keys()
    numbers = [float(option.code) for option in known.options if _is_number(option)]
    for option in other.options:
        between = (
            numbers and _is_number(option) and min(numbers) < float(option.code) < max(numbers)
        )
        if not between and places.isdisjoint(map(match_key, (option.code, option.label))):
            return option
    return None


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
