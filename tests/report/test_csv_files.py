import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirrorpoll.report.csv_files import write_csv


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("text", ["=SUM(A1)", "+cmd", "-2+3", "@x", "\t=1", "\r=1", "  =1", "-"])
def test_formulas_become_text_in_cells_and_headers(tmp_path, text, dtype):
    frame = pd.DataFrame({text: pd.Series([text, "plain", None], dtype=dtype), "n": [1, 2, 3]})
    write_csv(frame, tmp_path / "t.csv")
    assert rows(tmp_path / "t.csv") == [
        [f"'{text}", "n"],
        [f"'{text}", "1"],
        ["plain", "2"],
        ["", "3"],
    ]
    assert frame.iloc[0, 0] == frame.columns[0] == text


def test_negative_numbers_stay_numbers_and_undefined_is_empty(tmp_path):
    frame = pd.DataFrame({"code": ["-1", "-0.5", "-1e-3"], "value": [-0.25, np.nan, 0.0]})
    write_csv(frame, tmp_path / "t.csv")
    assert rows(tmp_path / "t.csv")[1:] == [["-1", "-0.25"], ["-0.5", ""], ["-1e-3", "0.0"]]


def test_parts_line_up_under_one_header(tmp_path):
    parts = [
        pd.DataFrame({"a": [1], "b": [2]}),
        pd.DataFrame({"b": [4], "a": [3]}),
        pd.DataFrame({"b": [6]}),
    ]
    write_csv(iter(parts), tmp_path / "t.csv")
    assert rows(tmp_path / "t.csv") == [["a", "b"], ["1", "2"], ["3", "4"], ["", "6"]]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_csv(pd.DataFrame({"a": [1]}), tmp_path / "t.csv")
    with pytest.raises(ValueError, match="lacks the columns"):
        write_csv([pd.DataFrame({"a": [2]}), pd.DataFrame({"b": [3]})], tmp_path / "t.csv")
    assert rows(tmp_path / "t.csv") == [["a"], ["1"]]
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


@given(st.lists(st.text("=+-@'\", \t\r\na1é", min_size=1), min_size=1, max_size=5))
@pytest.mark.slow
def test_any_text_comes_back_whole_and_never_as_a_formula(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    write_csv(pd.DataFrame({"text": texts, "n": 1}), path)
    for text, (cell, _) in zip(texts, rows(path)[1:], strict=True):
        assert cell in (text, f"'{text}")
        if cell.lstrip().startswith(tuple("=+-@")):
            assert np.isfinite(float(cell))
