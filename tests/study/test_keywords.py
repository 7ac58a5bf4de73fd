import re
from pathlib import Path

import pandas as pd
import pytest

import mirrorpoll as mp
from mirrorpoll.study.keywords import in_a_study, in_python


@pytest.mark.parametrize(
    ("text", "python", "study"),
    [
        ("use --missing.", "use `missing`.", "use `humans: missing`."),
        (
            "add --missing=-9 --missing=9.5.",
            'add missing=["-9", "9.5"].',
            "add `humans: {missing: [-9, 9.5]}`.",
        ),
        ("add --person id. Or", 'add person="id". Or', "add `person: id`. Or"),
        (
            "add --column a=X --column b=Y.",
            'add columns={"a": "X", "b": "Y"}.',
            "add `humans: {columns: {a: X, b: Y}}`.",
        ),
        ("--question has 'x'", "`questions` has 'x'", "`questions` has 'x'"),
        ("a--skip.csv: '--skip' --out D", *["a--skip.csv: '--skip' --out D"] * 2),
    ],
)
def test_flags_become_keywords_and_keys(text, python, study):
    assert (in_python(text), in_a_study(text)) == (python, study)


def test_every_flag_in_the_readers_messages_has_a_keyword():
    sources = (Path(mp.__file__).parent / "formats").rglob("*.py")
    flags = {
        f for path in sources for f in re.findall(r"--[a-z-]*[a-z]\b(?!-)", path.read_text("utf-8"))
    }
    assert "--missing" in flags
    assert [flag for flag in flags if "--" in in_python(flag)] == []


def test_python_hears_of_keywords_in_errors_warnings_and_results():
    with pytest.warns(mp.MirrorpollWarning, match=r'add missing=\["99"\]'):
        people = mp.read_responses(pd.DataFrame({"id": range(40), "x": [1, 2, 3, 99] * 10}))
    with pytest.raises(mp.InputError, match="`skip` has 'y'"):
        mp.evaluate(people, people, skip="y")
    result = mp.evaluate(people, people, resamples=9)
    assert any('person="id"' in note for note in result.notes)
    assert "--" not in " ".join(result.notes + result.warnings)
