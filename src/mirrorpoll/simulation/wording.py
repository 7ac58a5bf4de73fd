"""A questionnaire as one condition puts it: language, labels, orders and prompts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from mirrorpoll.simulation.conditions import Condition, for_language, in_own_language
from mirrorpoll.simulation.kinds.labels import plain_labels, scale_numbers, without_own_number
from mirrorpoll.simulation.prompts.templates import render
from mirrorpoll.simulation.seeds import address, shuffled, uniform
from mirrorpoll.survey import InputError, Question, Questionnaire, Translation, match_key

# Indices into `Question.choices`, as they are shown
Order = tuple[int, ...]


@dataclass(frozen=True)
class Item:
    """One question as it is asked. It is stored with the run, and replies are read against it."""

    id: str
    prompt: str  # with the options in the questionnaire's order
    labels: tuple[str, ...]  # by position on the page
    codes: tuple[str, ...]  # by choice, as are `texts`
    texts: tuple[str, ...]
    movable: int  # how many leading choices change places; non-response never does
    reordering: Literal["fixed", "flip", "shuffle"]
    # (an earlier question's place, the choices there that lead here); all must hold
    ask_if: tuple[tuple[int, tuple[int, ...]], ...]

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Item":
        return cls(**{key: _tuples(value) for key, value in stored.items()})

    def options(self, order: Order) -> dict[str, str]:
        """Each label with the text that stands beside it."""
        return {label: self.texts[choice] for label, choice in zip(self.labels, order, strict=True)}


class Wording:
    """Words every question at once, so that a gap is found before the first call."""

    def __init__(self, questionnaire: Questionnaire, condition: Condition) -> None:
        if not questionnaire.questions:
            raise InputError("The questionnaire has no questions. List them under `questions`.")
        self._questionnaire = questionnaire
        self._condition = condition
        self._translates = not in_own_language(condition.language, questionnaire)
        self.items = tuple(self._item(question) for question in questionnaire)
        self.prompt = lru_cache(maxsize=4096)(self._prompt)
        listed = [tuple(range(len(item.labels))) for item in self.items]
        flipped = [
            (*order[: item.movable][::-1], *order[item.movable :])
            if item.reordering == "flip"
            else order
            for item, order in zip(self.items, listed, strict=True)
        ]
        self._unshuffled = (listed, flipped)
        self._shuffled = [
            place for place, item in enumerate(self.items) if item.reordering == "shuffle"
        ]

    @property
    def distinct_orders(self) -> int | None:
        """How many respondents it takes to show every order equally often; None if shuffled."""
        if self._shuffled:
            return None
        return 2 if any(item.reordering == "flip" for item in self.items) else 1

    def orders(self, series: str, number: int) -> list[Order]:
        """One respondent's order for each question. Of each pair of respondents, one sees flips."""
        seed = self._condition.seed
        first_flips = uniform(address(seed, "flip", series), number // 2) < 0.5
        orders = list(self._unshuffled[first_flips == (number % 2 == 0)])
        for place in self._shuffled:
            item = self.items[place]
            moved = shuffled(address(seed, "shuffle", series, number, item.id), item.movable)
            orders[place] = (*moved, *orders[place][item.movable :])
        return orders

    def _prompt(self, place: int, order: Order) -> str:
        item = self.items[place]
        if item.reordering == "fixed":
            return item.prompt
        return self._rendered(self._questionnaire.questions[place], item.options(order))

    def _item(self, question: Question) -> Item:
        condition = self._condition
        codes = tuple(choice.code for choice in question.choices)
        verbatim = _verbatim(question, condition.language).get(condition.prompt)
        numbers = codes if verbatim else scale_numbers(question)
        texts = self._option_texts(question, required=not verbatim)
        labels = numbers or plain_labels(question, texts, condition.labels)
        if numbers:
            texts = tuple(map(without_own_number, texts, numbers))
        reordering: Literal["fixed", "flip", "shuffle"] = "fixed"
        if condition.option_order == "random" and not numbers and len(question.options) > 1:
            reordering = "flip" if question.has_scale else "shuffle"
        return Item(
            id=question.id,
            prompt=verbatim or self._rendered(question, dict(zip(labels, texts, strict=True))),
            labels=labels,
            codes=codes,
            texts=texts,
            movable=len(question.options),
            reordering=reordering,
            ask_if=self._filters(question),
        )

    def _rendered(self, question: Question, options: Mapping[str, str]) -> str:
        words = self._translation(question)
        if question.verbatim and not (words.text or words.stem):
            raise InputError(
                f"Question {question.id!r} has no wording for `prompt: {self._condition.prompt}` "
                f"in {self._condition.language!r}. Add it under `verbatim`, or give it a `text`."
            )
        if not (words.text or words.stem):
            raise self._gap(question, "text")
        for part in ("text", "stem"):
            if getattr(question, part) and not getattr(words, part):
                raise self._gap(question, part)
        return render(
            self._condition,
            self._condition.prompt,
            id=question.id,
            stem=words.stem,
            text=words.text,
            options=[{"label": label, "text": text} for label, text in options.items()],
            letters=next(iter(options)).isalpha(),
        )

    def _translation(self, question: Question) -> Translation:
        if self._translates:
            return question.translations.get(self._condition.language, Translation())
        return Translation(
            question.text,
            question.stem,
            tuple(option.label or option.code for option in question.options),
            tuple(option.label or option.code for option in question.nonresponse),
        )

    def _option_texts(self, question: Question, *, required: bool) -> tuple[str, ...]:
        words = self._translation(question)
        texts: list[str] = []
        for part in ("options", "nonresponse"):
            own = [option.label or option.code for option in getattr(question, part)]
            translated: Sequence[str] = getattr(words, part)
            if len(translated) == len(own):
                texts += translated
            elif required and any(letter.isalpha() for text in own for letter in text):
                raise self._gap(question, part)
            else:
                texts += own
        return tuple(texts)

    def _gap(self, question: Question, part: str) -> InputError:
        language = self._condition.language
        if not self._translates:
            return InputError(f"Question {question.id!r} has no `{part}`. Give it one.")
        return InputError(
            f"Question {question.id!r} has no translation of its `{part}` into {language!r}. Add "
            f"it under the question's `translations: {{{language}: ...}}`, or set the study's "
            f"`language` to the questionnaire's, {self._questionnaire.language!r}."
        )

    def _filters(self, question: Question) -> tuple[tuple[int, tuple[int, ...]], ...]:
        survey, filters = self._questionnaire, []
        for other, codes in question.ask_if.items():
            if other not in survey or survey.index(other) >= survey.index(question.id):
                raise InputError(
                    f"Question {question.id!r} has `ask_if` on {other!r}, which is not asked "
                    "before it. Ask that question first, or remove the `ask_if`."
                )
            offered = [match_key(choice.code) for choice in survey[other].choices]
            if unknown := [code for code in codes if match_key(code) not in offered]:
                raise InputError(
                    f"Question {question.id!r} has `ask_if` on the code {unknown[0]!r}, which "
                    f"{other!r} does not offer. Use the codes of its options."
                )
            leading = sorted({offered.index(match_key(code)) for code in codes})
            filters.append((survey.index(other), tuple(leading)))
        return tuple(sorted(filters))


def _verbatim(question: Question, language: str) -> Mapping[str, str]:
    """A translation into exactly this language outranks the prompts of a related tag."""
    if language in question.translations:
        return question.verbatim.get(language, {})
    return for_language(question.verbatim, language)


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
