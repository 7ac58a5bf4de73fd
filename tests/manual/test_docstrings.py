"""The examples in the source's docstrings run."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import mirrorpoll as mp

PACKAGE = Path(mp.__file__).parent


def docstrings_with_examples():
    # `--doctest-modules` would import every module, and with them the optional extras.
    for path in sorted(PACKAGE.rglob("*.py")):
        if ">>> " in path.read_text("utf-8"):
            name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
            module = import_module(name.removesuffix(".__init__"))
            yield from (
                test for test in doctest.DocTestFinder().find(module, globs={}) if test.examples
            )


@pytest.mark.parametrize("docstring", [*docstrings_with_examples()], ids=lambda test: test.name)
def test_an_example_runs_by_itself_in_an_empty_folder(docstring, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = []
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    if runner.run(docstring, out=report.append).failed:
        pytest.fail("".join(report), pytrace=False)
