"""The paper's tables: survey means beside the baselines, and the paired tests."""

import pandas as pd

MEASURES = ["top_rank_match", "rank_correlation", "tvd", "homogeneity"]
OTHER_MEASURES = ["cramers_v", "jsd", "wasserstein"]

summary = pd.read_csv("results/summary.csv")
means = summary[summary.attribute == "all"].set_index("simulator")[MEASURES + OTHER_MEASURES]

comparisons = pd.read_csv("results/comparisons.csv")
tests = comparisons[comparisons.metric.isin(MEASURES)].pivot(
    index=["simulator", "other"], columns="metric", values=["difference", "p_value"]
)

for name, table in {"means": means, "paired_tests": tests}.items():
    table.to_csv(f"results/table_{name}.csv")
    print(table.round(3).to_string(), end="\n\n")
