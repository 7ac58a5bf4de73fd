"""From a sample to its shares and effective sizes. Weights, strata and clusters end here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mirrorpoll.analysis.remarks import Remarks, group_listing
from mirrorpoll.analysis.samples import Sample, columns_in
from mirrorpoll.stats import complex_samples
from mirrorpoll.stats.arrays import Floats, Indices
from mirrorpoll.stats.complex_samples import Clusters
from mirrorpoll.survey import EVERYONE, NOT_ASKED, Basis, CountedResponses, Counts, Group

_FEW_CLUSTERS = 8


class Tally(NamedTuple):
    """One group's part of `Counts`, or several groups' along a first axis."""

    shares: Floats
    n: Floats
    n_eff: Floats
    nonresponse: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class SampleCounts(Counts):
    n_upper: Floats  # the size behind `tvd_upper`: `n_eff`, or less where clusters call for it


class _Table(NamedTuple):
    """A table of counts on the layout."""

    cells: Tally
    asked: Floats  # (groups, questions): the base of each non-response rate


def count(
    sample: Sample, groups: Sequence[Group], members: Sequence[Indices], remarks: Remarks
) -> SampleCounts:
    parts = {id(part): part for part in members}
    if not isinstance(sample.responses, CountedResponses):
        tallies = {key: _tally_rows(sample, rows) for key, rows in parts.items()}
        _warn_of_few_clusters(sample, groups, members, remarks)
    else:
        table = _table_on_layout(sample, sample.responses.counts)
        tallies = {key: _summed(table, places) for key, places in parts.items()}
        if not len(members[0]):
            tallies[id(members[0])] = _whole_table(sample, sample.responses.counts, table, remarks)
    cells = Tally(*map(np.stack, zip(*(tallies[id(part)] for part in members), strict=True)))
    n_upper = cells.n_eff
    if sample.design is not None and sample.basis is Basis.SAMPLED:
        sizes = {key: _worst_split(sample, rows, tallies[key]) for key, rows in parts.items()}
        n_upper = np.stack([sizes[id(part)] for part in members])
    return SampleCounts(tuple(groups), *cells, n_upper=n_upper)


def _ratio(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, np.nan)


def _tally_rows(sample: Sample, rows: Indices) -> Tally:
    clusters = sample.clusters_of(rows) if sample.design is not None and len(rows) else None
    blocks = [_tally_block(sample, rows, block, clusters) for block in sample.blocks(len(rows))]
    return Tally(*map(np.concatenate, zip(*blocks, strict=True)))


def _tally_block(sample: Sample, rows: Indices, block: slice, clusters: Clusters | None) -> Tally:
    weights, answers = sample.weights_of(rows, block), sample.answers[rows, block]
    totals = sample.totals(rows, block, weights)[0]
    shares = _ratio(totals, totals.sum(axis=-1, keepdims=True))
    if sample.weights is None and sample.shares is None:
        kish = n = totals.sum(axis=-1)
        asked = np.count_nonzero(answers != NOT_ASKED, axis=0).astype(np.float64)
    else:
        answered = answers >= 0 if sample.shares is None else sample.shares[rows, block].sum(-1)
        mass = weights * answered
        n = np.count_nonzero(mass, axis=0).astype(np.float64)
        kish = complex_samples.kish_size(mass.sum(axis=0), (mass**2).sum(axis=0))
        asked = (weights * (answers != NOT_ASKED)).sum(axis=0)
    nonresponse = 1 - _ratio((totals * sample.layout.substantive[block]).sum(axis=-1), asked)

    if sample.basis is Basis.EXACT:
        n_eff = np.full_like(n, np.inf)
    elif sample.basis is Basis.STATED:
        n_eff = np.full_like(n, np.nan)
    elif sample.shares is not None and len(rows):
        n_eff = _persona_size(sample, rows, block, clusters, shares, kish)
    elif sample.weights is not None or clusters is not None:
        variance = _share_variance(sample, rows, block, clusters, totals)
        n_eff = np.minimum(kish, complex_samples.rao_scott_size(shares, variance))
    else:
        n_eff = n
    # Rounding drops the last digits, which depend on the scale of the weights.
    return Tally(shares, n, np.where(n > 0, n_eff.round(9), 0), np.abs(nonresponse.round(12)))


def _share_variance(
    sample: Sample, rows: Indices, block: slice, clusters: Clusters | None, totals: Floats
) -> Floats:
    weights = sample.weights_of(rows, block)
    if clusters is not None:
        residuals = complex_samples.share_residuals(
            sample.totals(rows, block, weights, clusters.of_row)
        )
        return complex_samples.taylor_variance(residuals, clusters)
    # sum(w^2 (y - p)^2) / sum(w)^2, split into those who chose the option and the rest
    squares = sample.totals(rows, block, weights**2)[0]
    whole = totals.sum(axis=-1, keepdims=True)
    shares, others = _ratio(totals, whole), squares.sum(axis=-1, keepdims=True) - squares
    return _ratio(squares * (1 - shares) ** 2 + others * shares**2, whole**2)


def _worst_split(sample: Sample, rows: Indices, tally: Tally) -> Floats:
    clusters = sample.clusters_of(rows)
    if len(clusters) == len(rows):
        return tally.n_eff
    sizes = []
    for block in sample.blocks(len(rows)):
        totals = sample.totals(rows, block, sample.weights_of(rows, block), clusters.of_row)
        covariance = complex_samples.taylor_covariance(
            complex_samples.share_residuals(totals), clusters
        )
        sizes.append(complex_samples.worst_split_size(tally.shares[block], covariance))
    return np.minimum(tally.n_eff, np.concatenate(sizes).round(9))


def _persona_size(
    sample: Sample,
    rows: Indices,
    block: slice,
    clusters: Clusters | None,
    shares: Floats,
    kish: Floats,
) -> Floats:
    unit = np.arange(len(rows)) if clusters is None else clusters.of_row
    totals = sample.totals(rows, block, sample.weights_of(rows, block), unit)
    residuals, sizes = complex_samples.share_residuals(totals), totals.sum(axis=-1)
    if clusters is None:
        covariance = complex_samples.outer_sum(residuals)
    else:
        covariance = complex_samples.taylor_covariance(residuals, clusters)
        # Asking a persona again repeats its probabilities, so it still counts once.
        kish = complex_samples.kish_size(sizes.sum(axis=0), (sizes**2).sum(axis=0))
    personas = np.count_nonzero(sizes, axis=0).astype(np.float64)
    # Personas who are all certain of one option may be a near-unanimous sample, not a constant.
    measurable = (personas >= complex_samples.FEWEST_PERSONAS) & ((shares > 0).sum(axis=-1) > 1)
    return np.where(measurable, complex_samples.persona_size(shares, covariance, personas), kish)


def _warn_of_few_clusters(
    sample: Sample, groups: Sequence[Group], members: Sequence[Indices], remarks: Remarks
) -> None:
    if sample.design is None:
        return
    few = [
        group
        for group, rows in zip(groups, members, strict=True)
        if len(np.unique(sample.design.clusters[rows])) < min(_FEW_CLUSTERS, len(rows) / 2)
    ]
    if few:
        remarks.warn(
            f"In {group_listing(few)}, the rows of {sample.name} lie in fewer than {_FEW_CLUSTERS} "
            "clusters. That is too few to measure how alike a cluster's answers are, so tests and "
            "intervals there may be too sure."
        )


def _table_on_layout(sample: Sample, counts: Counts) -> _Table:
    """A table's own groups, with its questions and choices moved onto the layout."""
    shape = (len(counts.groups), *sample.layout.offered.shape)
    amounts, base, effective = np.zeros(shape), np.zeros(shape[:2]), np.zeros(shape[:2])
    nonresponse, asked = np.full(shape[:2], np.nan), np.zeros(shape[:2])
    for column in columns_in(sample.layout, sample.responses):
        own = column.own
        shares = np.nan_to_num(counts.shares[:, own, : len(column.choices)])
        silent = np.nan_to_num(counts.nonresponse[:, own])
        moved = shares @ (column.choices[:, None] == np.arange(shape[2]))
        answering = (moved * sample.layout.substantive[column.shared]).sum(axis=-1)
        listed = shares.any(axis=-1) | (silent > 0)
        nonresponse[listed, column.shared] = (1 - answering * (1 - silent))[listed]
        asked[:, column.shared] = np.nan_to_num(_ratio(counts.n[:, own], 1 - silent))
        if column.silence >= 0:
            moved[:, column.silence] += np.nan_to_num(_ratio(silent, 1 - silent))
        amounts[:, column.shared] = moved
        base[:, column.shared], effective[:, column.shared] = counts.n[:, own], counts.n_eff[:, own]
    kept = amounts.sum(axis=-1)
    n, n_eff = (
        np.multiply(size, kept, out=np.zeros_like(kept), where=kept > 0).round(9)
        for size in (base, effective)
    )
    cells = Tally(_ratio(amounts, kept[..., None]), n, n_eff, np.abs(nonresponse.round(12)))
    return _Table(cells, asked)


