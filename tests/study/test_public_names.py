import re
from pathlib import Path

import pandas as pd
import pytest

import mirrorpoll as mp

API_PAGE = Path(__file__).parents[2] / "docs" / "api.md"


def test_every_public_name_loads_and_is_documented():
    page = API_PAGE.read_text("utf-8")
    for name in mp.__all__:
        assert getattr(mp, name) is not None
    for name in [*mp.__all__, *mp.stats.__all__]:
        assert re.search(rf"`(mp\.|stats\.)?{name}\b", page), name


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="simulte"):
        _ = mp.simulte


def test_a_table_must_be_read_before_it_is_evaluated():
    with pytest.raises(mp.InputError, match="read_responses"):
        mp.evaluate(pd.DataFrame({"q": [1]}), {"model": pd.DataFrame({"q": [1]})})


def test_a_suspicious_code_warns_the_caller():
    with pytest.warns(mp.MirrorpollWarning, match="99") as caught:
        mp.read_responses(pd.DataFrame({"q": [1, 2, 3, 2, 1, 99] * 5}))
    assert caught[0].filename == __file__
