import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from mirrorpoll.report import headline_table, save, to_json
from mirrorpoll.survey import InputError
from tests.report import cases


def names(folder):
    return {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if path.is_file() and path.name != ".mirrorpoll-outputs"
    }


@pytest.mark.parametrize("case", cases.ALL)
def test_json_is_strict_and_holds_every_table_exactly(case):
    result = case()
    parsed = json.loads(to_json(result), parse_constant=lambda name: pytest.fail(name))
    for name, table in result.tables.items():
        assert len(parsed[name]) == len(table)
        for column in table.select_dtypes("float"):
            expected = [value if np.isfinite(value) else None for value in table[column]]
            assert [row[column] for row in parsed[name]] == expected
    assert parsed["warnings"] == list(result.warnings)


def test_tables_are_read_back_unchanged(tmp_path):
    result = cases.bad()
    save(result, tmp_path, report=False)
    assert names(tmp_path) == {"result.json", *(f"{name}.csv" for name in result.tables)}
    for name, table in result.tables.items():
        numbers = table.select_dtypes("number")
        read = pd.read_csv(tmp_path / f"{name}.csv")[numbers.columns]
        np.testing.assert_allclose(read.to_numpy(float), numbers.to_numpy(float), rtol=1e-12)
    assert (tmp_path / "result.json").read_text() == to_json(result)


@pytest.mark.slow
def test_a_second_save_removes_its_own_stale_files_and_no_others(tmp_path):
    (tmp_path / "figures").mkdir()
    others = {"run.sqlite", "answers.csv", "convergence.csv", "figures/mine.png"}
    for name in others:
        (tmp_path / name).write_text("mine")
    save(cases.regions(), tmp_path)
    assert {"groups.csv", "report.html", "figures/groups-region.pdf"} < names(tmp_path)

    save(cases.without_sizes(), tmp_path, report=False)
    tables = {f"{name}.csv" for name in cases.without_sizes().tables}
    assert names(tmp_path) == others | tables | {"result.json"}
    assert all((tmp_path / name).read_text() == "mine" for name in others)


def test_a_users_table_of_the_same_name_is_not_replaced(tmp_path):
    (tmp_path / "questions.csv").write_text("id,text\nparks,Parks\n")
    with pytest.raises(InputError, match=r"questions\.csv was not written by mirrorpoll"):
        save(cases.tiny(), tmp_path, report=False)
    assert names(tmp_path) == {"questions.csv"}


def test_a_folder_copied_without_hidden_files_can_be_saved_into(tmp_path):
    save(cases.tiny(), tmp_path, report=False)
    (tmp_path / ".mirrorpoll-outputs").unlink()
    save(cases.bad(), tmp_path, report=False)
    assert pd.read_csv(tmp_path / "summary.csv")["n_human"][0] == 1000


def test_the_list_of_outputs_cannot_point_outside_the_folder(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "kept.csv").write_text("mine")
    (tmp_path / "out/.mirrorpoll-outputs").write_text(f"../kept.csv\n{tmp_path}/kept.csv\n")
    save(cases.tiny(), tmp_path / "out", report=False)
    assert (tmp_path / "kept.csv").exists()


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "out").write_text("")
    with pytest.raises(InputError, match=r"Cannot write the results to .*out"):
        save(cases.tiny(), tmp_path / "out", report=False)


@pytest.mark.slow
def test_hostile_names_stay_text_and_inside_the_folder(tmp_path):
    save(cases.hostile(), tmp_path / "a/b/out")
    saved = names(tmp_path)
    assert all(name.startswith("a/b/out/") for name in saved)
    assert "a/b/out/figures/shares-x-red-7-7.pdf" in saved
    questions = pd.read_csv(tmp_path / "a/b/out/questions.csv")
    assert "'=SUM(A1)" in set(questions["question"])
    assert r"\$x\textasciicircum{}\$" in (tmp_path / "a/b/out/figures/headline.tex").read_text()
    assert b"/Type3" not in (tmp_path / "a/b/out/figures/ranking.pdf").read_bytes()


def test_the_headline_table_ranks_simulators_above_baselines():
    table = headline_table(cases.several()).set_index("Simulator")
    assert list(table.index[:4]) == ["near", "middling", "far", "Perfect simulator"]
    summary = cases.several()["summary"].query("simulator == 'far' and group == 'all'").iloc[0]
    assert table.loc["far", ["TVD", "Different"]].tolist() == [summary.tvd, summary.different]
    assert headline_table(cases.without_sizes())["Equivalent"].isna().all()


@pytest.mark.slow
def test_importing_the_package_does_not_import_matplotlib():
    code = "import sys, mirrorpoll.report; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
