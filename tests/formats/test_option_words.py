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
    ("label", "among_options", "in_data"),
    [
        ("Don't know", True, True),
        ("Refused (vol.)", True, True),
        ("Weiß nicht", True, True),
        ("I don't know", True, False),
        ("No answer is right", True, False),
        ("Skipped", False, True),
        ("Prefer not to state", False, True),
        ("Missing teeth", False, False),
    ],
)
def test_each_reader_sets_apart_the_labels_that_released_prompts_rest_on(
    label, among_options, in_data
):
    assert nonresponse_among(["Yes", "No", label]) == [False, False, among_options]
    asked = read_answers(pd.DataFrame({"q": ["1: Yes", "2: No", f"3: {label}"]})).questionnaire["q"]
    assert [option.label for option in asked.nonresponse] == [label] * in_data


def test_no_opinion_stays_on_a_scale_that_is_read_from_data():
    frame = pd.DataFrame({"q": ["1: Favor", "2: No opinion", "3: Oppose"]})
    assert len(read_answers(frame).questionnaire["q"].options) == 3
