"""Each option's share on both sides, with its interval."""

import numpy as np
import pandas as pd

from mirrorpoll.analysis.comparison import Comparison
from mirrorpoll.stats.complex_samples import wilson_interval


def toplines(comparison: Comparison) -> pd.DataFrame:
    """One row per simulator, attribute, group, question and option, with 95% Wilson intervals."""
    offered, groups = comparison.layout.offered, comparison.groups
    choices = [(q.id, c.code, c.label) for q in comparison.layout.questionnaire for c in q.choices]
    keys = pd.merge(
        pd.DataFrame(groups, columns=["attribute", "group"]),
        pd.DataFrame(choices, columns=["question", "option", "label"]),
        how="cross",
    )
    frames = []
    for name, model in comparison.simulators.items():
        columns = {}
        for side, counts in (("human", comparison.humans.counts), ("simulated", model.counts)):
            arrays = (counts.shares, *wilson_interval(counts.shares, counts.n_eff))
            for part, array in zip(("share", "low", "high"), arrays, strict=True):
                columns[f"{part}_{side}"] = np.ravel(array[:, offered])
        frames.append(keys.assign(simulator=name, **columns)[["simulator", *keys, *columns]])
    return pd.concat(frames, ignore_index=True)
