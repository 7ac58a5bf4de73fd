"""The figures that a result has data for, by name, each drawn when it is asked for."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from mirrorpoll.analysis.result import Evaluation, GroupComparison
from mirrorpoll.report.group_findings import splits
from mirrorpoll.report.views import AnyResult, Simulator, ranked
from mirrorpoll.survey.wording import known

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_Painters = dict[str, Callable[[], "Figure"]]


class Figures(Mapping[str, "Figure"]):
    """Each look-up draws a new figure. The names are safe as file names."""

    def __init__(self, painters: _Painters) -> None:
        self._painters = painters

    def __getitem__(self, name: str) -> "Figure":
        from mirrorpoll.report.plots.style import paper_style

        with paper_style():
            return self._painters[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._painters

    def __iter__(self) -> Iterator[str]:
        return iter(self._painters)

    def __len__(self) -> int:
        return len(self._painters)

    def __repr__(self) -> str:
        return f"<Figures: {', '.join(self)}>"


def figures(result: AnyResult, *, most_simulators: int | None = None) -> Figures:
    """All figures, or with `most_simulators` only the closest ones' own."""
    if isinstance(result, GroupComparison):
        return Figures(_group_painters(result))
    simulators = ranked(result)
    painters = _overview_painters(result, simulators)
    endings = dict(zip(result.simulators, _slugs(result.simulators), strict=True))
    for simulator in simulators[:most_simulators]:
        ending = f"-{endings[simulator.name]}" if len(simulators) > 1 else ""
        painters |= {name + ending: paint for name, paint in _own_painters(simulator).items()}
    return Figures(painters)


def _overview_painters(result: Evaluation, simulators: Sequence[Simulator]) -> _Painters:
    from mirrorpoll.report.plots import overview

    painters: _Painters = {}
    if known(simulators[0].overall["tvd"]):
        painters["ranking"] = partial(overview.ranking, simulators)
    if any(simulator.converges for simulator in simulators):
        painters["convergence"] = partial(overview.convergence, simulators)
    table = result["metric_correlations"]
    if len(simulators) > 1 and table["pearson"][table["model"] == "all"].notna().any():
        painters["metric_correlations"] = partial(overview.metric_correlations, result)
    if result["language_match"]["correlation"].notna().any():
        painters["language_match"] = partial(overview.language_match, result)
    return painters


def _own_painters(simulator: Simulator) -> _Painters:
    from mirrorpoll.report.plots import conclusions, detail

    gaps = simulator.own(simulator.result["gaps"])
    has_gaps = bool(((gaps["sd_human"] > 0) & gaps["gap_simulated"].notna()).any())
    applies = {
        detail.shares: known(simulator.overall["tvd"]),
        detail.verdicts: simulator.tested_in_subgroups,
        detail.rejection_rates: simulator.tested_in_subgroups,
        detail.entropy: simulator.has_entropy_plot,
        detail.structure: simulator.name in simulator.result.correlations,
        conclusions.spreads: simulator.means["sd_ratio"].notna().any(),
        conclusions.gaps: has_gaps,
        conclusions.effects: has_gaps,
        conclusions.regressions: bool(simulator.result.settings.regress),
        conclusions.twins: simulator.persons["accuracy"].notna().any(),
    }
    return {paint.__name__: partial(paint, simulator) for paint in applies if applies[paint]}


def _group_painters(result: GroupComparison) -> _Painters:
    from mirrorpoll.report.plots.matrices import matrices

    drawn = [split for split in splits(result) if split.measures]
    slugs = _slugs(split.attribute for split in drawn)
    return {
        f"groups-{slug}": partial(matrices, split) for split, slug in zip(drawn, slugs, strict=True)
    }


def _slugs(names: Iterable[str]) -> list[str]:
    """Names that every file system accepts and tells apart."""
    slugs: list[str] = []
    for name in names:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        stem = re.sub(r"[^a-z0-9]+", "-", plain)[:100].strip("-") or "unnamed"
        slug, copies = stem, 1
        while slug in slugs:
            copies += 1
            slug = f"{stem}-{copies}"
        slugs.append(slug)
    return slugs
