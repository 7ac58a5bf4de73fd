"""The same regression on people and on each simulator: weighted least squares, sandwich errors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mirrorpoll.analysis.comparison import Comparison, RowSample, Sample
from mirrorpoll.analysis.effects.outcomes import Effects, tests, with_outcomes
from mirrorpoll.analysis.effects.terms import UnfitError, Variable
from mirrorpoll.analysis.formula import Formula, Term
from mirrorpoll.stats.arrays import Floats
from mirrorpoll.stats.complex_samples import kish_size, taylor_variance
from mirrorpoll.survey import EVERYONE, Basis, InputError

INTERCEPT = "Intercept"
_COLUMNS = (
    *("simulator", "attribute", "group", "formula", "term", "n_human", "n_simulated"),
    *("estimate_human", "se_human", "low_human", "high_human"),
    *("estimate_simulated", "se_simulated", "low_simulated", "high_simulated"),
    *("p_human", "p_simulated", "p_difference", "p_adjusted", "outcome", "note"),
)


class _Fit(NamedTuple):
    effects: Effects
    n: int
    # The outcome's standard deviation, over the term's own if that is a quantity
    sd: Floats


def regressions(comparison: Comparison) -> pd.DataFrame:
    """One row per simulator, formula and term, for the whole sample."""
    frames: dict[str, list[pd.DataFrame]] = {name: [] for name in comparison.simulators}
    for formula, variables, human in fit_people(comparison):
        terms = [INTERCEPT, *(term for variable in variables[1:] for term in variable.terms)]
        for name, model in comparison.simulators.items():
            try:
                fit, note = _fit(model.sample, variables), ""
            except UnfitError as reason:
                fit = _Fit(Effects(*np.full((4, len(terms)), np.nan)), 0, human.sd)
                note = f"not fitted to the simulator, since {reason}"
                text = f"{formula.text!r} cannot be fitted to {model.sample.name}, since {reason}."
                model.sample.log.warn("regression-unfitted", text)
            tested = tests(human.effects, fit.effects, human.sd)
            tested["p_difference"][0] = np.nan
            columns = {
                **{"simulator": name, "attribute": EVERYONE.attribute, "group": EVERYONE.name},
                **{
                    "formula": formula.text,
                    "term": terms,
                    "n_human": human.n,
                    "n_simulated": fit.n,
                },
                **human.effects.columns("estimate", "human"),
                **fit.effects.columns("estimate", "simulated"),
                **tested,
                "note": [note or "an intercept is no effect", *[note] * (len(terms) - 1)],
            }
            frames[name].append(pd.DataFrame(columns))
    alpha = comparison.settings.alpha
    tables = [with_outcomes(pd.concat(own), "estimate", alpha) for own in frames.values() if own]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return table.reindex(columns=list(_COLUMNS))


def fit_people(comparison: Comparison) -> list[tuple[Formula, list[Variable], _Fit]]:
    """Each formula with its variables, the outcome first. Raises if the data do not suit it."""
    humans, fitted = comparison.humans.sample, []
    for formula in comparison.settings.formulas:
        try:
            if not isinstance(humans, RowSample):
                raise UnfitError("a table of counts has no respondents")
            terms = (Term(formula.outcome), *formula.terms)
            variables = [Variable.of(term, humans, comparison.settings) for term in terms]
            if len(variables[0].terms) != 1:
                raise UnfitError(f"{formula.outcome!r} is neither ordered nor a choice of two")
            fitted.append((formula, variables, _fit(humans, variables)))
        except (UnfitError, InputError) as reason:
            since = f", since {reason}." if isinstance(reason, UnfitError) else f". {reason}"
            raise InputError(f"{formula.text!r} cannot be fitted to the people{since}") from None
    return fitted


def _fit(sample: Sample, variables: Sequence[Variable]) -> _Fit:
    sample = _with_suitable_rows(sample, variables)
    outcome, *predictors = (variable.columns(sample) for variable in variables)
    if constant := [
        v.name for v, own in zip(variables[1:], predictors, strict=True) if not own.size
    ]:
        raise UnfitError(f"{constant[0]!r} never varies")
    x = np.column_stack([np.ones(len(outcome)), *predictors])
    question = variables[0].question or 0
    weights = sample.weights_of(np.arange(len(x)), slice(question, question + 1))[:, 0]
    rows = np.flatnonzero(~np.isnan(x).any(axis=1) & ~np.isnan(outcome[:, 0]) & (weights > 0))
    x, y, weights = x[rows], outcome[rows, 0], weights[rows] / weights[rows].sum()
    size = float(kish_size(weights.sum(), (weights**2).sum()))
    if size < x.shape[1] + 1:
        raise UnfitError(f"only {len(rows):,} rows have all its values, for {x.shape[1]} terms")

    # Standardised terms keep a year or an income from drowning the others in rounding error.
    centre, scale = weights @ x, np.sqrt(weights @ (x - weights @ x) ** 2)
    centre[0], scale[0] = 0, 1
    terms = [INTERCEPT, *(term for variable in variables[1:] for term in variable.terms)]
    if constant := [term for term, own in zip(terms[1:], x.T[1:], strict=True) if not np.ptp(own)]:
        raise UnfitError(f"{constant[0]!r} never varies among the rows that have all its values")
    z = (x - centre) / scale
    _refuse_collinear(z * np.sqrt(weights)[:, None], terms)
    back = np.diag(1 / scale)
    back[0, 1:] = -centre[1:] / scale[1:]
    # Each coefficient is a weighted sum of the outcomes, with these weights.
    influence = (back @ np.linalg.solve(z.T @ (z * weights[:, None]), z.T * weights)).T
    # Measured from one of its values, an outcome that never varies gives exact zeros.
    estimate = (y - y[0]) @ influence
    residuals = y - y[0] - x @ estimate
    estimate[0] += y[0]

    clusters = sample.clusters_of(np.arange(len(sample.origin)))
    totals = np.zeros((len(clusters), len(terms)))
    np.add.at(totals, clusters.of_row[rows], influence * residuals[:, None])
    variance = taylor_variance(totals, clusters)
    # As with gaps, a rare level that happens to answer alike must not seem certain.
    if_even = (weights @ residuals**2) * size / (size - len(terms)) * (influence**2).sum(axis=0)
    used = np.unique(clusters.of_row[rows])
    freedom = min(size - len(terms), max(len(used) - len(np.unique(clusters.stratum[used])), 1))
    quantity = [False, *(v.is_quantity for v in variables[1:] for _ in v.terms)]
    sd = np.sqrt(weights @ (y - weights @ y) ** 2) / np.where(quantity, scale, 1)
    effects = Effects(
        estimate, variance, np.maximum(variance, if_even), np.full(len(terms), freedom)
    )
    return _Fit(effects, len(rows), sd)


def _with_suitable_rows(sample: Sample, variables: Sequence[Variable]) -> RowSample:
    basis, asked = sample.responses.basis, [v for v in variables if v.question is not None]
    if not isinstance(sample, RowSample) or basis in (Basis.EXACT, Basis.STATED):
        raise UnfitError("its shares do not come from individual respondents")
    if len(asked) > 1 and not sample.responses.linked:
        raise UnfitError("without individual personas or memory, a row is not one respondent")
    if basis is Basis.PROBABILITIES and any(
        v is not variables[0] or not v.is_quantity for v in asked
    ):
        raise UnfitError("probabilities can be the outcome, but not a term")
    return sample


def _refuse_collinear(z: Floats, terms: Sequence[str]) -> None:
    unexplained = np.abs(np.diag(np.linalg.qr(z, mode="r")))
    if len(dependent := np.flatnonzero(unexplained < 1e-7)):
        raise UnfitError(
            f"its terms are collinear: {terms[dependent[0]]!r} follows from those before it"
        )