def _summed(table: _Table, places: Indices) -> Tally:
    """Several of a table's groups as one. Without their sizes they cannot be added."""
    if len(places) == 1:
        return Tally(*(array[places[0]] for array in table.cells))
    shares, n, n_eff, nonresponse = (array[places] for array in table.cells)
    totals, asked = (np.nan_to_num(shares) * n[..., None]).sum(axis=0), table.asked[places]
    known = ~np.isnan(n).any(axis=0)
    rate = _ratio(np.nansum(nonresponse * asked, axis=0), asked.sum(axis=0))
    return Tally(
        _ratio(totals, totals.sum(axis=-1, keepdims=True)),
        np.where(known, n.sum(axis=0), 0),
        np.where(known, n_eff.sum(axis=0), 0),
        np.where(known, rate.round(12), np.nan),
    )


def _whole_table(sample: Sample, counts: Counts, table: _Table, remarks: Remarks) -> Tally:
    """The whole sample of a table that lists only subgroups: the fullest attribute's sum."""
    attributes = np.array([group.attribute for group in counts.groups])
    sums = {
        str(name): _summed(table, np.flatnonzero(attributes == name))
        for name in np.unique(attributes)
    }
    fullest = max(sums, key=lambda name: np.nansum(sums[name].n))
    if np.nansum(sums[fullest].n) > 0:
        remarks.note(
            f"The counts of {sample.name} have no group {EVERYONE.name!r}, so the whole sample is "
            f"the sum of the groups of {fullest}."
        )
        return sums[fullest]
    remarks.note(
        f"The shares of {sample.name} have no group {EVERYONE.name!r} and no `n` by which to add "
        "their groups, so the whole sample is not compared."
    )
    return _summed(table, np.empty(0, dtype=np.intp))
