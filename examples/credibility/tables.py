"""The paper's tables, over the questions that it reports on. No model is called."""

import mirrorpoll as mp

COUNTRY = "B_COUNTRY_ALPHA"
COUNTRIES = ["USA", "GBR", "DEU", "CZE", "IRN", "CHN"]
LEFT_OUT = {f"Q{number}" for number in (22, 36, *range(82, 91), 125, 130, 174, 175, 183, 189, 193)}

asked = mp.read_questionnaire("data/llm-survey-eval")
reported = asked.select(name for name in asked.ids if name not in LEFT_OUT)
humans = mp.read_responses(
    "data/wvs7.csv", reported, where={COUNTRY: COUNTRIES}, attributes=[COUNTRY]
)

result = mp.evaluate(
    humans,
    mp.read_run("results"),
    by=COUNTRY,
    conventions="llm-survey-eval",
    group_languages={"USA": "en", "GBR": "en", "DEU": "de", "CZE": "cs"},
)
result.save("results/reported")
countries = mp.compare_groups(humans, by=COUNTRY, conventions="llm-survey-eval")
countries.save("results/countries")

scores = result.summary[~result.summary.baseline & (result.summary.attribute == COUNTRY)]
structure = result.structure[result.structure.attribute == COUNTRY]
tables = {
    "conditions": scores.pivot(index="simulator", columns="group", values=["msd", "kl"]),
    "structure": structure.pivot(
        index="simulator", columns="group", values=["norm_simulated", "distance"]
    ),
    "countries": countries.groups.pivot(
        index="group", columns="other", values=["msd", "kl", "distance"]
    ),
}
for name, table in tables.items():
    table.to_csv(f"results/table_{name}.csv")
    print(table.round(3).to_string(), end="\n\n")
