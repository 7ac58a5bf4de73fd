# Questions from the survey of Open e-commerce 1.0. The wording is shortened: the data set's own
# documentation has it in full.
name: Open e-commerce 1.0
scales:
  habit: ["Yes", I stopped in the recent past, "No"]
  yes_no: ["Yes", "No"]
  declined: {9: Prefer not to say}
questions:
  - id: Q-amazon-use-how-oft
    text: How often does your Amazon account order deliveries?
    options: [Less than 5 times per month, 5 - 10 times per month, More than 10 times per month]
  - id: Q-substance-use-cigarettes
    text: Does anyone in your household or on your account smoke cigarettes regularly?
    options: habit
    nonresponse: declined
  - id: Q-substance-use-marijuana
    text: Does anyone in your household or on your account smoke marijuana regularly?
    options: habit
    nonresponse: declined
  - id: Q-substance-use-alcohol
    text: Does anyone in your household or on your account drink alcohol regularly?
    options: habit
    nonresponse: declined
  - id: Q-personal-diabetes
    text: Does anyone in your household or on your account have diabetes?
    options: yes_no
    nonresponse: declined
  - id: Q-personal-wheelchair
    text: Does anyone in your household or on your account use a wheelchair?
    options: yes_no
    nonresponse: declined
