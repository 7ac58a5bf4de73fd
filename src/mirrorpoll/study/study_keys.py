"""The keys of a study, and what each may hold."""

# ruff: noqa: RUF012 (pydantic copies a mutable default)

from typing import Annotated, Any, Self, TypeVar

from pydantic import BeforeValidator, Field, field_validator, model_validator

from mirrorpoll.backends.registry import BackendKeys
from mirrorpoll.backends.settings import Count, Keys, Positive
from mirrorpoll.simulation.conditions import Decoding, Labels, Memory, OptionOrder, Prompt
from mirrorpoll.simulation.personas.persona import Kind

Value = TypeVar("Value")

_PERSONA_KEYS = {
    "none": {"traits"},  # unused, but changing the kind alone should be enough
    "groups": {"traits"},
    "sample": {"traits"},
    "file": {"file", "encoding", "traits", "id", "text", "weight"},
    "history": {
        "file",
        "encoding",
        "traits",
        "id",
        "weight",
        "columns",
        "max_records",
        "max_tokens",
    },
}


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


OneOrMore = Annotated[list[Value], BeforeValidator(_listed), Field(min_length=1)]
Names = Annotated[list[str], BeforeValidator(_listed)]
Price = Annotated[float, Field(ge=0)]


def _short_for(key: str) -> BeforeValidator:
    """`humans: data.csv` stands for `humans: {file: data.csv}`."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


class HumansKeys(Keys):
    file: str
    weight: str | None = None
    strata: str | None = None
    psu: str | None = None
    where: dict[str, Any] = {}
    columns: dict[str, str] = {}
    missing: Names = []
    encoding: str | None = None


class PersonaKeys(Keys):
    kind: Kind
    traits: Names | None = None
    file: Any = None  # a path or, from Python, a DataFrame
    encoding: str | None = None
    id: str | None = None
    text: str | None = None
    weight: str | None = None
    columns: Names | None = None
    max_records: Count = 50
    max_tokens: Count = 256

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        if unused := sorted(self.model_fields_set - _PERSONA_KEYS[self.kind] - {"kind"}):
            raise ValueError(f"`kind: {self.kind}` has no use for `{unused[0]}`. Remove it")
        if "file" in _PERSONA_KEYS[self.kind] and self.file is None:
            raise ValueError(f"`kind: {self.kind}` needs a `file`. Name it beside `kind`")
        return self


class PriceKeys(Keys):
    input: Price
    output: Price


class ModelSettings(Keys):
    """What a study may set for all its models, and each for itself, whatever the backend."""

    temperature: Annotated[float, Field(ge=0)] = 1.0
    top_p: Annotated[float, Field(gt=0, le=1)] = 1.0
    max_tokens: Count | None = None
    prices: PriceKeys | None = None


class ModelKeys(BackendKeys, ModelSettings):
    model: str | None = None
    name: str | None = None  # the label in results or, without `model`, the model itself

    @model_validator(mode="after")
    def _is_named(self) -> Self:
        if not (self.model or self.name):
            raise ValueError("say which model this is, as in `model: openai:NAME`")
        return self


class SimulationKeys(BackendKeys, ModelSettings):
    """The keys that `simulate` takes too."""

    model: OneOrMore[Annotated[ModelKeys, _short_for("model")]]
    by: Names = []
    personas: Annotated[PersonaKeys, _short_for("kind")] = PersonaKeys(kind="none")
    respondents: Annotated[Count, Field(le=10_000_000)] | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    prompt: OneOrMore[Prompt] = ["direct"]
    decoding: OneOrMore[Decoding] = ["sample"]
    memory: OneOrMore[Memory] = ["none"]
    option_order: OneOrMore[OptionOrder] = ["random"]
    language: OneOrMore[str] = ["en"]
    labels: Labels = "numbers"
    templates: dict[str, Any] = {}
    attempts: Annotated[Count, Field(le=100)] = 3
    max_cost: Positive | None = None

    @field_validator("prompt", "decoding", "memory", "option_order", "language", "by")
    @classmethod
    def _listed_once(cls, values: list[str]) -> list[str]:
        if repeated := [value for value in values if values.count(value) > 1]:
            raise ValueError(f"{repeated[0]!r} is listed twice. Keep one")
        return values


class StudyKeys(SimulationKeys):
    questionnaire: str
    humans: Annotated[HumansKeys, _short_for("file")] | None = None
    alpha: float = 0.05
    margin: float = 0.10
    resamples: Count = 9999
    nonresponse: str | None = None
    conventions: str = "standard"
    group_languages: dict[str, str | list[str]] = {}
