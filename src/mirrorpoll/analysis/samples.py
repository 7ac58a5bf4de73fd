"""One side's answers, rewritten onto the shared layout."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.analysis.layout import SILENCE, Layout
from mirrorpoll.analysis.options import choice_places
from mirrorpoll.analysis.remarks import Remarks
from mirrorpoll.analysis.settings import Settings
from mirrorpoll.stats.arrays import Floats, Indices
from mirrorpoll.stats.complex_samples import Clusters, merge_lonely_strata
from mirrorpoll.survey import (
    NO_ANSWER,
    NOT_ASKED,
    Basis,
    CountedResponses,
    Design,
    InputError,
    Responses,
    ShareResponses,
    match_key,
)

_BLOCK_ELEMENTS = 4_000_000
_BLOCK_ROWS = 512


@dataclass(frozen=True, eq=False)
class Column:
    """Where one of a side's own questions, and each of its choices, lies in the layout."""

    own: int
    shared: int
    choices: NDArray[np.int16]  # NO_ANSWER for a choice that is not compared
    silence: int  # where a missing code or a refusal goes


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows with a weight above zero, in an order that the file's own order does not change."""

    name: str  # for sentences
    responses: Responses
    layout: Layout
    origin: Indices  # each row's place in `responses`
    answers: NDArray[np.int16]
    shares: Floats | None  # (rows, questions, choices); what a row lacks of 1 is non-response
    weights: Floats | None  # (rows, 1), or (rows, questions); at most 1
    design: Design | None

    @property
    def basis(self) -> Basis:
        return self.responses.basis

    @property
    def has_rows(self) -> bool:
        return not isinstance(self.responses, CountedResponses)

    def weights_of(self, rows: Indices, questions: slice = slice(None)) -> Floats:
        shape = (len(rows), len(range(*questions.indices(self.answers.shape[1]))))
        if self.weights is None:
            return np.broadcast_to(1.0, shape)
        own = questions if self.weights.shape[1] > 1 else slice(None)
        return np.broadcast_to(self.weights[rows, own], shape)

    def clusters_of(self, rows: Indices) -> Clusters:
        if self.design is None:
            return Clusters.independent(len(rows))
        design = self.design.take(rows)
        return Clusters.of_domain(design.strata, design.clusters, design.clusters_in_stratum)

    def blocks(self, rows: int) -> Iterator[slice]:
        """Runs of questions, short enough that an array over rows and choices stays small."""
        questions, width = self.layout.offered.shape
        step = max(1, _BLOCK_ELEMENTS // (max(rows, 1) * width))
        return (slice(start, start + step) for start in range(0, questions, step))

    def totals(
        self, rows: Indices, questions: slice, weights: Floats, unit: Indices | None = None
    ) -> Floats:
        """Weighted answers summed within each unit: (units, questions, choices)."""
        unit = np.zeros(len(rows), dtype=np.intp) if unit is None else unit
        units, asked, width = (
            unit.max(initial=0) + 1,
            weights.shape[1],
            self.layout.offered.shape[1],
        )
        if self.shares is not None:
            amounts = (self.shares[rows, questions] * weights[..., None]).ravel()
            slots = (unit[:, None] * (asked * width) + np.arange(asked * width)).ravel()
            sums = np.bincount(slots, amounts, minlength=units * asked * width)
            return np.asarray(sums, dtype=np.float64).reshape(units, asked, width)
        # The two negative answers fall into slots of their own, which are then cut off.
        width += 2
        slots = unit[:, None] * (asked * width) + (np.arange(asked) * width + 2)
        slots += self.answers[rows, questions]
        sums = np.bincount(
            slots.ravel(),
            None if self.weights is None else weights.ravel(),
            minlength=units * asked * width,
        )
        return sums.reshape(units, asked, width)[..., 2:].astype(np.float64)


def columns_in(layout: Layout, responses: Responses) -> Iterator[Column]:
    shared = {match_key(name): place for place, name in enumerate(layout.questionnaire.ids)}
    for own, question in enumerate(responses.questionnaire):
        place = shared[match_key(question.id)]
        target = layout.questionnaire.questions[place]
        places = choice_places(target)
        choices = [places.get(match_key(choice.code), NO_ANSWER) for choice in question.choices]
        silence = len(target.options) if target.nonresponse == (SILENCE,) else NO_ANSWER
        yield Column(own, place, np.array(choices, dtype=np.int16), silence)


def line_up(
    name: str, responses: Responses, layout: Layout, settings: Settings, remarks: Remarks
) -> Sample:
    columns = list(columns_in(layout, responses))
    answers = _answers(responses, columns, layout)
    shares = _shares(responses, columns, answers, layout)
    weights = None
    if settings.rules.weighted:
        weights = _weights(name, responses, columns, answers.shape[1], remarks)
    elif responses.weights is not None:
        remarks.warn(f"The {settings.conventions} conventions ignore the weights of {name}.")
    design = _design(name, responses.respondents.design, remarks)

    origin = _canonical_order(answers, shares, weights, design, layout)
    if weights is not None:
        origin = origin[weights[origin].any(axis=1)]
        weights = weights[origin]
    return Sample(
        name,
        responses,
        layout,
        origin,
        answers[origin],
        None if shares is None else shares[origin],
        None if weights is None or (weights == 1).all() else weights,
        None if design is None else design.take(origin),
    )


def _answers(responses: Responses, columns: list[Column], layout: Layout) -> NDArray[np.int16]:
    answers = np.full((len(responses), len(layout.questionnaire)), NOT_ASKED, dtype=np.int16)
    if not len(responses):
        return answers
    silent = responses.declined()
    # For each of the side's questions: a choice not to answer, the two negative answers, choices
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
    responses: Responses, columns: list[Column], answers: NDArray[np.int16], layout: Layout
) -> Floats | None:
    if not isinstance(responses, ShareResponses) or responses.basis is Basis.SAMPLED:
        return None
    shares: Floats = (answers[..., None] == np.arange(layout.offered.shape[1])).astype(np.float64)
    for column in columns:
        own = responses.shares[:, column.own, : len(column.choices)]
        given = np.nansum(own, axis=1) > 0
        own = np.nan_to_num(own[given])
        moves = column.choices[:, None] == np.arange(shares.shape[2])
        shares[given, column.shared] = own @ moves / own.sum(axis=1, keepdims=True)
    return shares


