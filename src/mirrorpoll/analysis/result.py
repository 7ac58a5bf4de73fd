"""What an evaluation holds. The report draws from these and computes no statistic.

In every table an undefined value is NaN, and `note` gives the reason ("" when there is nothing to
say). The whole sample has `attribute` and `group` "all" and comes first. A table that does not
apply has its columns and no rows.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirrorpoll.analysis.settings import Settings
from mirrorpoll.survey import Basis, Counts, Group, Questionnaire, RunRecord

VERDICTS = ("equivalent", "inconclusive", "different")

BASELINES = {
    "perfect": "A simulator that answers exactly as these people do: sampling noise alone.",
    "population": "The whole sample's shares given for every subgroup: what steering must beat.",
    "normal": "A bell over the options, centred on the middle one.",
    "uniform": "Every option equally often.",
    "random": "Shares drawn at random for each question.",
}


@dataclass(frozen=True, eq=False)
class SampleFacts:
    """One side of a comparison.

    `counts` has the result's own groups and questions, and its last axis follows the choices of
    the result's questionnaire. Its `nonresponse` is the whole rate, compared or not.
    """

    source: str
    respondents: int | None  # rows that are weighted and not wholly blank; None for counts
    basis: Basis
    design_columns: Mapping[str, str]  # under `weight`, `strata` and `psu`, where used
    counts: Counts
    # (groups, questions, choices): the 95% Wilson interval of each share at the effective size.
    # NaN without a size, and equal to the share where that is exact.
    share_low: NDArray[np.float64]
    share_high: NDArray[np.float64]
    linked: bool = True  # whether a row's answers come from one respondent
    steered: bool = False  # whether each row stands for one group only
    run: RunRecord | None = None
    label_probability: float | None = None  # mean over the run's answers, where it is known
    # With a run, one row per question: question, a count under each status, label_probability
    health: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class Correlations:
    """Correlations between ordered questions in the whole sample. A dropped pair is NaN."""

    question_ids: tuple[str, ...]
    human: NDArray[np.float64]
    simulated: NDArray[np.float64]
    constant: tuple[str, ...]  # questions that the model always answers alike


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """People against one or more simulators. "The metrics" are the names in `METRICS`.

    questions: one row per simulator, attribute, group, question, in that order and complete, so
        a simulator's rows reshape to (groups, questions). No baselines. n_human, n_simulated,
        n_eff_human, n_eff_simulated (infinite when exact), the metrics, tvd_floor, tvd_upper,
        p_chi2, chi2_sparse, p_permutation, p_adjusted, ks_reject, entropy_human,
        entropy_simulated, nonresponse_human, nonresponse_simulated, respondents_needed (for a
        perfect simulator's 80% chance of `equivalent`; infinite when none will do), verdict
        (missing where there is no test), note. Yes-or-no columns hold 1, 0 or NaN.
    summary: one row per simulator, attribute, group; simulators first, then baselines.
        baseline (bool), baseline_kind (a key of `BASELINES`, else ""), baseline_for (the
        simulator whose sample sizes it has, else ""), questions (how many were compared), the
        means over questions of n_human, n_simulated, n_eff_human, n_eff_simulated, the metrics,
        tvd_floor, tvd_upper, entropy_* and nonresponse_*; tvd_low, tvd_high,
        interval_approximate (bool), rejection_rate, ks_rejection_rate; equivalent, inconclusive,
        different, untested (numbers of questions); perfect_equivalence_rate (the share of
        questions on which a perfect simulator of this size would earn `equivalent`);
        respondents_needed (for it to earn that on 80% of them; NaN when the people are too
        few); note. Baseline rows have the metrics' means only, and `population` has no row for
        the whole sample. The first simulator's baselines are named `uniform` and so on, a later
        one's `uniform (NAME)`: select them by baseline_kind and baseline_for.
    question_summary: one row per simulator, question. groups (subgroups tested), rejection_rate,
        ks_rejection_rate (over subgroups), tvd, wasserstein (means over subgroups, or the whole
        sample's where there are none), entropy_human (the whole sample's), note.
    structure: one row per simulator, attribute, group. n_human, n_simulated, pairs, norm_human,
        norm_simulated, distance, distance_floor, distance_debiased, p_value, frobenius,
        constant_questions (a number), note.
    comparisons: one row per simulator, other, metric, for each ordered pair of simulators and
        each simulator against its baselines. baseline (bool), baseline_kind, scope ("all", or
        "subgroups" when each question's mean over subgroups is compared, as for `population`),
        questions, difference (simulator less other), low, high (at 1 - alpha), p_value,
        p_adjusted, outcome ("better", "worse" or "unclear", by p_adjusted), note.
    convergence: one row per simulator, attribute, group, respondents. tvd, msd, kl (means over
        random orders), tvd_low, tvd_high (the middle 90% of orders), tvd_floor, exact (bool: a
        flat line).
    metric_correlations: one row per model ("all" first), metric, other, among msd, kl and
        distance. n, pearson, p_pearson, spearman, p_spearman, note.
    language_match: one row per model, prompt, decoding, scope ("all groups" or "groups with a
        prompt language"), metric. n, correlation (negative: closer in the group's own language),
        p_value, note.
    entropy_correlations: one row per simulator, metric (rejection_rate, ks_rejection_rate,
        wasserstein), against entropy_human. n, pearson, p_pearson, spearman, p_spearman, note.
    order_effects: one row per simulator, question that was shown in several orders. n, effect
        (how much an option's share rises when it is listed first), low, high, p_value, note.
    """

    # As compared: both sides' questions and options. Non-response is among a question's
    # `choices` only when it is included.
    questionnaire: Questionnaire
    groups: tuple[Group, ...]
    settings: Settings
    humans: SampleFacts
    simulators: Mapping[str, SampleFacts]
    questions: pd.DataFrame
    summary: pd.DataFrame
    question_summary: pd.DataFrame
    structure: pd.DataFrame
    comparisons: pd.DataFrame
    convergence: pd.DataFrame
    metric_correlations: pd.DataFrame
    language_match: pd.DataFrame
    entropy_correlations: pd.DataFrame
    order_effects: pd.DataFrame
    correlations: Mapping[str, Correlations]  # for the simulators whose structure is defined
    notes: tuple[str, ...]  # what was assumed or left out, the readers' notes included
    warnings: tuple[str, ...]  # what may mislead, likewise

    def __repr__(self) -> str:
        return (
            f"<Evaluation of {', '.join(self.simulators)}: {len(self.questionnaire):,} questions, "
            f"{len(self.groups):,} groups>"
        )

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that apply, by the stem of their file."""
        always = ("questions", "summary", "question_summary", "structure", "comparisons")
        optional = (
            "convergence",
            "metric_correlations",
            "language_match",
            "entropy_correlations",
            "order_effects",
        )
        names = [*always, *(name for name in optional if len(getattr(self, name)))]
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True, eq=False, repr=False)
class GroupComparison:
    """Groups of people against each other.

    table: one row per attribute, group, other, for each ordered pair of different groups within
        an attribute. n, n_other (mean answers a question), questions, the means over questions of
        tvd, tvd_floor, msd and kl (`group` takes the humans' place); pairs, norm, norm_other,
        distance, distance_floor, note.
    """

    questionnaire: Questionnaire
    groups: tuple[Group, ...]
    settings: Settings
    humans: SampleFacts
    table: pd.DataFrame
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        return (
            f"<GroupComparison: {len(self.groups) - 1:,} groups, "
            f"{len(self.questionnaire):,} questions>"
        )

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables by the stem of their file."""
        return {"groups": self.table}
