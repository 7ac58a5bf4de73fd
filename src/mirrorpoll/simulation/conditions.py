"""One cell of a study's grid: a model, and how it is questioned."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from mirrorpoll.backends import Backend, BackendInfo, ModelSpec
from mirrorpoll.survey import InputError, Questionnaire, listing

Prompt = Literal["direct", "reasoning", "distribution"]
Decoding = Literal["sample", "greedy", "probabilities"]
Memory = Literal["none", "conversation"]
OptionOrder = Literal["random", "fixed"]
Labels = Literal["numbers", "letters"]

GRID_KEYS = ("model", "prompt", "decoding", "memory", "option_order", "language")
_MAX_TOKENS = {"direct": 64, "reasoning": 512, "distribution": 256}


class Prices(NamedTuple):
    """The price of a million tokens."""

    input: float
    output: float

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float:
        return (prompt_tokens * self.input + completion_tokens * self.output) / 1e6


@dataclass(frozen=True, eq=False)
class Model:
    """A model to open, or a user's own backend."""

    name: str  # as results show it
    written: str  # as the study spells it, so that moving the study's folder changes nothing
    source: ModelSpec[Any] | Backend
    prices: Prices | None = None

    def identity(self) -> dict[str, Any]:
        """Whatever about the model can change its answers."""
        if not isinstance(spec := self.source, ModelSpec):
            revision = spec.info.revision
            return {"model": self.written} | ({"revision": revision} if revision else {})
        given = {"model": self.written, **spec.identity()}
        return {key: value for key, value in given.items() if value}

    def expected_info(self) -> BackendInfo:
        """What the backend will be able to do, as far as is known without opening it."""
        if not isinstance(self.source, ModelSpec):
            return self.source.info
        exact = self.source.exact_probabilities
        return BackendInfo(self.written, gives_probabilities=True, exact_probabilities=exact)


@dataclass(frozen=True, eq=False)
class Condition:
    """Everything but the personas that decides what one simulator answers."""

    name: str
    model: Model
    prompt: Prompt = "direct"
    decoding: Decoding = "sample"
    memory: Memory = "none"
    option_order: OptionOrder = "random"
    language: str = "en"
    labels: Labels = "numbers"
    temperature: float = 1.0
    top_p: float = 1.0
    max_tokens: int | None = None
    attempts: int = 3
    seed: int = 0
    templates: Mapping[str, str] = field(default_factory=dict)  # the user's, in this language

    @property
    def token_limit(self) -> int:
        return self.max_tokens or _MAX_TOKENS[self.prompt]

    def contradiction(self) -> str | None:
        """Why this combination of settings means nothing, if it does not."""
        if self.decoding == "probabilities" and self.prompt != "direct":
            return (
                f"`decoding: probabilities` reads a reply's first token, "
                f"which under `prompt: {self.prompt}` is not the answer"
            )
        if self.memory == "conversation" and self.decoding == "probabilities":
            return "`decoding: probabilities` picks no answer for `memory: conversation` to keep"
        if self.memory == "conversation" and self.prompt == "distribution":
            return "`prompt: distribution` gives no answer for `memory: conversation` to keep"
        return None

    def reads_probabilities(self, info: BackendInfo) -> bool:
        """Whether answers come from the labels' probabilities and not from written text."""
        if self.decoding == "probabilities":
            if not (info.gives_probabilities or info.exact_probabilities):
                raise InputError(
                    f"{self.model.written} gives no probabilities. Use `decoding: sample`."
                )
            return True
        if self.prompt == "direct" and info.exact_probabilities:
            return True
        if not info.writes_text:
            raise InputError(
                f"{self.model.written} writes no text. "
                "Use `prompt: direct` with `decoding: probabilities`."
            )
        return False

    def settings(self) -> dict[str, Any]:
        """The settings in effect, as JSON values. None may change once answers are stored."""
        sampled = self.decoding == "sample"
        unsampled_temperature = 0.0 if self.decoding == "greedy" else 1.0
        return {
            **self.model.identity(),
            "prompt": self.prompt,
            "decoding": self.decoding,
            "memory": self.memory,
            "option_order": self.option_order,
            "language": self.language,
            "labels": self.labels,
            "temperature": self.temperature if sampled else unsampled_temperature,
            "top_p": self.top_p if sampled else 1.0,
            "max_tokens": self.token_limit,
            "attempts": self.attempts,
            "seed": self.seed,
        }


def in_own_language(language: str, questionnaire: Questionnaire) -> bool:
    """Whether to use the questionnaire's own wording, and not one of its translations."""
    if language == questionnaire.language:
        return True
    translated = any(language in question.translations for question in questionnaire)
    return not translated and same_language(language, questionnaire.language)


def same_language(one: str, other: str) -> bool:
    """`en`, `EN` and `en-US` are one language, while `pt-BR` and `pt-PT` are two."""
    shorter, longer = sorted((tag.replace("_", "-").lower() for tag in (one, other)), key=len)
    return shorter in (longer, longer.partition("-")[0])


def for_language(by_tag: Mapping[str, Mapping[str, str]], language: str) -> dict[str, str]:
    """What is given under this tag or, failing that, under the only other tag for the language."""
    if language in by_tag:
        return dict(by_tag[language])
    tags = [tag for tag in by_tag if same_language(tag, language)]
    if len(tags) > 1:
        raise InputError(
            f"The language {language!r} could mean {listing(tags)}. Set `language` to one of them."
        )
    return dict(by_tag[tags[0]]) if tags else {}
