import pytest
from pydantic import BaseModel, ConfigDict
from ruamel.yaml import YAML

from mirrorpoll.formats.documents.loading import load_yaml
from mirrorpoll.formats.documents.validation import validated
from mirrorpoll.survey import InputError


@pytest.fixture
def load(tmp_path):
    def load(text, name="file.yaml", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return load_yaml(tmp_path / name, **options)

    return load


def test_data_equals_what_a_yaml_1_2_loader_gives(load):
    text = """
    base: &base {temperature: 0.5, top_p: 1, stop: [a, "b"], on: true, none: ~}
    merged: {<<: *base, top_p: 1.0e-1}
    language: no
    empty:
    folded: >
      two
      lines
    text: !!str 12
    """
    assert load(text) == YAML(typ="safe", pure=True).load(text)
    assert load(text)["language"] == "no"


def test_as_text_keeps_scalars_as_typed(load):
    words = ["Yes", "No", "None", "NA", "null", "~", "1.10", "007", "true", "2024-01-01", "1e3"]
    assert load(f"[{', '.join(words)}]", as_text=True) == words
    assert load("[1.10, 7]", "file.json", as_text=True) == ["1.10", "7"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", r"line 3: the key 'a' is given twice, first on line 1"),
        ("a:\n\t- 1", r"line 2.*spaces in place of tabs"),
        ("a: 1\nb: why: because", r"line 2.*quotes"),
        ("a: [1, 2\nb: 3", r"starts on line 1"),
        ('a: "C:\\data"', r"single quotes"),
        ("a: 1\n---\nb: 2", r"line 2: a second document"),
        ("a:\xa0b\nc: d", r"Line 1 has a no-break space"),
        ("```yaml\na: 1\n```", r"backticks"),
        ("a: *bold*", r"line 1: the alias"),
        ("a: &loop [*loop]", r"names no finished anchor"),
        ("a: 1\nb: \x07", r"line 2.*U\+0007"),
        ("a: {{name}}", r"a key must be text"),
        ("a: Your #1 issue", r"before '#1'.*quotes"),
        ("a: [Under $10,000, More]", r"before ',000'.*quotes"),
        ('a: "\\UFFFFFFFF"', r"not valid YAML"),
        ("%YAML 1.7\n---\na: 1", r"not valid YAML"),
    ],
)
def test_bad_yaml_is_refused_with_its_place_and_cure(load, text, message):
    with pytest.raises(InputError, match=message) as refusal:
        load(text)
    assert "file.yaml" in str(refusal.value)


def test_comments_and_tight_number_lists_are_not_mistaken_for_cut_text(load):
    assert load("a: text # 1 remark\nb: [998,999]\nc: 3 #2") == {
        "a": "text",
        "b": [998, 999],
        "c": 3,
    }


def test_a_tag_is_never_executed(load, tmp_path):
    marker = tmp_path / "made"
    with pytest.raises(InputError, match="tags are not read"):
        load(f"a: !!python/object/apply:os.mkdir ['{marker}']")
    assert not marker.exists()


def _nested_aliases():
    rows = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12)]
    return "\n".join(["a0: &a0 [x]", *rows])


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("file.yaml", _nested_aliases, "limit of 1,000,000 values"),
        ("file.yaml", lambda: "- &a x\n" + "- [*a,*a]\n" * 5001, "more than 10,000 aliases"),
        ("file.yaml", lambda: "- x\n" * 1_000_000, "line 10001.*limit of 10,000"),
        ("file.yaml", lambda: "- " * 100_000, "more than 40 levels"),
        ("file.yaml", lambda: "#" * 10_000_001, "limit of 10,000,000"),
        ("file.json", lambda: "[" * 100_000, "more than 40 levels"),
        ("file.json", lambda: "[" * 50 + "]" * 50, "more than 40 levels"),
        ("file.json", lambda: "1" * 10_000, "number too long"),
        ("file.json", lambda: '{"a": 1, "a": 2}', "'a' is given twice"),
        ("file.json", lambda: '{"a": 1,\n "b": ', "line 2.*cut off"),
    ],
)
def test_files_past_a_limit_or_broken_are_refused(load, name, make, message):
    with pytest.raises(InputError, match=message):
        load(make(), name)


class Humans(BaseModel):
    model_config = ConfigDict(extra="forbid")
    file: str
    weight: str | None = None


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid")
    humans: str | Humans | None = None
    seed: int


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sead: 1", r"line 1 \(sead\): unknown key 'sead'. Did you mean 'seed'\?"),
        ("seed: 1\nhumans:\n  file: a\n  wieght: b", r"line 4.*Did you mean 'weight'\?"),
        ("humans: a\nseed: many", r"line 2 \(seed\): 'many' should be a whole number"),
        ("humans: a", "`seed` is missing"),
        ("# nothing", "is empty. It needs `seed:`"),
        ("just words", "should hold `key: value` pairs"),
    ],
)
def test_validation_names_the_line_and_the_nearest_key(load, text, message):
    with pytest.raises(InputError, match=message):
        validated(Plan, load(text), "plan.yaml")
