"""Each cell's metrics, tests and verdict."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirrorpoll import stats
from mirrorpoll.analysis.cells import Cells
from mirrorpoll.analysis.counting import SampleCounts
from mirrorpoll.analysis.metrics import score
from mirrorpoll.analysis.remarks import reasons
from mirrorpoll.stats.equivalence import respondents_needed, tvd_upper
from mirrorpoll.stats.multiplicity import benjamini_hochberg

# Columns of a table as arrays, here of the shape (groups, questions)
Columns = dict[str, NDArray[Any]]


def judge(cells: Cells, human: SampleCounts, simulated: SampleCounts) -> Columns:
    """One simulator's columns of the table of questions."""
    assert human.nonresponse is not None and simulated.nonresponse is not None
    scores, settings = score(cells), cells.settings
    upper = tvd_upper(scores["tvd"], human.n_upper, simulated.n_upper, settings.alpha)
    columns: Columns = {
        "n_human": human.n,
        "n_simulated": simulated.n,
        "n_eff_human": human.n_eff,
        "n_eff_simulated": simulated.n_eff,
        "tvd": scores["tvd"],
        "tvd_floor": cells.floor,
        "tvd_upper": cells.if_tested(upper),
        **scores,
        **_tests(cells),
        "entropy_human": stats.entropy(cells.p),
        "entropy_simulated": stats.entropy(cells.q),
        "nonresponse_human": human.nonresponse,
        "nonresponse_simulated": simulated.nonresponse,
        "respondents_needed": respondents_needed(
            cells.p, cells.n1, settings.margin, settings.alpha
        ),
    }
    columns["verdict"] = _verdicts(cells, columns)
    columns["note"] = _notes(cells, columns)
    return columns


def _tests(cells: Cells) -> Columns:
    settings = cells.settings
    human = np.where(cells.tested[..., None], cells.human, np.nan)
    permutation = stats.permutation_test(
        human, cells.simulated, n_resamples=settings.resamples, rng=settings.seed, exact=cells.exact
    )
    ks = stats.ks_test(
        human,
        cells.simulated,
        alpha=settings.alpha,
        exact=cells.exact,
        positions=cells.ks_positions,
    )
    return {
        "ks_reject": np.where(np.isnan(ks.pvalue), np.nan, ks.reject),
        "p_chi2": cells.if_tested(cells.chi_square.pvalue),
        "chi2_sparse": cells.if_tested(cells.chi_square.sparse),
        "p_permutation": permutation.pvalue,
        "p_adjusted": benjamini_hochberg(permutation.pvalue),
    }


def _verdicts(cells: Cells, columns: Columns) -> NDArray[np.object_]:
    verdicts = np.full(cells.tested.shape, None, dtype=object)
    verdicts[cells.tested] = "inconclusive"
    verdicts[columns["p_adjusted"] <= cells.settings.alpha] = "different"
    verdicts[columns["tvd_upper"] < cells.settings.margin] = "equivalent"
    return verdicts


def _notes(cells: Cells, columns: Columns) -> NDArray[np.object_]:
    compared, tested, has_scale = cells.compared, cells.tested, cells.layout.has_scale
    impossible = ((cells.p > 0) & (cells.q == 0)).any(axis=-1)
    return reasons(
        (np.isnan(cells.p[..., 0]), "no human answers"),
        (np.isnan(cells.q[..., 0]), "no simulated answers"),
        (compared & ~np.isfinite(cells.n1), "the human shares have no sample size, so no tests"),
        (compared & np.isnan(cells.n2), "the simulated shares have no sample size, so no tests"),
        (tested & np.isnan(cells.floor), "one human answer gives no noise floor"),
        (compared & ~has_scale, "the options have no order, so no metrics along a scale"),
        (compared & has_scale & np.isnan(columns["msd"]), "one side gave only non-response"),
        (tested & cells.exact, "the simulated shares are exact, so no Cramér's V"),
        (
            tested & cells.exact & impossible,
            "people gave an answer that the model never gives, so p is 0",
        ),
        (
            np.isinf(columns["kl"]),
            "KL is infinite: people gave an answer whose simulated share is 0",
        ),
    )
