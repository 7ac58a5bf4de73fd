"""Recoding one sample's answers, weights and design onto the shared layout."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.analysis.comparison.count_table import CountedSample
from mirrorpoll.analysis.comparison.layout import Layout, Place
from mirrorpoll.analysis.comparison.log import DiagnosticLog
from mirrorpoll.analysis.comparison.probabilities import ShareSample
from mirrorpoll.analysis.comparison.rows import RowSample
from mirrorpoll.analysis.comparison.samples import Sample
from mirrorpoll.analysis.settings import Settings
from mirrorpoll.stats.arrays import Floats, Indices
from mirrorpoll.stats.complex_samples import merge_lonely_strata
from mirrorpoll.survey import (
    NO_ANSWER,
    NOT_ASKED,
    CountedResponses,
    Design,
    InputError,
    Responses,
    ShareResponses,
)

_BLOCK_ROWS = 512


def on_layout(
    responses: Responses, layout: Layout, settings: Settings, log: DiagnosticLog
) -> Sample:
    """Each form of answers gets its own kind of `Sample`, so that no analysis has to ask."""
    if isinstance(responses, CountedResponses):
        return CountedSample.of(responses, layout, log)
    columns = layout.places_of(responses.questionnaire)
    answers, shares, weights = _answers(responses, columns, layout), None, None
    if isinstance(responses, ShareResponses):
        shares = _shares(responses, columns, answers, layout)
    if settings.rules.weighted:
        weights = _weights(responses, columns, answers.shape[1], log)
    elif responses.weights is not None:
        log.warn(
            "weights-ignored",
            f"The {settings.conventions} conventions ignore the weights of {log.subject}.",
        )
    design = _design(responses.respondents.design, log)

    ids = responses.questionnaire.ids
    numbers = {
        at.shared: responses.numbers[ids[at.own]]
        for at in columns
        if ids[at.own] in responses.numbers
    }
    origin = _canonical_order(answers, shares, numbers, weights, design, layout)
    if weights is not None:
        origin = origin[weights[origin].any(axis=1)]
        weights = None if (weights[origin] == 1).all() else weights[origin]
    design = None if design is None else design.take(origin)
    numbers = {place: own[origin] for place, own in numbers.items()}
    rows = (responses, layout, log, origin, answers[origin], weights, design, numbers)
    return RowSample(*rows) if shares is None else ShareSample(*rows, shares[origin])


def _answers(responses: Responses, columns: list[Place], layout: Layout) -> NDArray[np.int16]:
    answers = np.full((len(responses), len(layout.questionnaire)), NOT_ASKED, dtype=np.int16)
    if not len(responses):
        return answers
    silent = responses.declined()
    # One look-up recodes an answer. A question's row holds what becomes of a refusal, of
    # NO_ANSWER, of NOT_ASKED, and then of each choice.
    lookup = np.full((len(columns), 3 + responses.questionnaire.width), NO_ANSWER, dtype=np.int16)
    for row, column in zip(lookup, columns, strict=True):
        row[: 3 + len(column.choices)] = [column.silence, NO_ANSWER, NOT_ASKED, *column.choices]
    starts = np.arange(len(columns)) * lookup.shape[1] + 3
    shared = np.array([column.shared for column in columns])
    for start in range(0, len(answers), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        answers[block, shared] = lookup.take(starts + responses.answers[block] - silent[block])
    return answers


def _shares(
    responses: ShareResponses, columns: list[Place], answers: NDArray[np.int16], layout: Layout
) -> Floats:
    shares: Floats = (answers[..., None] == np.arange(layout.width)).astype(np.float64)
    for column in columns:
        own = responses.shares[:, column.own, : len(column.choices)]
        given = np.nansum(own, axis=1) > 0
        own = np.nan_to_num(own[given])
        moves = column.choices[:, None] == np.arange(shares.shape[2])
        shares[given, column.shared] = own @ moves / own.sum(axis=1, keepdims=True)
    return shares


def _weights(
    responses: Responses, columns: list[Place], questions: int, log: DiagnosticLog
) -> Floats | None:
    if responses.weights is None or not len(responses):
        return None
    given = np.asarray(responses.weights, dtype=np.float64).reshape(len(responses), -1)
    asked = responses.answers != NOT_ASKED
    needed = asked if given.shape[1] > 1 else asked.any(axis=1, keepdims=True)
    usable = np.isfinite(given) & (given >= 0)
    where = responses.source or log.subject
    if column := responses.respondents.design_columns.get("weight"):
        where = f"{where}, column {column!r}"
    if len(bad := np.flatnonzero((needed & ~usable).any(axis=1))):
        raise InputError(
            f"{where}: {len(bad):,} of the weights are negative or missing, the first for "
            f"respondent {responses.attributes.index[bad[0]]}. Correct them, or set them to 0 to "
            "leave those rows out."
        )
    given = np.where(usable, given, 0)
    if not given.any():
        raise InputError(f"{where}: every weight is 0. Name another column, or none.")
    if dropped := int((needed.any(axis=1) & ~given.any(axis=1)).sum()):
        log.note(
            "zero-weights", f"Rows of {log.subject} with a weight of 0 are left out: {dropped:,}."
        )
    if given.shape[1] == 1:
        return np.asarray(given / given.max())
    weights = np.zeros((len(given), questions))
    weights[:, [column.shared for column in columns]] = given / given.max()
    return weights


def _design(design: Design | None, log: DiagnosticLog) -> Design | None:
    if design is None:
        return None
    sizes = design.clusters_in_stratum
    if len(sizes) == 1 or not (lonely := int((sizes == 1).sum())):
        return design
    log.warn(
        "lonely-strata",
        f"Strata of {log.subject} with a single cluster give no variance, so they are merged: "
        f"{lonely:,} of {len(sizes):,}.",
    )
    merged = merge_lonely_strata(sizes)
    in_stratum = np.bincount(merged, sizes, minlength=len(sizes)).astype(np.intp)
    return Design(merged[design.strata], design.clusters, in_stratum)


def _canonical_order(
    answers: NDArray[np.int16],
    shares: Floats | None,
    numbers: dict[int, Floats],
    weights: Floats | None,
    design: Design | None,
    layout: Layout,
) -> Indices:
    """Rows sorted by their content, so that a seed picks the same ones from a shuffled file."""
    digest = np.zeros(len(answers), dtype=np.uint64)
    by_question = np.asfortranarray(answers).T
    for question in layout.by_id:
        parts = [by_question[question].astype(np.uint64)]
        if shares is not None:
            parts.extend((shares[:, question].T * 2**30).astype(np.uint64))
        if question in numbers:
            parts.append(np.nan_to_num(numbers[question]).view(np.uint64))
        for part in parts:
            digest = (digest ^ part) * np.uint64(0x9E3779B97F4A7C15)
            digest ^= digest >> np.uint64(29)
    keys: list[NDArray[Any]] = [digest]
    if weights is not None:
        keys.append(weights.max(axis=1))
    if design is not None:
        # A row that is a cluster of its own is numbered by its place in the file.
        alone = np.bincount(design.clusters)[design.clusters] == 1
        keys += [design.strata, np.where(alone, -1, design.clusters)]
    return np.lexsort(keys[::-1])
