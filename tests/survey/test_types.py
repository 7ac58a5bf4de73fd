import numpy as np
import pandas as pd
import pytest

from mirrorpoll.survey import (
    NO_ANSWER,
    NOT_ASKED,
    Design,
    InputError,
    Option,
    Question,
    Questionnaire,
    Respondents,
    Responses,
)

YES_NO = (Option("1", "Yes"), Option("2", "No"))


def test_a_code_cannot_be_both_an_option_and_non_response():
    with pytest.raises(InputError, match="code '2' twice"):
        Question("q", "", YES_NO, nonresponse=(Option("2", "Unsure"),))


def test_ids_that_differ_only_in_case_would_share_a_column():
    with pytest.raises(InputError, match="used twice"):
        Questionnaire((Question("Q1", "", YES_NO), Question("q1", "", YES_NO)))


def test_clusters_nest_in_strata_and_a_domain_remembers_them_all():
    design = Design.from_columns(5, ["a", "a", "b", "b", "b"], [1, 2, 1, 1, 3])
    assert design.clusters.tolist() == [0, 1, 2, 2, 3]
    assert design.take(np.array([0])).clusters_in_stratum.tolist() == [2, 2]


def test_the_wide_table_leaves_gaps_empty():
    survey = Questionnaire((Question("q", "", YES_NO, nonresponse=(Option("8", "Unsure"),)),))
    answers = np.array([[1], [2], [NOT_ASKED], [NO_ANSWER]], np.int16)
    responses = Responses(survey, answers, Respondents(pd.DataFrame({"age": [1, 2, 3, 4]})))
    assert responses.to_frame()["q"].fillna("").tolist() == ["2", "8", "", ""]
    assert responses.to_frame(labels=True)["q"].tolist()[:2] == ["No", "Unsure"]
