# RADIUS: a model reads each person's purchases, writes a profile, and answers as that person.
# See ../README.md for the data.
questionnaire: questionnaire.yaml
humans: data/survey.csv

personas:
  kind: history
  file: data/amazon-purchases.csv
  id: Survey ResponseID
  columns: [Title]
  max_records: 50
respondents: 1000

# Two simulators, so that there is a pair to test. List your own.
model:
  - hf:HuggingFaceTB/SmolLM2-360M-Instruct
  - hf:HuggingFaceTB/SmolLM2-1.7B-Instruct

conventions: radius
