"""From a name in a formula to columns of numbers, coded alike for every sample."""

from dataclasses import dataclass, replace

import numpy as np

from mirrorpoll.analysis.comparison import RowSample
from mirrorpoll.analysis.comparison.grouping import reference_group
from mirrorpoll.analysis.formula import Term
from mirrorpoll.analysis.settings import Settings
from mirrorpoll.stats.arrays import Floats
from mirrorpoll.survey import Group, InputError, as_number, listing, match_key, suggestion
from mirrorpoll.survey.traits import group_labels, trait_labels

_MOST_LEVELS = 100
_MOST_CODES = 12  # more different numbers than this are a quantity


class UnfitError(Exception):
    """Why a model cannot be fitted to one sample. It continues "cannot be fitted, since"."""


@dataclass(frozen=True)
class Variable:
    """A question or an attribute, as the people's data define it."""

    name: str
    question: int | None  # its place in the layout
    is_quantity: bool
    levels: tuple[str, ...] = ()  # of one that is not, with the reference first

    @classmethod
    def of(cls, term: Term, humans: RowSample, settings: Settings) -> "Variable":
        questionnaire, people = humans.layout.questionnaire, humans.responses.respondents
        places = {match_key(name): place for place, name in enumerate(questionnaire.ids)}
        # A column that forms groups may be a question too, and is then meant as the groups.
        if column := people.column(term.name):
            values = trait_labels(people, column, questionnaire).categories
            grouped = match_key(column) in map(match_key, settings.reference)
            words = [value for value in values if as_number(value) is None]
            if words and len(values) - len(words) > _MOST_CODES and not term.categorical:
                raise InputError(
                    f"{column!r} holds numbers, but also {listing(words, 3)}. List those under "
                    f"`missing`, or write C({column}) for a coefficient for each value."
                )
            quantity = not words
            bare = cls(column, None, quantity and not (term.categorical or grouped))
        elif (place := places.get(match_key(term.name))) is not None:
            quantity = bool(humans.layout.has_scale[place])
            bare = cls(questionnaire.ids[place], place, quantity and not term.categorical)
        else:
            known = [*questionnaire.ids, *map(str, people.attributes.columns)]
            simple = "Terms are plain names, without products. " * any(
                c in term.name for c in "*:("
            )
            raise InputError(
                f"{term.name!r} is neither a question nor a column that describes the people. "
                f"{simple}{suggestion(term.name, known)}"
            )
        if bare.is_quantity:
            return bare
        labels, codes = bare._labels(humans)
        levels = [labels[code] for code in np.unique(codes[codes >= 0])]
        if len(levels) > _MOST_LEVELS:
            raise InputError(f"{term.name!r} has {len(levels):,} different values. Merge some.")
        groups = [Group(bare.name, level) for level in levels]
        if first := reference_group(groups, settings, questionnaire):
            levels.insert(0, levels.pop(first))
        return replace(bare, levels=tuple(levels))

    @property
    def terms(self) -> list[str]:
        return (
            [self.name]
            if self.is_quantity
            else [f"{self.name}[{level}]" for level in self.levels[1:]]
        )

    def columns(self, sample: RowSample) -> Floats:
        """(rows, terms), NaN where a row has no value."""
        if self.question is None and not sample.responses.respondents.column(self.name):
            raise UnfitError(f"it has no column {self.name!r}")
        if self.question is not None and self.is_quantity:
            measure = sample.layout.measures.of(self.question)
            values = sample.values(np.arange(len(sample.origin)), measure)
            return np.where(values.weight > 0, values.value + sample.centres[measure], np.nan)
        labels, codes = self._labels(sample)
        if self.is_quantity:
            if words := [label for label in labels if as_number(label) is None]:
                raise UnfitError(
                    f"its {self.name!r} holds {listing(words, 3)}, and people's holds numbers"
                )
            return np.array([*map(as_number, labels), np.nan], dtype=float)[codes, None]
        # A value that no person has leaves the row out.
        known = {match_key(level): place for place, level in enumerate(self.levels)}
        level = np.array([*(known.get(match_key(label), -1) for label in labels), -1])[codes, None]
        return np.where(level >= 0, level == np.arange(1, len(self.levels)), np.nan)

    def _labels(self, sample: RowSample) -> tuple[list[str], np.ndarray]:
        """Its values in words, and each row's index into them, or -1."""
        questionnaire = sample.layout.questionnaire
        if self.question is not None:
            options, answers = (
                questionnaire.questions[self.question].options,
                sample.answers[:, self.question],
            )
            labels = [option.label or option.code for option in options]
            return labels, np.where((answers >= 0) & (answers < len(options)), answers, -1)
        worded = trait_labels if self.is_quantity else group_labels
        found = worded(sample.responses.respondents, self.name, questionnaire)
        return list(found.categories), found.codes[sample.origin]
