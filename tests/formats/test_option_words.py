import pandas as pd
import pytest

from mirrorpoll.formats.option_words import looks_ordered, nonresponse_among
from tests.formats.surveys import read_answers


@pytest.mark.parametrize(
    ("labels", "declining"),
    [
        ("Yes|No|Don’t know|Prefer not to say", "Don’t know|Prefer not to say"),
        ("Ja|Nein|Weiß nicht", "Weiß nicht"),
        ("Agree|Disagree|Not sure|Refused", "Not sure|Refused"),
        ("Agree|Not sure|Disagree", ""),
        ("Favor|No opinion|Oppose", ""),
        ("None|Some|NA", ""),
        ("Know it|Don't know it", ""),
    ],
)
def test_options_that_decline_are_told_from_midpoints_and_answers(labels, declining):
    labels = labels.split("|")
    found = [label for label, apart in zip(labels, nonresponse_among(labels), strict=True) if apart]
    assert "|".join(found) == declining


@pytest.mark.parametrize(
    ("labels", "ordered"),
    [
        ("Never|Sometimes|Often", True),
        ("1 - Left|2|3 - Right", True),
        ("Jobs|Health|Climate", False),
        ("Agree|Disagree|It depends", False),
    ],
)
def test_only_options_that_name_degrees_form_a_scale(labels, ordered):
    assert looks_ordered(labels.split("|")) == ordered


@pytest.mark.parametrize(
    "label",
    [
        *("Don't know", "I don´t know", "DK/NA", "Refused", "Refused to answer", "Refused (vol.)"),
        *("Can't say", "Cannot choose", "Rather not say", "Prefer not to state", "No response"),
        *("Weiß nicht", "Verweigert", "Bez odpovědi", "Je ne sais pas", "No sé"),
    ],
)
def test_questionnaires_and_data_know_the_same_words_for_no_answer(label):
    assert nonresponse_among(["Yes", "No", label]) == [False, False, True]
    asked = read_answers(pd.DataFrame({"q": ["1: Yes", "2: No", f"3: {label}"]})).questionnaire["q"]
    assert [option.label for option in asked.nonresponse] == [label]


@pytest.mark.parametrize("label", ["Refuse collection", "Refused treatment", "Missing teeth"])
def test_an_answer_may_begin_like_no_answer(label):
    assert not any(nonresponse_among(["Parks", "Roads", label]))
    asked = read_answers(pd.DataFrame({"q": ["1: Parks", f"2: {label}"]})).questionnaire["q"]
    assert len(asked.options) == 2


def test_no_opinion_stays_on_a_scale_that_is_read_from_data():
    frame = pd.DataFrame({"q": ["1: Favor", "2: No opinion", "3: Oppose"]})
    assert len(read_answers(frame).questionnaire["q"].options) == 3
