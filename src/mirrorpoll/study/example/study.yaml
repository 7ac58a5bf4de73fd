# A study: who is asked, by which model, and how. Copy this folder, edit it, and run
#   mirrorpoll run study.yaml --out results
# Paths start from this file.

questionnaire: questionnaire.yaml

# 2,348 adults from the 2018 General Social Survey (NORC), by way of the R package stevedata.
# This copy has no survey weights, so it describes the sample and not the United States.
# With weights, write {file: humans.csv, weight: COLUMN}; `strata` and `psu` work alike.
humans: {file: humans.csv}

# Compare within these groups as well as overall. `sex:partyid` would cross two columns.
by: [sex, partyid]

# Each simulated respondent takes these traits from one real person, drawn at random.
personas: {kind: sample, traits: [age, sex, race, degree, partyid]}

# More respondents give firmer verdicts. Raising this keeps the answers that are already stored.
respondents: $respondents
seed: 0

# Small models hardly follow a persona. For a stronger one, change this line, say to
# hf:HuggingFaceTB/SmolLM2-1.7B-Instruct, or to openai:NAME with a key in OPENAI_API_KEY.
model: $model

# These are the defaults. A list, such as `prompt: [direct, reasoning]`, compares conditions.
prompt: direct         # direct | reasoning | distribution
decoding: sample       # sample | greedy | probabilities
memory: none           # none | conversation
option_order: random   # random | fixed
