"""What a reader should know about a condition's answers before trusting them."""

import numpy as np

from mirrorpoll.simulation.answers.sheet import AnswerSheet
from mirrorpoll.simulation.interview import FAILURES_BEFORE_MOVING_ON
from mirrorpoll.simulation.store import ReplyLog
from mirrorpoll.survey import (
    NOT_ASKED,
    STATUSES,
    Responses,
    RunRecord,
    ShareResponses,
    Status,
    listing,
    percentage,
)

_LOST_SHARE = 0.05  # of replies without an answer, from which the rest may be a biased sample
_RETRIED_SHARE = 0.1
_LITTLE_PROBABILITY = 0.5
_ANSWERS_TO_SEE_COLLAPSE = 10
_MOST_BACKEND_WARNINGS = 5
_WITHOUT_ANSWER = (Status.REFUSED, Status.UNREADABLE, Status.TRUNCATED)


def status_summary(run: RunRecord) -> str:
    """`12 refused, 3 unreadable`: the statuses other than answered and skipped."""
    counts = run.status_counts()
    return ", ".join(f"{counts[s]:,} {s}" for s in (*_WITHOUT_ANSWER, Status.FAILED) if counts[s])


def notes(responses: Responses, sheet: AnswerSheet) -> list[str]:
    said = []
    if responses.run and 0 < _lost_share(responses.run) < _LOST_SHARE:
        said.append(f"A few questions got no answer ({status_summary(responses.run)}).")
    if sheet.retried and not _often_retried(responses, sheet):
        said.append(_retries(sheet))
    if sheet.trimmed:
        said.append(
            f"{sheet.trimmed:,} conversations filled the model's context and lost their oldest "
            "turns. Personas were kept."
        )
    if sheet.reach is not None:
        said.append("Questions with `ask_if` are weighted by each respondent's chance of them.")
    return said


def warnings(responses: Responses, sheet: AnswerSheet, log: ReplyLog, owed: int) -> list[str]:
    said = log.remarks("warning")[:_MOST_BACKEND_WARNINGS]
    if owed:
        said.append(f"The run is unfinished: {owed:,} respondents have questions left.")
    if sheet.abandoned:
        said.append(
            f"{sheet.abandoned:,} questions failed in {FAILURES_BEFORE_MOVING_ON} runs, "
            "so their conversations went on without them."
        )
    if _often_retried(responses, sheet):
        said.append(f"{_retries(sheet)} If those replies leaned one way, the shares are skewed.")
    if undescribed := _without_profile(log):
        said.append(f"{undescribed:,} respondents are left out: the model wrote them no profile.")
    if run := responses.run:
        said += _lost_replies(run) + _collapse(responses, run) + _little_probability(responses, run)
        if run.usage.cost is not None and not run.usage.prompt_tokens and log.has_replies():
            said.append("The backend counts no tokens, so the cost is unknown and has no limit.")
    weighed = int(np.isfinite(sheet.label_probability).sum())
    if weighed and sheet.unlisted / weighed > 0.01:
        said.append(
            "Labels missing from the server's list of likely tokens count as 0, though they may "
            f"hold {percentage(sheet.unlisted / weighed)} of the probability on average."
        )
    return said


def _retries(sheet: AnswerSheet) -> str:
    return f"{sheet.retried:,} questions were asked again after a reply with no answer."


def _often_retried(responses: Responses, sheet: AnswerSheet) -> bool:
    return sheet.retried > _RETRIED_SHARE * int((responses.answers != NOT_ASKED).sum())


def _lost_share(run: RunRecord) -> float:
    counts = run.status_counts()
    lost = sum(counts[status] for status in _WITHOUT_ANSWER)
    return lost / max(1, lost + counts[Status.ANSWERED])


def _lost_replies(run: RunRecord) -> list[str]:
    if (share := _lost_share(run)) < _LOST_SHARE:
        return []
    cut_off = (run.statuses == STATUSES.index(Status.TRUNCATED)).mean() >= _LOST_SHARE
    return [
        f"{percentage(share)} of the replies hold no answer ({status_summary(run)}) and are left "
        f"out, so the rest may be unrepresentative.{' Raise `max_tokens`.' if cut_off else ''}"
    ]


def _collapse(responses: Responses, run: RunRecord) -> list[str]:
    if run.settings["decoding"] != "sample" or isinstance(responses, ShareResponses):
        return []
    collapsed = [
        question.id
        for question, column in zip(responses.questionnaire, responses.answers.T, strict=True)
        if len(given := column[column >= 0]) >= _ANSWERS_TO_SEE_COLLAPSE
        and given.min() == given.max()
        and len(question.choices) > 1
    ]
    if not collapsed:
        return []
    return [
        f"The sampled answers collapse to one value on {len(collapsed)} of "
        f"{len(responses.questionnaire)} questions ({listing(collapsed, 5)}). "
        "Check that `temperature` and `top_p` leave room, and that the backend samples."
    ]


def _little_probability(responses: Responses, run: RunRecord) -> list[str]:
    known = np.isfinite(run.label_probability).sum(axis=0)
    means = np.nansum(run.label_probability, axis=0) / np.maximum(known, 1)
    low = np.flatnonzero((known > 0) & (means < _LITTLE_PROBABILITY))
    if not len(low):
        return []
    names = listing((responses.questionnaire.ids[place] for place in low), 5)
    return [
        f"The labels hold little probability, {percentage(means[low].mean())} on average, on "
        f"{len(low)} questions ({names}): the model would rather have said something else. "
        "Try other `labels`, another `cue` template or a stronger model."
    ]


def _without_profile(log: ReplyLog) -> int:
    query = "SELECT count(position) FROM respondents WHERE condition = ? AND profile = ''"
    return int(log.database.execute(query, [log.condition]).fetchone()[0])
