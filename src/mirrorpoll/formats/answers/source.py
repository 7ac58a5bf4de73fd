"""Where answers are and how to read them: the settings behind the flags and a study's `humans`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated

import pandas as pd
from pydantic import BeforeValidator, Field, GetPydanticSchema

from mirrorpoll.formats.tables.frames import cell_text
from mirrorpoll.survey import InputError, Responses, as_code

Data = str | PathLike[str] | pd.DataFrame | Responses


def _in_a_study(written_as: object) -> GetPydanticSchema:
    """The narrower type that a study file must give, where Python may pass more."""
    return GetPydanticSchema(lambda _, schema_of: schema_of(written_as))


_OneOrMore = Annotated[list[str], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]


@dataclass(frozen=True, eq=False)
class Source:
    """A pydantic model may have this as a field, whose keys are these with `file` for `data`."""

    data: Annotated[Data, _in_a_study(str), Field(alias="file")]
    weight: str | None = None
    strata: str | None = None
    psu: str | None = None
    # column -> a code or label, or several
    where: Annotated[Mapping[str, object] | None, _in_a_study(dict[str, object])] = None
    # a question, trait or role -> its column
    columns: Annotated[Mapping[str, str] | None, _in_a_study(dict[str, str])] = None
    missing: Annotated[Sequence[object], _in_a_study(_OneOrMore)] = ()
    encoding: str | None = None

    def __post_init__(self) -> None:
        for role in ("weight", "strata", "psu"):
            if not isinstance(getattr(self, role), str | None):
                raise InputError(f'`{role}` takes the name of a column, as in {role}="{role}".')
        for key, example in (("where", '{"sex": "F"}'), ("columns", '{"question": "item"}')):
            if not isinstance(getattr(self, key), Mapping | None):
                raise InputError(f"`{key}` takes a dictionary, as in {key}={example}.")

    @property
    def names_columns(self) -> bool:
        """Whether any setting refers to a table's columns, which a run's folder does not have."""
        return any((self.weight, self.strata, self.psu, self.where, self.columns))

    @property
    def missing_codes(self) -> list[str]:
        values = [self.missing] if isinstance(self.missing, str | int | float) else self.missing
        return [as_code(cell_text(value)) for value in values]

    def same_data_as(self, other: "Source") -> bool:
        if isinstance(self.data, str | PathLike) and isinstance(other.data, str | PathLike):
            return Path(self.data).resolve() == Path(other.data).resolve()
        return self.data is other.data
