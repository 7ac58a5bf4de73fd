"""`Source` as the `humans` of a study file."""

import pytest
from pydantic import BaseModel

from mirrorpoll.formats import Source
from mirrorpoll.formats.documents.validation import validated
from mirrorpoll.survey import InputError


class Study(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    humans: Source


def humans(keys):
    return validated(Study, {"humans": keys}, "study.yaml").humans


def test_a_study_gives_the_same_settings_as_python():
    source = humans({"file": "a.csv", "where": {"wave": [1, 2]}, "missing": -9})
    assert (source.data, source.where, source.missing_codes) == ("a.csv", {"wave": [1, 2]}, ["-9"])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"file": "a.csv", "wieght": "w"}, "unknown key 'wieght'. Did you mean 'weight'"),
        ({"xyz": "a.csv"}, "unknown key 'xyz'. Choose from: file, weight, strata"),
        ({"weight": "w"}, "`file` is missing"),
        ({"file": ["a.csv"]}, "should be text"),
        ({"file": "a.csv", "where": None}, "should hold `key: value` pairs"),
        (["a.csv"], "should hold `key: value` pairs"),
    ],
)
def test_a_slip_in_a_study_is_named(keys, message):
    with pytest.raises(InputError, match=message):
        humans(keys)
