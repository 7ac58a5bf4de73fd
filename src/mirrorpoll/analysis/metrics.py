"""The one table of metrics. Tables, comparisons and the report all read it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.analysis import scoring
from mirrorpoll.analysis.cells import Cells


@dataclass(frozen=True)
class Metric:
    """A score for one question in one group. `name` is its column in every table."""

    name: str
    label: str
    function: Callable[[Cells], NDArray[np.float64]]
    higher_is_better: bool
    source: str
    meaning: str


_ALL = (
    Metric(
        name="tvd",
        label="Total variation distance",
        function=scoring.tvd,
        higher_is_better=False,
        source="RADIUS",
        meaning="The share of simulated answers that must change for the two sides to match.",
    ),
    Metric(
        name="top_rank_match",
        label="Top rank match",
        function=scoring.top_rank_match,
        higher_is_better=True,
        source="RADIUS",
        meaning="Whether the model's commonest answer is one that could be people's commonest.",
    ),
    Metric(
        name="rank_correlation",
        label="Rank correlation",
        function=scoring.rank_correlation,
        higher_is_better=True,
        source="RADIUS",
        meaning="How alike the two sides rank the options: 1 the same, 0.5 unrelated, 0 reversed.",
    ),
    Metric(
        name="homogeneity",
        label="Distribution homogeneity",
        function=scoring.homogeneity,
        higher_is_better=True,
        source="RADIUS",
        meaning="Whether a chi-square test finds no difference, which small samples make likely.",
    ),
    Metric(
        name="msd",
        label="Mean squared difference",
        function=scoring.msd,
        higher_is_better=False,
        source="Credibility",
        meaning="The squared gap between the two average answers, on a scale from 0 to 1.",
    ),
    Metric(
        name="kl",
        label="Kullback-Leibler divergence",
        function=scoring.kl,
        higher_is_better=False,
        source="Credibility",
        meaning="How surprising people's answers are to someone who expects the model's, in nats.",
    ),
    Metric(
        name="jsd",
        label="Jensen-Shannon divergence",
        function=scoring.jsd,
        higher_is_better=False,
        source="RADIUS",
        meaning="How much one answer tells about which side gave it, from 0 to 0.69 nats.",
    ),
    Metric(
        name="wasserstein",
        label="Wasserstein distance",
        function=scoring.wasserstein,
        higher_is_better=False,
        source="RADIUS",
        meaning="How many scale steps the average answer must move for the two sides to match.",
    ),
    Metric(
        name="cramers_v",
        label="Cramér's V",
        function=scoring.cramers_v,
        higher_is_better=False,
        source="RADIUS",
        meaning="How strongly the answer depends on the side that gave it, from 0 to 1.",
    ),
    Metric(
        name="ks",
        label="Kolmogorov-Smirnov distance",
        function=scoring.ks,
        higher_is_better=False,
        source="Misalignment",
        meaning="The largest gap between the two sides' cumulative shares along the scale.",
    ),
)

METRICS = {metric.name: metric for metric in _ALL}


def score(cells: Cells) -> dict[str, NDArray[np.float64]]:
    """Every metric for every cell."""
    return {name: metric.function(cells) for name, metric in METRICS.items()}
