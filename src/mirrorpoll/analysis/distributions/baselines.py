"""What simple rules score at a simulator's sample sizes: the yardsticks for its metrics."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from mirrorpoll.analysis.columns import Columns, mean_of_defined
from mirrorpoll.analysis.comparison import (
    Cells,
)
from mirrorpoll.analysis.comparison.layout import Layout
from mirrorpoll.analysis.comparison.sampler import Sampler
from mirrorpoll.analysis.distributions.metrics import score
from mirrorpoll.stats.arrays import Floats
from mirrorpoll.survey import Group

BASELINES = {
    "perfect": "A simulator that answers exactly as these people do: sampling noise alone.",
    "population": "The whole sample's shares given for every subgroup: what steering must beat.",
    "normal": "A bell over the options, centred on the middle one.",
    "uniform": "Every option equally often.",
    "random": "Shares drawn at random for each question.",
}

# A baseline is a mean over draws and questions, so a long survey needs few draws.
_DRAWN_CELLS = 10_000
_MOST_DRAWS = 100


def score_baselines(cells: Cells, groups: Sequence[Group]) -> dict[str, Columns]:
    """Each baseline's mean metrics, (groups, questions), on the cells that the simulator has."""
    draws = int(np.clip(_DRAWN_CELLS // cells.compared.size, 1, _MOST_DRAWS))
    scores = {}
    for kind in BASELINES:
        if kind == "population" and len(groups) == 1:
            continue
        sampler = Sampler.for_cells(
            cells.layout, groups, draws, cells.settings.rng("baseline", kind)
        )
        drawn = _drawn(kind, replace(cells, greedy=False), sampler)
        scores[kind] = {name: mean_of_defined(values, 0) for name, values in score(drawn).items()}
    scores["perfect"]["tvd"] = cells.floor
    return scores


def baseline_name(kind: str, simulator: str, simulators: Collection[str]) -> str:
    first = simulator == next(iter(simulators))
    return kind if first and kind not in simulators else f"{kind} ({simulator})"


def _drawn(kind: str, cells: Cells, sampler: Sampler) -> Cells:
    offered, applies, human = cells.layout.offered, cells.compared, cells.p
    if kind == "perfect":
        applies = cells.tested & (cells.n1 > 1)
        human, shares = sampler.sampled(cells.p, cells.n1), sampler.sampled(cells.p, cells.n2)
    elif kind == "population":
        applies = applies & (np.arange(len(applies)) > 0)[:, None]
        shares = sampler.sampled(cells.p[0], cells.n2)
    elif kind == "normal":
        shares = sampler.sampled(_bell(cells.layout), cells.n2)
    elif kind == "random":
        shares = sampler.sampled(sampler.flat_dirichlet(), cells.n2)
    else:
        shares = (offered / offered.sum(axis=-1, keepdims=True))[None, None]
    return replace(cells, p=human, q=np.where(applies[..., None], shares, np.nan))


def _bell(layout: Layout) -> Floats:
    """A normal curve over the options in scale order, centred, with deviation max(k / 4, 1)."""
    k = layout.offered.sum(axis=-1, keepdims=True)
    place = np.argsort(np.argsort(layout.positions, axis=-1, kind="stable"), axis=-1)
    height = np.exp(-0.5 * ((place - (k - 1) / 2) / np.maximum(k / 4, 1)) ** 2) * layout.offered
    return np.asarray(height / height.sum(axis=-1, keepdims=True))
