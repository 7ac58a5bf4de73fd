import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirrorpoll.formats.questionnaires import (
    questionnaire_from_dict,
    questionnaire_to_dict,
    read_questionnaire,
)
from mirrorpoll.survey import (
    InputError,
    Option,
    Question,
    Questionnaire,
    Trait,
    Translation,
    as_code,
    match_key,
)
from mirrorpoll.survey.diagnostics import from_text
from tests.formats.surveys import as_yaml, write

EVERY_KEY = """\
name: Spending
language: en
missing: [-9, 99.0]
scales:
  amount: {1: Too little, 2: About right, 3: Too much}
  menge: {3: Zu viel, 1: Zu wenig, 2: Genau richtig}
questions:
  - id: parks
    stem: Is the country spending too little or too much on this?
    text: >
      Parks and
      recreation
    options: amount
    nonresponse: {8: Don't know}
    translations:
      de: {stem: Wie viel?, text: Parks, options: menge, nonresponse: [Weiß nicht]}
  - id: issue
    text: Which matters most?
    options: [Jobs, Health, Climate]
    nonresponse: [Refused]
    ordered: false
    values: [1, 2, 1.5]
    ask_if: {Parks: [1.0, about right]}
    missing: 7
    column: V12
    recode: {0: Jobs, 6: 7}
    verbatim: {en: {direct: Say 1 to 3., reasoning: Think first.}}
traits:
  sex:
    text: Sex
    options: {0: Male, 1: Female}
    translations: {de: {text: Geschlecht, options: [Mann, Frau]}}
  age: {text: Age, bands: [18, 30], missing: []}
  region:
"""


def options(*labels):
    return tuple(Option(str(code), label) for code, label in enumerate(labels, 1))


EXPECTED = Questionnaire(
    (
        Question(
            "parks",
            "Parks and recreation",
            options("Too little", "About right", "Too much"),
            stem="Is the country spending too little or too much on this?",
            nonresponse=(Option("8", "Don't know"),),
            translations={
                "de": Translation(
                    "Parks", "Wie viel?", ("Zu wenig", "Genau richtig", "Zu viel"), ("Weiß nicht",)
                )
            },
        ),
        Question(
            "issue",
            "Which matters most?",
            options("Jobs", "Health", "Climate"),
            nonresponse=(Option("4", "Refused"),),
            ordered=False,
            values=(1, 2, 1.5),
            ask_if={"parks": ("1", "2")},
            missing=("7",),
            column="V12",
            recode={"0": "1", "6": "7"},
            verbatim={"en": {"direct": "Say 1 to 3.", "reasoning": "Think first."}},
        ),
    ),
    name="Spending",
    missing=("-9", "99"),
    traits={
        "sex": Trait(
            "Sex",
            {"0": "Male", "1": "Female"},
            translations={"de": Translation("Geschlecht", options=("Mann", "Frau"))},
        ),
        "age": Trait("Age", bands=(18, 30), missing=()),
        "region": Trait(),
    },
)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", name="survey.yaml"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_questionnaire(tmp_path / name)

    return read


def one_question(rest):
    return f"questions:\n  - id: a\n    options: [x, y]\n  - id: b\n    {rest}\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_key_is_read_however_the_file_is_saved(read, encoding, newline):
    assert read(EVERY_KEY.replace("\n", newline), encoding) == EXPECTED


def test_labels_that_look_like_other_types_survive_as_typed(read):
    labels = ["Yes", "No", "None", "NA", "null", "1.10", "007", "True", "off", "~"]
    as_list = read(one_question(f"options: [{', '.join(labels)}]"))["b"]
    pairs = ", ".join(f"{code}: {label}" for code, label in enumerate(labels, 1))
    as_mapping = read(one_question(f"options: {{{pairs}}}"))["b"]
    assert as_list.options == as_mapping.options == options(*labels)


def test_language_codes_are_read_in_any_letter_case(read):
    assert (
        read(EVERY_KEY.replace(" de:", " DE:").replace("language: en", "language: EN")) == EXPECTED
    )


def test_null_is_no_value_where_no_label_belongs(read):
    question = read(one_question("options: [x, y]\n    nonresponse: null\n    column: ~"))["b"]
    assert (question.nonresponse, question.column) == ((), None)


@pytest.mark.parametrize(
    ("listed", "codes"),
    [("[0, 1, 2]", "0 1 2"), ("[5, 4, 3, 2, 1]", "5 4 3 2 1"), ("[24, 26, 28]", "1 2 3")],
)
def test_numbers_are_their_own_codes_when_counting_from_one_would_clash(read, listed, codes):
    question = read(one_question(f"options: {listed}"))["b"]
    assert [option.code for option in question.options] == codes.split()


