"""What a person's traits predict about their answers, with no model."""

import numpy as np

from mirrorpoll.analysis.comparison import Comparison, RowSample
from mirrorpoll.stats.arrays import Floats
from mirrorpoll.survey import as_number
from mirrorpoll.survey.traits import trait_labels

_MOST_CODES = 10  # more different numbers than this are a quantity, such as age
_MOST_LEVELS = 100
_RIDGE = 1.0  # in respondents; it lets a level with one member, or collinear traits, be fitted


def trait_columns(comparison: Comparison, model: RowSample) -> Floats | None:
    """(people, columns), from the traits that the personas stated, or else from the groups."""
    humans, run = comparison.humans.sample, model.responses.run
    people, columns = humans.responses.respondents, []
    stated = run.settings.get("personas", {}).get("traits") if run else None
    attributes = dict.fromkeys(group.attribute for group in comparison.groups[1:])
    names = stated or [column for name in attributes for column in people.crossed_columns(name)]
    for name in filter(people.column, dict.fromkeys(names)):
        labels = trait_labels(people, name, comparison.layout.questionnaire)
        codes = labels.codes[humans.origin]
        numbers = np.array([*map(as_number, labels.categories), None], dtype=float)
        if np.isfinite(numbers).sum() > _MOST_CODES and np.nanstd(numbers[codes]) > 0:
            values = numbers[codes]
            columns += [np.nan_to_num((values - np.nanmean(values)) / np.nanstd(values))]
            codes = np.where(np.isnan(values), codes, -2)
        levels, sizes = np.unique(codes, return_counts=True)
        columns += [codes == level for level in levels[np.argsort(-sizes)][:_MOST_LEVELS]]
    return np.column_stack(columns).astype(np.float64) if columns else None


def predicted_from(traits: Floats, answers: Floats, weights: Floats) -> Floats:
    """Each person's answer by a regression that did not see it; of options, the likeliest."""
    mean = weights @ answers
    x, y, weights = traits - weights @ traits, answers - mean, weights * len(weights)
    projected = x @ np.linalg.inv(x.T @ (x * weights[:, None]) + _RIDGE * np.eye(x.shape[1]))
    leverage = ((projected * x).sum(axis=1) * weights)[:, None]
    fitted = projected @ (x.T @ (y * weights[:, None]))
    left_out: Floats = mean + ((fitted - leverage * y) / (1 - leverage)).round(12)
    return left_out if answers.shape[1] == 1 else np.eye(answers.shape[1])[left_out.argmax(axis=1)]
