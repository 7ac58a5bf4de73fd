"""The steps of an evaluation, in order."""

import warnings
from collections.abc import Mapping, Sequence

from mirrorpoll.analysis import correlations, tables
from mirrorpoll.analysis.baselines import score_baselines
from mirrorpoll.analysis.cells import Cells
from mirrorpoll.analysis.comparisons import comparisons_table
from mirrorpoll.analysis.convergence import convergence_table
from mirrorpoll.analysis.counting import SampleCounts, count
from mirrorpoll.analysis.facts import describe, remark_on_blank_rows, remark_on_cells
from mirrorpoll.analysis.grouping import Grouping, form_groups
from mirrorpoll.analysis.intervals import tvd_intervals
from mirrorpoll.analysis.layout import shared_layout
from mirrorpoll.analysis.order_effects import order_effects_table
from mirrorpoll.analysis.outlook import respondents_needed
from mirrorpoll.analysis.remarks import Remarks
from mirrorpoll.analysis.result import Evaluation
from mirrorpoll.analysis.samples import Sample, line_up
from mirrorpoll.analysis.settings import Settings
from mirrorpoll.analysis.structure import structure_table
from mirrorpoll.analysis.verdicts import judge
from mirrorpoll.survey import Basis, InputError, MirrorpollWarning, Responses

DEFAULTS = Settings()


def evaluate(
    humans: Responses,
    simulators: Mapping[str, Responses],
    *,
    by: Sequence[str] = (),
    settings: Settings = DEFAULTS,
) -> Evaluation:
    """Compares each simulator with the people, in the whole sample and in each group of `by`."""
    if not simulators:
        raise InputError(
            "There is nothing to compare the people with. Give at least one simulator."
        )
    with warnings.catch_warnings():
        # The statistics warn of counts that look like shares, as one persona's rightly do.
        warnings.simplefilter("ignore", MirrorpollWarning)
        return _evaluate(humans, simulators, by, settings)


def prepare(
    humans: Responses,
    simulators: Mapping[str, Responses],
    by: Sequence[str],
    settings: Settings,
    remarks: Remarks,
) -> tuple[list[Sample], Grouping, list[SampleCounts]]:
    """Every side lined up, grouped and counted, the humans first."""
    sides = [("the human sample", humans), *((repr(name), s) for name, s in simulators.items())]
    for _, side in sides:
        remarks.adopt(side)
    layout = shared_layout(humans, simulators, settings, remarks)
    samples = [line_up(name, side, layout, settings, remarks) for name, side in sides]
    for sample in samples:
        remark_on_blank_rows(sample, remarks)
    grouping = form_groups(samples, by, remarks)
    counts = [
        count(sample, grouping.groups, members, remarks)
        for sample, members in zip(samples, grouping.members, strict=True)
    ]
    return samples, grouping, counts


def _evaluate(
    humans: Responses, simulators: Mapping[str, Responses], by: Sequence[str], settings: Settings
) -> Evaluation:
    remarks = Remarks()
    samples, grouping, (human_counts, *counts) = prepare(humans, simulators, by, settings, remarks)
    people, models = samples[0], dict(zip(simulators, samples[1:], strict=True))
    groups, sides = grouping.groups, list(zip(models.items(), counts, strict=True))

    scored = {name: _score(sample, human_counts, own, settings) for (name, sample), own in sides}
    for name, sample in models.items():
        remark_on_cells(sample, scored[name], remarks)
    cells = {name: own.cells for name, own in scored.items()}
    intervals = tvd_intervals(samples, grouping, list(cells.values()))
    needed = respondents_needed(human_counts, settings)
    summary = tables.summary_table(scored, groups, intervals, needed)
    question_summary = tables.question_summary_table(scored)
    structure, matrices = structure_table(people, models, grouping, settings, remarks)
    points = correlations.condition_points(summary, structure, simulators)
    language_match = correlations.language_match(points, settings, remarks)
    return Evaluation(
        questionnaire=people.layout.questionnaire,
        groups=groups,
        settings=settings,
        humans=describe(people, human_counts, settings),
        simulators={name: describe(sample, own, settings) for (name, sample), own in sides},
        questions=tables.questions_table(scored, groups),
        summary=summary,
        question_summary=question_summary,
        structure=structure,
        comparisons=comparisons_table(scored, settings.alpha),
        convergence=convergence_table(models, grouping, cells),
        metric_correlations=correlations.metric_correlations(points),
        language_match=language_match,
        entropy_correlations=correlations.entropy_correlations(question_summary),
        order_effects=order_effects_table(models, settings.alpha),
        correlations=matrices,
        notes=tuple(remarks.notes),
        warnings=tuple(remarks.warnings),
    )


def _score(
    sample: Sample, human: SampleCounts, simulated: SampleCounts, settings: Settings
) -> tables.Scored:
    cells = Cells(
        *(human.shares, simulated.shares, human.n_eff, simulated.n_eff),
        layout=sample.layout,
        settings=settings,
        greedy=_is_greedy(sample),
    )
    baselines = score_baselines(cells, human.groups)
    return tables.Scored(cells, judge(cells, human, simulated), baselines)


def _is_greedy(sample: Sample) -> bool:
    run = sample.responses.run
    said = run is not None and run.settings.get("decoding") == "greedy"
    return sample.basis is Basis.EXACT and (said or sample.shares is None)