def _weights(
    name: str, responses: Responses, columns: list[Column], questions: int, remarks: Remarks
) -> Floats | None:
    if responses.weights is None or not len(responses):
        return None
    given = np.asarray(responses.weights, dtype=np.float64).reshape(len(responses), -1)
    asked = responses.answers != NOT_ASKED
    needed = asked if given.shape[1] > 1 else asked.any(axis=1, keepdims=True)
    usable = np.isfinite(given) & (given >= 0)
    where = responses.source or name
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
        remarks.note(f"Rows of {name} with a weight of 0 are left out: {dropped:,}.")
    if given.shape[1] == 1:
        return np.asarray(given / given.max())
    weights = np.zeros((len(given), questions))
    weights[:, [column.shared for column in columns]] = given / given.max()
    return weights


def _design(name: str, design: Design | None, remarks: Remarks) -> Design | None:
    if design is None:
        return None
    sizes = design.clusters_in_stratum
    if len(sizes) == 1 or not (lonely := int((sizes == 1).sum())):
        return design
    remarks.warn(
        f"Strata of {name} with a single cluster give no variance, so they are merged: "
        f"{lonely:,} of {len(sizes):,}."
    )
    merged = merge_lonely_strata(sizes)
    in_stratum = np.bincount(merged, sizes, minlength=len(sizes)).astype(np.intp)
    return Design(merged[design.strata], design.clusters, in_stratum)


def _canonical_order(
    answers: NDArray[np.int16],
    shares: Floats | None,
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
