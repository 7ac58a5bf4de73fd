import pytest

from mirrorpoll.formats.option_words import looks_ordered, nonresponse_among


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
