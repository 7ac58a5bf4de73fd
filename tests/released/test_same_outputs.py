"""The tables, prompts and seeds of release 0.1.0 stay the same, and its stored runs resume.

`edb1537.tar.xz` holds what that commit wrote for `cases.py`. After adding a case, record it again:

    git worktree add ../released edb1537
    PYTHONPATH=../released/src .venv/bin/python -m tests.released.record

Never record with newer code to make a test pass: users' published numbers would change too.
"""

import tarfile
from functools import partial

import pytest

from tests.released.cases import CASES
from tests.released.outputs import differences
from tests.released.promised import promised
from tests.released.record import ARCHIVE

# The correlations are resampled in float32, whose sums differ between processors by about 1e-8.
TOLERANCE = 1e-6
SLOW = ("design", "grid")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.slow) if name in SLOW else name for name in CASES]
)
def test_the_outputs_are_those_of_the_release(name, released, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CASES[name](released)
    if found := differences(released / name, tmp_path, TOLERANCE, partial(promised, case=name)):
        pytest.fail("\n".join([f"{tmp_path} differs from {released / name}", *found]), False)


@pytest.mark.parametrize(
    ("now", "same"),
    [
        ("tvd 0.2500000000001 of 12\n", True),
        ("tvd 0.25001 of 12\n", False),
        ("tvd 0.250 of 12\n", False),
        ("tvd -0.25 of 12\n", False),
        ("tvd 0.25 of 13\n", False),
        ("tvd nan of 12\n", False),
        ("TVD 0.25 of 12\n", False),
        ("tvd 0.25 of 12\nmore\n", False),
        (None, False),
    ],
)
def test_the_comparison_forgives_only_rounding(now, same, tmp_path):
    for folder, text in [("was", "tvd 0.25 of 12\n"), ("now", now)]:
        (tmp_path / folder).mkdir()
        if text:
            (tmp_path / folder / "table.csv").write_text(text)
    assert (not differences(tmp_path / "was", tmp_path / "now", TOLERANCE)) == same


@pytest.mark.parametrize(
    ("name", "was", "now", "same"),
    [
        ("summary.csv", "a,b\n1,2\n", "a,b,c\n1,2,3\n", True),
        ("summary.csv", "a,b\n1,2\n", "a,c,b\n1,3,2\n", False),
        ("summary.csv", "a,b\n1,2\n", "a,b,c\n1,5,3\n", False),
        ("answers.csv", "a,b\n1,2\n", "a,b,c\n1,2,3\n", False),
        ("r.json", '{"a": [{"b": 1}]}', '{"a": [{"b": 1, "c": 2}], "d": 3}', True),
        ("r.json", '{"a": [{"b": 1}]}', '{"a": [{"c": 2}]}', False),
        ("r.json", '{"notes": ["x"]}', '{"notes": ["y", "x"]}', True),
        ("r.json", '{"notes": ["x"]}', '{"notes": ["y"]}', False),
    ],
)
def test_a_later_release_may_only_add(name, was, now, same):
    before, after = promised(name, was, now, "any")
    assert (before == after) == same
