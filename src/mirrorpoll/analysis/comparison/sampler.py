"""Random samples for every cell, the same whatever the order of the groups and questions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mirrorpoll.analysis.comparison.layout import Layout
from mirrorpoll.stats.arrays import Floats, Indices, whole_size
from mirrorpoll.survey import Group


@dataclass(frozen=True, eq=False)
class Sampler:
    """Its arrays have the shape (draws, groups, questions, choices)."""

    layout: Layout
    order: Indices  # the flattened cells, sorted by name
    draws: int
    rng: np.random.Generator

    @classmethod
    def for_cells(
        cls, layout: Layout, groups: Sequence[Group], draws: int, rng: np.random.Generator
    ) -> "Sampler":
        by_name = np.array(sorted(range(len(groups)), key=groups.__getitem__))
        order = by_name[:, None] * len(layout.by_id) + layout.by_id
        return cls(layout, order.ravel(), draws, rng)

    @property
    def shape(self) -> tuple[int, ...]:
        questions, width = self.layout.offered.shape
        return self.draws, len(self.order) // questions, questions, width

    def sampled(self, shares: Floats, n: Floats) -> Floats:
        """The shares of `n` answers drawn from `shares`, or `shares` where `n` is not finite."""
        shares = np.broadcast_to(shares, self.shape)
        size = np.where(np.isnan(shares[0, ..., 0]), 0, whole_size(n))
        chances = np.nan_to_num(shares).reshape(self.draws, len(self.order), -1)[:, self.order]
        counts = self._placed(self.rng.multinomial(size.ravel()[self.order], chances))
        return np.where(size[..., None] > 0, counts / np.maximum(size, 1)[..., None], shares)

    def flat_dirichlet(self) -> Floats:
        flat = (self.draws, len(self.order), self.shape[-1])
        amounts = self._placed(self.rng.standard_exponential(flat)) * self.layout.offered
        return np.asarray(amounts / amounts.sum(axis=-1, keepdims=True))

    def _placed(self, in_order: Floats | Indices) -> Floats:
        placed = np.empty(in_order.shape)
        placed[:, self.order] = in_order
        return placed.reshape(self.shape)
