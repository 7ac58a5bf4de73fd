"""What a reader should know about each side."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mirrorpoll.analysis.cells import mean_of_defined
from mirrorpoll.analysis.remarks import Remarks
from mirrorpoll.analysis.result import SampleFacts
from mirrorpoll.analysis.samples import Sample
from mirrorpoll.analysis.settings import Settings
from mirrorpoll.analysis.tables import Scored
from mirrorpoll.stats.complex_samples import wilson_interval
from mirrorpoll.survey import NOT_ASKED, STATUSES, Counts, Responses, RunRecord, listing

_HIGH_NONRESPONSE = 0.2


def describe(sample: Sample, counts: Counts, settings: Settings) -> SampleFacts:
    responses, run = sample.responses, sample.responses.run
    low, high = wilson_interval(counts.shares, counts.n_eff)
    used = {
        role: column
        for role, column in responses.respondents.design_columns.items()
        if role != "weight" or settings.rules.weighted
    }
    probability = mean_of_defined(run.label_probability.ravel().astype(float)) if run else np.nan
    return SampleFacts(
        source=responses.source,
        respondents=_asked_anything(sample) if sample.has_rows else None,
        basis=sample.basis,
        design_columns=used,
        counts=counts,
        share_low=low,
        share_high=high,
        linked=responses.linked and sample.has_rows,
        steered=responses.respondents.steered_to is not None,
        run=run,
        label_probability=None if np.isnan(probability) else float(probability),
        health=_health(responses, run) if run else None,
    )


def _asked_anything(sample: Sample) -> int:
    return int((sample.answers != NOT_ASKED).any(axis=1).sum())


def _health(responses: Responses, run: RunRecord) -> pd.DataFrame:
    statuses = {str(status): (run.statuses == at).sum(axis=0) for at, status in enumerate(STATUSES)}
    probability = mean_of_defined(run.label_probability.astype(float), 0)
    return pd.DataFrame(
        {"question": responses.questionnaire.ids, **statuses, "label_probability": probability}
    )


def remark_on_blank_rows(sample: Sample, remarks: Remarks) -> None:
    rows = len(sample.answers)
    if sample.has_rows and (blank := rows - _asked_anything(sample)):
        remarks.note(
            f"Rows of {sample.name} that are blank on every question count nowhere: "
            f"{blank:,} of {rows:,}."
        )


def remark_on_cells(sample: Sample, scored: Scored, remarks: Remarks) -> None:
    """Sums up in sentences what the cells' own notes say one by one."""
    cells, name = scored.cells, sample.name
    ids = np.array(cells.layout.questionnaire.ids, dtype=object)
    no_people, no_model = (np.isnan(shares[..., 0]).all(axis=0) for shares in (cells.p, cells.q))
    if no_people.any():
        remarks.warn(f"No person answered {listing(ids[no_people])}, so nothing is compared there.")
    if (only_people := no_model & ~no_people).any():
        remarks.warn(
            f"There is no answer from {name} to {listing(ids[only_people])}, so nothing is "
            "compared there."
        )
    if (cells.compared & ~cells.tested).any():
        remarks.note("Shares without a sample size get distances, but no tests or verdicts.")
    if sparse := int(np.nansum(scored.columns["chi2_sparse"])):
        remarks.note(
            f"In {sparse:,} of the {cells.tested.sum():,} cells of {name} an expected count is "
            "below 5, which makes `p_chi2` and `homogeneity` unreliable. Verdicts do not use them."
        )
    silent = mean_of_defined(scored.columns["nonresponse_simulated"], 0)
    silent -= np.nan_to_num(mean_of_defined(scored.columns["nonresponse_human"], 0))
    high = (silent > _HIGH_NONRESPONSE) & ~no_model
    if high.any() and not cells.settings.includes_nonresponse:
        remarks.warn(
            f"The non-response of {name} is over {_HIGH_NONRESPONSE * 100:.0f} points above "
            f"people's on {listing(ids[high])}. Its shares there describe only the answers given."
        )
    personas = sample.responses.run.settings.get("personas") if sample.responses.run else None
    if (personas.get("kind") if isinstance(personas, Mapping) else personas) == "sample":
        remarks.note(
            "Personas drawn from the human sample make the two sides positively dependent, so the "
            "tests are conservative."
        )
