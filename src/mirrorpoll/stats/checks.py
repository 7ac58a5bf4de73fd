"""Validation of the statistics' arguments."""

import warnings
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from mirrorpoll.stats.arrays import Flags, Floats
from mirrorpoll.survey.errors import InputError, MirrorpollWarning


def as_numbers(values: ArrayLike, name: str) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"`{name}` must be numbers, in rows of equal length: {error}") from None


def as_counts(values: ArrayLike, name: str) -> Floats:
    """Counts with the options on the last axis. NaN marks an undefined cell."""
    counts = as_numbers(values, name)
    if counts.ndim == 0 or counts.shape[-1] == 0:
        raise InputError(f"`{name}` must hold one count for each option, such as [12, 30, 8].")
    wrong = (counts < 0) | np.isinf(counts)
    if wrong.any():
        raise InputError(
            f"`{name}` holds {counts[wrong][0]:g} at index {np.argwhere(wrong)[0].tolist()}. "
            "Give the number of answers for each option: finite, and not negative."
        )
    return counts


def as_pair(human: ArrayLike, simulated: ArrayLike) -> tuple[Floats, Floats]:
    """The two sides' counts, broadcast to one shape."""
    first, second = as_counts(human, "human"), as_counts(simulated, "simulated")
    if first.shape[-1] != second.shape[-1]:
        raise InputError(
            f"`human` has {first.shape[-1]} options and `simulated` has {second.shape[-1]}. "
            "Give both the same options on the last axis, with 0 for one that nobody chose."
        )
    _require_same_labels(human, simulated)
    try:
        shape = np.broadcast_shapes(first.shape, second.shape)
    except ValueError:
        raise InputError(
            f"`human` has shape {first.shape} and `simulated` has shape {second.shape}. "
            "The axes before the options must be equal or of length 1."
        ) from None
    return np.broadcast_to(first, shape), np.broadcast_to(second, shape)


def _require_same_labels(human: object, simulated: object) -> None:
    """pandas' `value_counts` sorts by frequency, which would silently pair different options."""
    first, second = getattr(human, "axes", []), getattr(simulated, "axes", [])
    for ours, theirs in zip(reversed(first), reversed(second), strict=False):
        if list(ours) != list(theirs) and set(ours) & set(theirs):
            raise InputError(
                "`human` and `simulated` have different labels, or the same in another order, and "
                "counts are paired by position. Line them up with `.reindex(..., fill_value=0)`."
            )


def fitted(values: ArrayLike, shape: tuple[int, ...], name: str) -> Floats:
    """An argument broadcast to the shape of the counts, or of their cells."""
    array = as_numbers(values, name)
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise InputError(f"`{name}` has shape {array.shape}; it must fit {shape}.") from None


def as_flags(values: ArrayLike, shape: tuple[int, ...], name: str) -> Flags:
    return np.asarray(fitted(values, shape, name) != 0)


def masked_pair(
    human: ArrayLike, simulated: ArrayLike, mask: ArrayLike | None
) -> tuple[Floats, Floats, Flags]:
    """Both sides with the options outside `mask` set to zero, and the mask."""
    first, second = as_pair(human, simulated)
    real = as_flags(True if mask is None else mask, first.shape, "mask")
    return np.where(real, first, 0.0), np.where(real, second, 0.0), real


def scaled_pair(
    human: ArrayLike, simulated: ArrayLike, positions: ArrayLike | None
) -> tuple[Floats, Floats, Floats]:
    """Both sides and their positions, sorted along the scale.

    Options whose position is NaN come last, with their counts set to zero.
    """
    first, second = as_pair(human, simulated)
    if positions is None:
        return first, second, np.arange(first.shape[-1], dtype=np.float64)
    places = as_numbers(positions, "positions")
    if places.shape[-1:] != first.shape[-1:]:
        raise InputError(f"`positions` must hold one number for each of {first.shape[-1]} options.")
    fitted(places, first.shape, "positions")
    if np.isinf(places).any():
        raise InputError("`positions` must be finite, or NaN for an option that is off the scale.")
    # Positions are nearly always in order already, so the counts are rarely copied.
    order = np.argsort(places, axis=-1, kind="stable")
    if (order != np.arange(first.shape[-1])).any():
        places = np.take_along_axis(places, order, -1)
        order = np.broadcast_to(order, first.shape)
        first, second = (np.take_along_axis(side, order, -1) for side in (first, second))
    off_scale = np.isnan(places)
    return np.where(off_scale, 0.0, first), np.where(off_scale, 0.0, second), places


def as_size(values: ArrayLike, name: str) -> Floats:
    """Sample sizes: infinite for exact shares, NaN where there are no answers."""
    sizes = as_numbers(values, name)
    if (sizes < 0).any():
        raise InputError(f"`{name}` is a sample size and cannot be negative.")
    return np.where(sizes > 0, sizes, np.nan)


def require_fraction(value: float, name: str) -> None:
    if not isinstance(value, Real) or not 0 < value < 1:
        raise InputError(f"`{name}` must be a number between 0 and 1, not {value!r}.")


def exact_cells(human: Floats, simulated: Floats, exact: ArrayLike) -> Flags:
    """A test's `exact` argument for each cell. Warns if a sampled side holds shares."""
    known = as_flags(exact, human.shape[:-1], "exact")
    warn_of_shares(human, "human", stacklevel=4)
    warn_of_shares(simulated, "simulated", known, stacklevel=4)
    return known


def warn_of_shares(
    counts: Floats, name: str, exact: ArrayLike = False, stacklevel: int = 3
) -> None:
    """Warn when a statistic that needs the sample size is plainly given shares."""
    totals = counts.sum(axis=-1)
    sampled = (totals > 0) & ~np.asarray(exact)
    if (np.abs(totals[sampled] - 1) < 0.03).all() and (counts[sampled] % 1 != 0).any():
        warnings.warn(
            f"`{name}` sums to 1, so it counts as one answer. "
            "If it holds shares, multiply them by the sample size.",
            MirrorpollWarning,
            stacklevel=stacklevel,
        )
