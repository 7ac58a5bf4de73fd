"""Comparing answers, whether they are in hand or still in files and run folders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mirrorpoll import analysis, defaults, formats
from mirrorpoll.analysis.settings import Settings
from mirrorpoll.formats import Source, questionnaires
from mirrorpoll.study import simulating
from mirrorpoll.study.caveats import warn_caller
from mirrorpoll.study.result import GroupResult, Result
from mirrorpoll.survey import InputError, Responses


def evaluate(
    humans: Responses,
    simulated: Responses | Mapping[str, Responses],
    *,
    by: str | Sequence[str] | None = (),
    alpha: float = defaults.ALPHA,
    margin: float = defaults.MARGIN,
    resamples: int = defaults.RESAMPLES,
    seed: int = defaults.SEED,
    nonresponse: str | None = None,
    conventions: str = defaults.CONVENTIONS,
    group_languages: Mapping[str, str | Sequence[str]] | None = None,
) -> Result:
    """Compare people with one or more simulators, in the whole sample and in each group.

    Parameters
    ----------
    humans : Responses
        The people's answers.
    simulated : Responses or mapping of str to Responses
        One simulator, which is then called "model", or several by name.
    by : str or sequence of str, optional
        The columns that form groups. `"sex:party"` crosses two.
    alpha : float, default 0.05
        The significance level.
    margin : float, default 0.10
        The largest total variation distance that counts as a match.
    resamples : int, default 9999
        The most that a permutation test draws.
    seed : int, default 0
        One seed gives one result.
    nonresponse : {"exclude", "include"}, optional
        Whether options such as "Don't know" are compared. The conventions set the default.
    conventions : {"standard", "radius", "misalignment", "llm-survey-eval"}
        Whose formulas to follow.
    group_languages : mapping of str to str or sequence of str, optional
        Each group's own languages, to test whether asking in them helps.

    Returns
    -------
    Result

    Raises
    ------
    InputError
        If the samples share no question, or an argument is invalid.

    Examples
    --------
    >>> import pandas as pd
    >>> import mirrorpoll as mp
    >>> people = mp.read_responses(pd.DataFrame({"trust": [1] * 300 + [2] * 700}))
    >>> model = mp.read_responses(pd.DataFrame({"trust": [1] * 100 + [2] * 100}))
    >>> mp.evaluate(people, model).questions[["question", "tvd", "verdict"]]
      question  tvd    verdict
    0    trust  0.2  different
    """
    settings = Settings(
        alpha, margin, resamples, seed, nonresponse, conventions, group_languages or {}
    )
    simulators = dict(simulated) if isinstance(simulated, Mapping) else {"model": simulated}
    known = _known_warnings(humans, *simulators.values())
    result = Result(analysis.evaluate(humans, simulators, by=_names(by), settings=settings))
    warn_caller(result.warnings, known=known)
    return result


def compare_groups(
    humans: Responses,
    *,
    by: str | Sequence[str],
    seed: int = defaults.SEED,
    nonresponse: str | None = None,
    conventions: str = defaults.CONVENTIONS,
) -> GroupResult:
    """Compare groups of people with each other: the yardstick for a simulator's distances.

    Parameters
    ----------
    humans : Responses
        The people's answers.
    by : str or sequence of str
        The columns that form groups. Each column's groups are compared in pairs.
    seed : int, default 0
        One seed gives one result.
    nonresponse : {"exclude", "include"}, optional
        Whether options such as "Don't know" are compared. The conventions set the default.
    conventions : {"standard", "radius", "misalignment", "llm-survey-eval"}
        Whose formulas to follow.

    Returns
    -------
    GroupResult

    Examples
    --------
    >>> import pandas as pd
    >>> import mirrorpoll as mp
    >>> table = pd.DataFrame({"sex": list("FFFFMMMM"), "trust": [1, 1, 1, 2, 1, 2, 2, 2]})
    >>> people = mp.read_responses(table, attributes=["sex"])
    >>> mp.compare_groups(people, by="sex").groups[["group", "other", "tvd"]]
      group other  tvd
    0     F     M  0.5
    1     M     F  0.5
    """
    settings = Settings(seed=seed, nonresponse=nonresponse, conventions=conventions)
    known = _known_warnings(humans)
    result = GroupResult(analysis.compare_groups(humans, by=_names(by), settings=settings))
    warn_caller(result.warnings, known=known)
    return result


@dataclass(frozen=True)
class FileComparison:
    """What the `evaluate` and `groups` commands share."""

    humans: Source
    settings: Settings
    by: Sequence[str] = ()
    questionnaire: Path | None = None
    missing: Sequence[str] = ()
    encoding: str | None = None

    def against(self, simulated: Sequence[tuple[str | None, Source]]) -> Result:
        """Evaluate files and run folders, each under its given name or its stem."""
        humans, simulators = self._read(_named_sources(simulated))
        return Result(analysis.evaluate(humans, simulators, by=self.by, settings=self.settings))

    def between_groups(self) -> GroupResult:
        humans, _ = self._read({})
        return GroupResult(analysis.compare_groups(humans, by=self.by, settings=self.settings))

    def _read(self, simulated: Mapping[str, Source]) -> tuple[Responses, dict[str, Responses]]:
        questionnaire = None
        if self.questionnaire is not None:
            questionnaire = questionnaires.read_questionnaire(
                self.questionnaire, encoding=self.encoding
            )
        humans = replace(self.humans, missing=self.missing, encoding=self.encoding)
        return formats.read_together(humans, simulated, questionnaire, by=self.by)


def _named_sources(simulated: Sequence[tuple[str | None, Source]]) -> dict[str, Source]:
    named: dict[str, Source] = {}
    for given_name, source in simulated:
        for name, part in _simulators_in(source, given_name).items():
            if name in named:
                raise InputError(
                    f"Two simulators would both be called {name!r}. "
                    "Name each one, as in first=a/answers.csv second=b/answers.csv."
                )
            named[name] = part
    return named


def _simulators_in(source: Source, name: str | None) -> dict[str, Source]:
    path = source.data
    if not isinstance(path, Path):
        return {name or "model": source}
    if not simulating.is_run(path):
        return {name or _stem(path): source}
    conditions = simulating.read_run(path)
    if len(conditions) == 1:
        return {name or _stem(path): replace(source, data=next(iter(conditions.values())))}
    return {
        f"{name}:{condition}" if name else condition: replace(source, data=responses)
        for condition, responses in conditions.items()
    }


def _stem(path: Path) -> str:
    if path.is_dir():
        return path.resolve().name
    compressed = path.suffix.lower() in {".gz", ".bz2", ".xz", ".zst", ".zip"}
    return Path(path.stem).stem if compressed else path.stem


def _names(by: str | Sequence[str] | None) -> list[str]:
    return [by] if isinstance(by, str) else [] if by is None else list(by)


def _known_warnings(*samples: object) -> list[str]:
    """What reading the samples already warned of."""
    known: list[str] = []
    for sample in samples:
        if not isinstance(sample, Responses):
            raise InputError(
                f"Expected Responses, not {type(sample).__name__}. "
                "Read a file or a DataFrame with `read_responses` first."
            )
        known += [*sample.warnings, *sample.questionnaire.warnings]
    return known
