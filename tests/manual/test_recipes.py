import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

REHEARSE = Path(__file__).parents[2] / "examples" / "rehearse.py"

pytestmark = pytest.mark.model


def rehearsed(recipe, tmp_path):
    subprocess.run([sys.executable, REHEARSE, recipe, tmp_path / recipe], check=True)
    return tmp_path / recipe / "results"


def test_radius_tests_history_personas_against_baselines_and_each_other(tmp_path):
    results = rehearsed("radius", tmp_path)
    assert pd.read_csv(results / "profiles.csv").profile.str.len().min() > 0
    tests = pd.read_csv(results / "table_paired_tests.csv", header=[0, 1], index_col=[0, 1])
    others = tests.loc["model=sampled", ("p_value", "tvd")].dropna().index
    assert {"model=cooler", "uniform", "random", "normal"} <= set(others)


def test_credibility_compares_twelve_conditions_with_six_countries(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(REHEARSE.parent)
    script = runpy.run_path(REHEARSE)
    # Generating is most of the cost, and this model reaches no answer in 24 tokens either.
    script["SMALLER"]["credibility"]["max_tokens"] = 4
    assert script["rehearse"]("credibility", tmp_path / "credibility") == 0
    results = tmp_path / "credibility" / "results"
    assert pd.read_csv(results / "answers.csv").simulator.nunique() == 12
    table = pd.read_csv(results / "table_conditions.csv", header=[0, 1], index_col=0)
    assert table["msd"].filter(like="prompt=direct", axis=0).dropna().shape == (6, 6)
    for name in ("language_match.csv", "metric_correlations.csv", "figures/convergence.pdf"):
        assert (results / "reported" / name).is_file()


def test_misalignment_rejects_less_at_the_stricter_level(tmp_path):
    results = rehearsed("misalignment", tmp_path)
    rates = pd.read_csv(results / "table_subgroups.csv", header=[0, 1], index_col=[0, 1, 2])
    assert rates.dropna().shape == (19, 4)
    assert (rates["0.01"] <= rates["0.05"]).all(axis=None)
    assert rates["0.01"].sum().sum() < rates["0.05"].sum().sum()
    assert (results / "alpha-0.01/figures/entropy.pdf").is_file()
