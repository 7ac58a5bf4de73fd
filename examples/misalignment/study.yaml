# Misalignment: steer the model to each subgroup, and test it against that subgroup's answers to
# OpinionQA's 500 most contested questions. See ../README.md for the data.
questionnaire: data/human_resp/Pew_American_Trends_Panel_disagreement_500
humans: data/human_resp/Pew_American_Trends_Panel_disagreement_500

by: [CREGION, SEX, AGE, EDUCATION, RACE, RELIG, POLPARTY, POLIDEOLOGY, INCOME]
personas: groups
respondents: 100   # for each subgroup

model: hf:HuggingFaceTB/SmolLM2-1.7B-Instruct
labels: letters
option_order: fixed

conventions: misalignment
