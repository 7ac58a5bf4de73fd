"""The source's examples run, and the public API is documented as SciPy's is."""

import doctest
import inspect
import re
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


PUBLIC = {name: getattr(mp, name) for name in mp.__all__} | {
    f"stats.{name}": getattr(mp.stats, name) for name in mp.stats.__all__
}
FUNCTIONS = [name for name, value in PUBLIC.items() if inspect.isfunction(value)]
METHODS = {
    "Questionnaire.select": mp.Questionnaire.select,
    "Responses.to_frame": mp.Responses.to_frame,
    **{f"Result.{name}": getattr(mp.Result, name) for name in ("save", "to_markdown", "to_latex")},
}


def section(function, title):
    found = re.search(
        rf"^{title}\n-+\n(.*?)(?=^[\w ]+\n-+$|\Z)", inspect.getdoc(function), re.M | re.S
    )
    return found[1] if found else ""


@pytest.mark.parametrize("name", [*FUNCTIONS, *METHODS])
def test_each_parameter_is_documented(name):
    function = (PUBLIC | METHODS)[name]
    entries = re.findall(r"^(\S[^:\n]*).*\n +\S", section(function, "Parameters"), re.M)
    documented = re.findall(r"\w+", " ".join(entries))
    assert set(documented) == inspect.signature(function).parameters.keys() - {"self"}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_says_what_it_returns_and_has_an_example(name):
    function = PUBLIC[name]
    assert section(function, "Returns").strip()
    examples = doctest.DocTestParser().get_examples(section(function, "Examples"))
    assert any(f"{function.__name__}(" in example.source for example in examples)