def test_json_takes_numbers_and_tabs(read):
    data = {"questions": [{"id": 7, "options": {"1": "Sí 🙂", "2": 10}, "ordered": False}]}
    (question,) = read(json.dumps(data, indent="\t"), name="survey.json")
    assert question == Question("7", "", options("Sí 🙂", "10"), ordered=False)


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("optoins: [x, y]", r"line 5.*Did you mean 'options'\?"),
        ("text: Why?", r"line 4.*`options` is missing"),
        ("options: agree", r"line 4.*'agree' is not listed under `scales`"),
        ("options: {1: Yes, always, 2: No}", r"line 5.*'always' has no label.*quotes"),
        ("options: {1:Yes, 2:No}", r"line 5.*space after the colon"),
        ("options: [x, Other: say which]", r"line 5.*quotes around a label"),
        ("options: {1: x, 1.0: y}", r"line 4.*code '1' twice"),
        ("options: [x, y]\n    values: [1]", r"line 4.*2 options but 1 `values`"),
        ("options: [x, y]\n    values: [1, inf]", r"line 6.*finite"),
        ("options: [x, y]\n    ordered: maybe", r"line 6.*true or false"),
        ("options: [x, y]\n    ask_if: {b: 1}", r"'b', which is not asked before it"),
        ("options: [x, y]\n    ask_if: {aa: 1}", r"not an earlier question. Did you mean 'a'"),
        ("options: [x, y]\n    ask_if: {a: 3}", r"not an option of 'a'.*1 \(x\), 2 \(y\)"),
        ("options: [x, y]\n    ask_if: {a: []}", r"lists no answer"),
        ("options: [x, y]\n    recode: {0: 5}", r"`recode` names '5'"),
        ("options: [x, y]\n    translations: {de: {options: [u]}}", r"1 labels.*original has 2"),
        ("options: [x, y]\n    translations: {de: {options: {1: u, 3: v}}}", r"the code 2"),
        ("options: [x, y]\n    verbatim: {en: {cot: Think}}", r"line 6.*'direct', 'reasoning'"),
        ("options: [x, y]\n  - id: A\n    options: [x, y]", r"id 'a' is used twice"),
        ("options: [x, y]\ntraits: {age: {bands: [30, 18]}}", r"line 6.*rising order"),
        (f"options: {list(range(1001))}", r"line 5.*limit of 1,000"),
    ],
    ids=lambda value: value[:50],
)
def test_a_mistake_is_refused_with_its_line_and_cure(read, rest, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(one_question(rest))
    assert "survey.yaml" in str(refusal.value)


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        ("[x, X, y]", "same label in b"),
        ("[Yes; No]", "Only one option"),
        ("{1: x, 10: z, 2: y}", "sorted as text"),
    ],
)
def test_a_likely_slip_gets_a_warning(read, listed, message):
    (warning,) = read(one_question(f"options: {listed}")).warnings
    assert message in warning


@pytest.mark.slow
def test_too_many_questions_are_refused(read):
    questions = [{"id": f"q{number}", "options": ["x", "y"]} for number in range(10_001)]
    with pytest.raises(InputError, match="limit of 10,000"):
        read(json.dumps({"questions": questions}), name="survey.json")


def test_a_study_file_is_told_apart(read):
    with pytest.raises(InputError, match="is a study"):
        read("questionnaire: q.yaml\nmodel: hf:x\n")


def test_written_yaml_shares_scales_and_keeps_notes_as_comments(tmp_path):
    agree = options("Agree", "Neither", "Disagree")
    survey = Questionnaire(
        (Question("a", "One", agree), Question("b", "Two: yes?", agree)),
        diagnostics=from_text("stored", ["Guessed\nname: this"], ["Careful."]),
    )
    assert as_yaml(tmp_path, survey).read_text().splitlines() == [
        "# - Guessed name: this",
        "",
        "language: en",
        "warnings: [Careful.]",
        "",
        "scales:",
        "  agree_to_disagree: {1: Agree, 2: Neither, 3: Disagree}",
        "",
        "questions:",
        "  - id: a",
        "    text: One",
        "    options: agree_to_disagree",
        "",
        "  - id: b",
        '    text: "Two: yes?"',
        "    options: agree_to_disagree",
    ]
    assert read_questionnaire(tmp_path / "q.yaml").warnings == ("Careful.",)


AWKWARD = ["Yes", "null", "007", "1.10", "a: b", "a #1", "$1,000", "<<", "- x", "x:", "'", "é\n"]
AWKWARD += ["two\n# lines", "a\n---", "../x", "1e3", "?x"]
words = st.sampled_from(AWKWARD) | st.text(min_size=1).filter(str.strip)


@st.composite
def questionnaires(draw):
    questions = []
    for question_id in draw(st.lists(words, min_size=1, max_size=3, unique_by=match_key)):
        labels = draw(st.lists(words, min_size=3, max_size=4, unique_by=match_key))
        codes = draw(st.lists(words.map(as_code), min_size=4, max_size=4, unique_by=match_key))
        *choices, last = map(Option, codes, labels)
        question = Question(
            question_id,
            draw(words),
            tuple(choices),
            nonresponse=(last,),
            ordered=draw(st.booleans()),
            values=draw(st.none() | st.tuples(*[st.floats(-1e30, 1e30)] * len(choices))),
            translations={"de": Translation(draw(words), options=tuple(labels[1:]))},
            verbatim={"en": {"direct": draw(words)}},
            recode={"": codes[0]},
        )
        questions.append(question)
    trait = Trait(draw(words), {as_code(draw(words)): draw(words)})
    return Questionnaire(tuple(questions), name=draw(words), traits={draw(words): trait})


@pytest.mark.slow
@given(questionnaires() | st.just(EXPECTED))
def test_writing_then_reading_loses_nothing(tmp_path_factory, survey):
    folder = tmp_path_factory.getbasetemp()
    assert read_questionnaire(as_yaml(folder, survey)) == survey
    stored = json.dumps(questionnaire_to_dict(survey))
    assert read_questionnaire(write(folder, stored, "q.json")) == survey


def test_a_dict_keeps_a_selection_its_notes_and_its_order_through_sorted_json():
    backwards = replace(EXPECTED["issue"], options=EXPECTED["issue"].options[::-1])
    survey = replace(
        EXPECTED,
        questions=(backwards,),
        inferred=True,
        diagnostics=from_text("stored", ["Guessed."]),
    )
    stored = json.dumps(questionnaire_to_dict(survey), sort_keys=True)
    restored = questionnaire_from_dict(json.loads(stored))
    assert (restored, restored.notes) == (survey, survey.notes)
