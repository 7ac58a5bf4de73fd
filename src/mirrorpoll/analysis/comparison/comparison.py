"""People and their simulators, lined up, divided into groups and counted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar, cast

from mirrorpoll.analysis.comparison.bands import in_bands
from mirrorpoll.analysis.comparison.blanks import beside_people
from mirrorpoll.analysis.comparison.cells import Cells
from mirrorpoll.analysis.comparison.grouping import form_groups
from mirrorpoll.analysis.comparison.layout import Layout, shared_layout
from mirrorpoll.analysis.comparison.log import DiagnosticLog
from mirrorpoll.analysis.comparison.means import Means
from mirrorpoll.analysis.comparison.recoding import on_layout
from mirrorpoll.analysis.comparison.samples import Sample, SampleCounts
from mirrorpoll.analysis.settings import Settings
from mirrorpoll.stats.arrays import Indices
from mirrorpoll.survey import Group, Responses

Outcome = TypeVar("Outcome")


@dataclass(frozen=True, eq=False)
class GroupedSample:
    sample: Sample
    members: list[Indices]  # the sample's rows in each group
    counts: SampleCounts

    @cached_property
    def means(self) -> Means:
        return self.sample.means(self.members, self.counts)


@dataclass(frozen=True, eq=False)
class Comparison:
    layout: Layout
    groups: tuple[Group, ...]  # the whole sample first
    humans: GroupedSample
    simulators: Mapping[str, GroupedSample]
    settings: Settings
    log: DiagnosticLog
    _done: dict[object, object] = field(default_factory=dict, init=False)

    @cached_property
    def cells(self) -> dict[str, Cells]:
        """Each simulator's shares beside people's, shaped (groups, questions, choices)."""
        human = self.humans.counts
        return {
            name: Cells(
                *(human.shares, own.counts.shares, human.n_eff, own.counts.n_eff),
                layout=self.layout,
                settings=self.settings,
                greedy=own.sample.is_greedy,
                unweighted=human.unweighted,
            )
            for name, own in self.simulators.items()
        }

    def once(self, analysis: Callable[["Comparison"], Outcome]) -> Outcome:
        """What an analysis gives, computed only once however many others build on it."""
        if analysis not in self._done:
            self._done[analysis] = analysis(self)
        return cast(Outcome, self._done[analysis])


def line_up(
    humans: Responses, simulators: Mapping[str, Responses], by: Sequence[str], settings: Settings
) -> Comparison:
    log = DiagnosticLog()
    humans, *banded = in_bands([humans, *simulators.values()], weighted=settings.rules.weighted)
    simulators = dict(zip(simulators, banded, strict=True))
    given = [(humans, log), *((responses, log.of(name)) for name, responses in simulators.items())]
    for responses, own_log in given:
        own = responses.diagnostics if own_log is log else beside_people(responses, humans)
        own_log.add(*responses.questionnaire.diagnostics, *own)
    layout = shared_layout(humans, simulators, settings, log)
    samples = [on_layout(responses, layout, settings, own_log) for responses, own_log in given]
    for sample in samples:
        sample.note_blank_rows()
    groups, members = form_groups(samples, [*(by or humans.own_attributes), *settings.reference])
    people, *models = (
        GroupedSample(sample, rows, sample.count(groups, rows))
        for sample, rows in zip(samples, members, strict=True)
    )
    named = dict(zip(simulators, models, strict=True))
    return Comparison(layout, groups, people, named, settings, log)
