import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirrorpoll.survey import as_code, as_number, match_key


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (2.0, "2"),
        (" 02 ", "2"),
        ("+2.50", "2.5"),
        ("−1", "-1"),
        ("-0.0", "0"),
        (".5", "0.5"),
        (10, "10"),
        ("12345678901234567891", "12345678901234567891"),
        (".d", ".d"),
        ("-", "-"),
        ("Too\u00a0 much", "Too much"),
    ],
)
def test_a_code_has_one_spelling(value, code):
    assert as_code(value) == code


@given(st.decimals(-1000, 1000, places=3))
def test_spelling_a_number_keeps_its_value(number):
    assert as_number(as_code(number)) == float(number)


@pytest.mark.parametrize("code", ["nan", "inf", "1_0", "Yes", ""])
def test_words_are_no_numbers(code):
    assert as_number(code) is None


def test_labels_match_across_case_and_typography():
    assert match_key("DON’T  know") == match_key("Don't know")
    assert match_key("Agree") != match_key("Disagree")
