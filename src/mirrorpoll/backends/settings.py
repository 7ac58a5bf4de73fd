"""The base of every group of settings that a study may write, and the types that they share."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("this should be a number, not true or false")
    return value


Count = Annotated[int, BeforeValidator(_not_a_switch), Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
