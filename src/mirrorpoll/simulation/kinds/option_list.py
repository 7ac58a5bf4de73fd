"""The wording of a question that lists its options: their labels and their order."""

from abc import ABC
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

from mirrorpoll.simulation.kinds.base import Order, WordedQuestion
from mirrorpoll.simulation.kinds.labels import plain_labels, scale_numbers, without_own_number
from mirrorpoll.simulation.prompts.question_text import QuestionText
from mirrorpoll.simulation.seeds import shuffled

Reordering = Literal["fixed", "flip", "shuffle"]


@dataclass(frozen=True, kw_only=True)
class OptionList(WordedQuestion, ABC):
    """Its template also gets `options`, each with `label` and `text`, and `letters`."""

    labels: tuple[str, ...]  # by position on the page
    codes: tuple[str, ...]  # by choice, as are `texts`
    texts: tuple[str, ...]
    movable: int  # how many leading choices change places; non-response never does
    reordering: Reordering

    @classmethod
    def word(cls, text: QuestionText) -> Self:
        question, settings = text.question, text.condition.settings
        codes = tuple(choice.code for choice in question.choices)
        verbatim = text.verbatim()
        numbers = codes if verbatim else scale_numbers(question)
        texts = text.option_texts()
        labels = numbers or plain_labels(question, texts, settings.labels)
        if numbers:
            texts = tuple(map(without_own_number, texts, numbers))
        reordering: Reordering = "fixed"
        if settings.option_order == "random" and not numbers and len(question.options) > 1:
            reordering = "flip" if question.has_scale else "shuffle"
        return cls(
            id=question.id,
            prompt=verbatim or _rendered(text, dict(zip(labels, texts, strict=True))),
            labels=labels,
            codes=codes,
            texts=texts,
            movable=len(question.options),
            reordering=reordering,
        )

    def options(self, order: Order) -> dict[str, str]:
        """Each label with the text that stands beside it."""
        return {label: self.texts[choice] for label, choice in zip(self.labels, order, strict=True)}

    def needs_earlier_turns(self) -> bool:
        return not any(part in self.prompt for part in (*self.labels, *self.texts))

    def alternating_orders(self) -> tuple[Order, Order] | None:
        if self.reordering == "shuffle":
            return None
        listed = tuple(range(len(self.labels)))
        flipped = (*reversed(listed[: self.movable]), *listed[self.movable :])
        return listed, flipped if self.reordering == "flip" else listed

    def shuffled_order(self, key: int) -> Order:
        return (*shuffled(key, self.movable), *range(self.movable, len(self.labels)))

    def prompt_in(self, order: Order, text: QuestionText) -> str:
        return self.prompt if self.reordering == "fixed" else _rendered(text, self.options(order))


def _rendered(text: QuestionText, options: Mapping[str, str]) -> str:
    listed = [{"label": label, "text": words} for label, words in options.items()]
    return text.render(options=listed, letters=next(iter(options)).isalpha())
