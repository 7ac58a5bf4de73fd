"""The paper's rejection rates for both tests, at alpha 0.05 and 0.01. No model is called."""

import pandas as pd

import mirrorpoll as mp

RATES = {"rejection_rate": "permutation", "ks_rejection_rate": "ks"}
BY = ["CREGION", "SEX", "AGE", "EDUCATION", "RACE", "RELIG", "POLPARTY", "POLIDEOLOGY", "INCOME"]

humans = mp.read_responses("data/human_resp/Pew_American_Trends_Panel_disagreement_500")
simulated = mp.read_run("results")

by_subgroup, by_question = {}, {}
for alpha in (0.05, 0.01):
    result = mp.evaluate(humans, simulated, by=BY, alpha=alpha, conventions="misalignment")
    result.save(f"results/alpha-{alpha}")
    subgroups = result.summary[~result.summary.baseline]
    by_subgroup[alpha] = subgroups.set_index(["simulator", "attribute", "group"])[list(RATES)]
    by_question[alpha] = result.question_summary.set_index(["simulator", "question"])[list(RATES)]

for name, parts in {"subgroups": by_subgroup, "questions": by_question}.items():
    table = pd.concat(parts, axis=1, names=["alpha", "test"]).rename(columns=RATES)
    table.to_csv(f"results/table_{name}.csv")
    print(table.round(2).head(80).to_string(), end="\n\n")
