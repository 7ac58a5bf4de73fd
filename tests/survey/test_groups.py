import numpy as np
import pandas as pd
import pytest

from mirrorpoll.survey import (
    InputError,
    Option,
    Question,
    Questionnaire,
    Respondents,
    Responses,
    Trait,
)
from tests.survey.labels import group_labels, trait_labels

QUESTION = Question("q", "Well?", (Option("1", "Yes"), Option("2", "No")))


def people(traits=None, missing=(), **columns):
    attributes = pd.DataFrame(columns)
    survey = Questionnaire((QUESTION,), missing=missing, traits=traits or {})
    return Responses(
        survey, np.zeros((len(attributes), 1), np.int16), Respondents(attributes, source="p.csv")
    )


def as_list(labels):
    return [None if pd.isna(label) else label for label in labels]


def test_codes_and_labels_land_in_one_group_in_the_traits_order():
    sex = Trait(options={"1": "Male", "0": "Female"})
    labels = group_labels(people({"sex": sex}, Sex=["0", 1.0, "female", None]), "sex")
    assert as_list(labels) == ["Female", "Male", "Female", None]
    assert list(labels.categories) == ["Male", "Female"]


def test_bands_form_groups_while_a_persona_keeps_the_exact_value():
    sample = people({"age": Trait(bands=(18, 30, 65))}, age=[17, 18, 29, 30, 65, None])
    groups = ["under 18", "18-29", "18-29", "30-64", "65+", None]
    assert as_list(group_labels(sample, "age")) == groups
    assert as_list(trait_labels(sample, "age")) == ["17", "18", "29", "30", "65", None]


def test_a_word_fits_no_band():
    with pytest.raises(InputError, match=r"p\.csv, column 'age': 'old' is not a number"):
        group_labels(people({"age": Trait(bands=(18,))}, age=["20", "old"]), "age")


def test_missing_codes_form_no_group_unless_the_trait_gives_them_a_meaning():
    traits = {"side": Trait(options={"-1": "Left"}), "age": Trait(missing=())}
    sample = people(traits, ("-1", "99"), party=[-1, 2], side=[-1, 99], age=[99, 20])
    assert as_list(group_labels(sample, "party")) == [None, "2"]
    assert as_list(group_labels(sample, "side")) == ["Left", None]
    assert as_list(group_labels(sample, "age")) == ["99", "20"]


def test_crossed_groups_hold_only_the_pairs_that_occur():
    sample = people(sex=["F", "M", "F", None], party=[10, 2, 2, 2])
    labels = group_labels(sample, "sex:party")
    assert as_list(labels) == ["F:10", "M:2", "F:2", None]
    assert list(labels.categories) == ["F:2", "F:10", "M:2"]
    assert not sample.respondents.has("sex:age")


def test_spellings_of_a_group_merge_under_the_commonest():
    labels = group_labels(people(city=["paris", "Paris ", "Paris"]), "city")
    assert as_list(labels) == ["Paris"] * 3


def test_an_unknown_column_suggests_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'gender'"):
        group_labels(people(gender=["F"]), "gendre")
