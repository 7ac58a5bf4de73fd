"""Whether one sample answers far less often than the other, which rules out a yes."""

import numpy as np

from mirrorpoll.analysis.columns import mean_of_defined
from mirrorpoll.analysis.comparison import Comparison, GroupedSample, RowSample
from mirrorpoll.analysis.distributions.scores import HIGH_NONRESPONSE
from mirrorpoll.stats.arrays import Floats
from mirrorpoll.survey import NOT_ASKED, percentage


def unlike_rates(comparison: Comparison, name: str) -> str:
    """Where the rates of usable answers are furthest apart, in words, if that is too far."""
    people, model = (_usable(own) for own in (comparison.humans, comparison.simulators[name]))
    places = [f"on {question}" for question in comparison.layout.questionnaire.ids]
    places += [f"in the group {group.attribute}={group.name}" for group in comparison.groups[1:]]
    asked = (people > 0).any(axis=0)
    ours, theirs = (
        np.concatenate([np.where(asked, own[0], np.nan), mean_of_defined(own[1:, asked])])
        for own in (people, model)
    )
    apart = np.nan_to_num(np.abs(ours - theirs)).round(9)
    if apart.max() <= HIGH_NONRESPONSE:
        return ""
    worst = int(apart.argmax())
    return (
        f"{places[worst]}, {percentage(theirs[worst])} of its rows hold a usable answer against "
        f"{percentage(ours[worst])} of people's"
    )


def _usable(grouped: GroupedSample) -> Floats:
    """(groups, questions): the share of the rows with a substantive answer. NaN without rows."""
    sample, answering = grouped.sample, 1 - grouped.counts.nonresponse
    # Rows that are not respondents, as in a long table without ids, are blank by construction.
    if not isinstance(sample, RowSample) or not (sample.responses.linked or sample.responses.run):
        return answering
    asked = [
        (sample.answers[rows] != NOT_ASKED).mean(axis=0) if len(rows) else answering[0] * np.nan
        for rows in grouped.members
    ]
    # A filter's blanks follow from earlier answers, which are compared themselves.
    filtered = [bool(question.ask_if) for question in sample.layout.questionnaire]
    return np.where(filtered, answering, np.nan_to_num(answering) * asked)
