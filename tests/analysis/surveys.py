"""Small made-up surveys whose true shares and correlations are known."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from mirrorpoll.survey import (
    EVERYONE,
    STATUSES,
    CountedResponses,
    Counts,
    Design,
    Option,
    Question,
    Questionnaire,
    Respondents,
    Responses,
    RunRecord,
    ShareResponses,
    Status,
)


def question(name, options=5, **fields):
    listed = tuple(Option(str(code), f"Option {code}") for code in range(1, options + 1))
    return Question(name, f"Question {name}?", listed, **fields)


def questionnaire(questions, options=5, **fields):
    return Questionnaire(tuple(question(f"q{n}", options) for n in range(questions)), **fields)


def rows(answers, survey=None, *, traits=None, strata=None, psu=None, **fields):
    """Responses from an array (respondents, questions), or one question's answers."""
    answers = np.asarray(answers, dtype=np.int16)
    answers = answers[:, None] if answers.ndim == 1 else answers
    survey = survey or questionnaire(answers.shape[1], max(answers.max() + 1, 2))
    if strata is not None or psu is not None:
        fields["design"] = Design.from_columns(len(answers), strata, psu)
    own = {key: fields.pop(key) for key in fields.keys() & Respondents.__annotations__}
    people = Respondents(pd.DataFrame(traits, index=range(len(answers))), **own)
    return (ShareResponses if "shares" in fields else Responses)(survey, answers, people, **fields)


def numbers(values, **fields):
    """Answers to number questions, from an array (respondents, questions) or one question's."""
    values = np.asarray(values, dtype=float).reshape(len(values), -1)
    survey = questionnaire(values.shape[1], 1)
    given = dict(zip(survey.ids, values.T.copy(), strict=True))
    return rows(np.where(np.isnan(values), -1, 0), survey, numbers=given, **fields)


def repeated(counts):
    """One question's answers, each option as often as `counts` says."""
    return np.repeat(np.arange(len(counts)), counts)


def probabilities(shares, basis, survey=None, **fields):
    shares = np.asarray(shares, dtype=float)
    survey = survey or questionnaire(*shares.shape[1:])
    return rows(shares.argmax(axis=-1), survey, shares=shares, basis=basis, **fields)


def table(counts, survey=None, *, groups=(EVERYONE,), sized=True, nonresponse=None):
    """A table of counts, from an array (groups, questions, choices) or its last axes."""
    counts = np.asarray(counts, dtype=float)
    counts = counts.reshape(len(groups), -1, counts.shape[-1])
    survey = survey or questionnaire(*counts.shape[1:])
    total = counts.sum(axis=-1)
    shares = counts / np.where(total > 0, total, np.nan)[..., None]
    n = total if sized else np.full_like(total, np.nan)
    nonresponse = np.zeros_like(total) if nonresponse is None else nonresponse
    return CountedResponses.of(survey, Counts(tuple(groups), shares, n, n, nonresponse))


def run_record(answers, first_shown=None, statuses=None, **settings):
    shape = np.reshape(answers, (len(answers), -1)).shape
    answered = np.full(shape, STATUSES.index(Status.ANSWERED))
    return RunRecord(
        settings,
        np.reshape(answered if statuses is None else statuses, shape).astype(np.int8),
        np.reshape(np.zeros(shape) if first_shown is None else first_shown, shape).astype(np.int16),
        np.full(shape, 0.75, dtype=np.float32),
    )


def draw(rng, respondents, shares, *, loading=0.0, trait=None):
    """Answers with these shares (questions, options), tied together by one normal trait."""
    shares = np.asarray(shares)
    trait = rng.standard_normal(respondents) if trait is None else trait
    own = rng.standard_normal((respondents, len(shares)))
    place = ndtr(loading * np.reshape(trait, (respondents, -1)) + np.sqrt(1 - loading**2) * own)
    return (place[..., None] > np.cumsum(shares, axis=-1)[:, :-1]).sum(axis=-1)


def cell(result, question="q0", group="all", simulator=None):
    found = result["questions"]
    found = found[(found["question"] == question) & (found["group"] == group)]
    (row,) = (found if simulator is None else found[found["simulator"] == simulator]).index
    return result["questions"].loc[row]


def summary_row(result, simulator, group="all"):
    return result["summary"].set_index(["simulator", "group"]).loc[(simulator, group)]
