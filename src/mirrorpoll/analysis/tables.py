"""The tables of questions and their summaries by group and by question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirrorpoll.analysis.baselines import baseline_name
from mirrorpoll.analysis.cells import Cells, finite, mean_of_defined
from mirrorpoll.analysis.metrics import METRICS
from mirrorpoll.analysis.outlook import perfect_rate
from mirrorpoll.analysis.remarks import reasons
from mirrorpoll.analysis.result import VERDICTS
from mirrorpoll.analysis.verdicts import Columns
from mirrorpoll.stats.arrays import Floats
from mirrorpoll.survey import Group

_SIZES = ("n_human", "n_simulated", "n_eff_human", "n_eff_simulated")
_INFINITE_KL = "KL is infinite on some question"


@dataclass(frozen=True, eq=False)
class Scored:
    """One simulator's cells and its baselines', as arrays of the shape (groups, questions)."""

    cells: Cells
    columns: Columns
    baselines: Mapping[str, Columns]

    @property
    def rejected(self) -> Floats:
        """1 where the permutation test rejects at the unadjusted alpha."""
        return self.cells.if_tested(self.columns["p_permutation"] <= self.cells.settings.alpha)


def questions_table(scored: Mapping[str, Scored], groups: Sequence[Group]) -> pd.DataFrame:
    frames = []
    for name, own in scored.items():
        ids = own.cells.layout.questionnaire.ids
        keys = {key: np.repeat(values, len(ids)) for key, values in _keys(groups).items()}
        keys["question"] = np.tile(np.array(ids, dtype=object), len(groups))
        columns = own.columns | {"kl": finite(own.columns["kl"])}
        flat = {column: values.ravel() for column, values in columns.items()}
        frames.append(pd.DataFrame({"simulator": name, **keys, **flat}))
    return pd.concat(frames, ignore_index=True)


def summary_table(
    scored: Mapping[str, Scored],
    groups: Sequence[Group],
    intervals: Sequence[Columns],
    needed: Floats,
) -> pd.DataFrame:
    frames = [
        _summary_rows(name, "", "", groups, _summary(own, interval, needed))
        for (name, own), interval in zip(scored.items(), intervals, strict=True)
    ]
    for name, own in scored.items():
        for kind, scores in own.baselines.items():
            label = baseline_name(kind, name, scored)
            rows = _summary_rows(label, kind, name, groups, _baseline_summary(scores))
            frames.append(rows.iloc[1:] if kind == "population" else rows)
    return pd.concat(frames, ignore_index=True)


def question_summary_table(scored: Mapping[str, Scored]) -> pd.DataFrame:
    frames = []
    for name, own in scored.items():
        columns, tested = own.columns, own.cells.tested[1:].sum(axis=0)
        has_subgroups = len(own.cells.tested) > 1
        scope = slice(1, None) if has_subgroups else slice(None)
        means = {key: mean_of_defined(columns[key][scope], 0) for key in ("tvd", "wasserstein")}
        compared = ~np.isnan(means["tvd"])
        frame = {
            "simulator": name,
            "question": own.cells.layout.questionnaire.ids,
            "groups": tested,
            "rejection_rate": mean_of_defined(own.rejected[1:], 0),
            "ks_rejection_rate": mean_of_defined(columns["ks_reject"][1:], 0),
            **means,
            "entropy_human": columns["entropy_human"][0],
            "note": reasons(
                (~compared, "not answered on both sides"),
                (
                    compared & (tested == 0),
                    "rejection rates are over subgroups, and none was tested",
                ),
                (compared & np.isnan(means["wasserstein"]), "no answers along a scale"),
                (np.isnan(columns["entropy_human"][0]), "no human answers for the whole sample"),
            ),
        }
        frames.append(pd.DataFrame(frame))
    return pd.concat(frames, ignore_index=True)


def _keys(groups: Sequence[Group]) -> Columns:
    return {
        "attribute": np.array([group.attribute for group in groups], dtype=object),
        "group": np.array([group.name for group in groups], dtype=object),
    }


def _summary_rows(
    name: str, kind: str, simulator: str, groups: Sequence[Group], columns: Columns
) -> pd.DataFrame:
    labels = {"baseline": bool(kind), "baseline_kind": kind, "baseline_for": simulator}
    return pd.DataFrame({"simulator": name, **_keys(groups), **labels, **columns})


def _summary(own: Scored, interval: Columns, needed: Floats) -> Columns:
    cells, columns = own.cells, own.columns

    def means(*names: str) -> Columns:
        return {n: mean_of_defined(np.where(cells.compared, columns[n], np.nan)) for n in names}

    summary: Columns = {
        "questions": cells.compared.sum(axis=-1),
        **{n: mean_of_defined(np.where(columns[n] > 0, columns[n], np.nan)) for n in _SIZES},
        **means("tvd"),
        **interval,
        **means("tvd_floor", "tvd_upper", *METRICS, "entropy_human", "entropy_simulated"),
        **{n: mean_of_defined(columns[n]) for n in ("nonresponse_human", "nonresponse_simulated")},
        "rejection_rate": mean_of_defined(own.rejected),
        "ks_rejection_rate": mean_of_defined(columns["ks_reject"]),
        **{verdict: (columns["verdict"] == verdict).sum(axis=-1) for verdict in VERDICTS},
        "untested": (~cells.tested).sum(axis=-1),
        "perfect_equivalence_rate": perfect_rate(cells.p, cells.n1, cells.n2, cells.settings),
        "respondents_needed": needed,
    }
    return summary | {"note": _summary_notes(cells, summary), "kl": finite(summary["kl"])}


def _summary_notes(cells: Cells, summary: Columns) -> np.ndarray:
    some, tested = cells.compared.any(axis=-1), cells.tested.any(axis=-1)
    unsized = (cells.compared & ~cells.tested).any(axis=-1)
    return reasons(
        (~some, "no question was answered on both sides"),
        (some & ~cells.compared.all(axis=-1), "some questions were not answered on both sides"),
        (unsized, "shares without a sample size have no tests, floor or interval"),
        (some & ~unsized & np.isnan(summary["tvd_high"]), "one respondent gives no interval"),
        (some & np.isnan(summary["msd"]), "no answers along a scale"),
        (tested & np.isnan(summary["cramers_v"]), "exact shares have no Cramér's V"),
        (np.isinf(summary["kl"]), _INFINITE_KL),
        (
            tested & np.isnan(summary["respondents_needed"]),
            "too few people for any number of respondents to show equivalence on most questions",
        ),
    )


def _baseline_summary(scores: Columns) -> Columns:
    means = {name: mean_of_defined(values) for name, values in scores.items()}
    questions = np.count_nonzero(~np.isnan(scores["tvd"]), axis=-1)
    note = reasons(
        (questions > 0, "a baseline has means only, where its simulator has them"),
        (questions == 0, "needs answers, and for `perfect` sample sizes, on both sides"),
        (np.isinf(means["kl"]), _INFINITE_KL),
    )
    return {
        "questions": questions,
        **means,
        "kl": finite(means["kl"]),
        "interval_approximate": np.zeros(len(questions), dtype=bool),
        "note": note,
    }
