# Credibility: the whole World Values Survey in one conversation, with no persona, in twelve
# conditions. See ../README.md for the data.
questionnaire: data/llm-survey-eval

humans:
  file: data/wvs7.csv
  where: {B_COUNTRY_ALPHA: [USA, GBR, DEU, CZE, IRN, CHN]}
by: [B_COUNTRY_ALPHA]
group_languages: {USA: en, GBR: en, DEU: de, CZE: cs}

personas: none
respondents: 200

# This model knows little German or Czech. List multilingual ones for a result worth reading.
model: hf:HuggingFaceTB/SmolLM2-1.7B-Instruct

language: [en, de, cs]
prompt: [direct, reasoning]
decoding: [greedy, sample]
memory: conversation
option_order: fixed
temperature: 0.7
top_p: 0.9
attempts: 20

# The paper uses no weights. For population figures, remove this and add `weight: W_WEIGHT` above.
conventions: llm-survey-eval
