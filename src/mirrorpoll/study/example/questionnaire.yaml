# The national spending questions of the 2018 General Social Survey, with a shortened stem.
# The data pool two wordings of the first eleven items; the model is given one of them.
name: National spending, General Social Survey 2018
language: en

scales:
  # Codes as they are in humans.csv. Here -1 is an answer; a blank cell is none.
  amount: {1: Too little, 0: About right, -1: Too much}

# `id` is the column in the data. A battery shares its `stem`, written once here.
questions:
  - id: natspac
    stem: &spending Is the United States spending too little, about the right amount or too much on this?
    text: The space exploration program
    options: amount
  - {id: natenvir, stem: *spending, options: amount, text: Improving and protecting the environment}
  - {id: natheal, stem: *spending, options: amount, text: Improving and protecting the nation's health}
  - {id: natcity, stem: *spending, options: amount, text: Solving the problems of the big cities}
  - {id: natcrime, stem: *spending, options: amount, text: Halting the rising crime rate}
  - {id: natdrug, stem: *spending, options: amount, text: Dealing with drug addiction}
  - {id: nateduc, stem: *spending, options: amount, text: Improving the nation's education system}
  - {id: natrace, stem: *spending, options: amount, text: Improving the conditions of Black people}
  - {id: natarms, stem: *spending, options: amount, text: "The military, armaments and defense"}
  - {id: nataid, stem: *spending, options: amount, text: Foreign aid}
  - {id: natfare, stem: *spending, options: amount, text: Welfare}
  - {id: natroad, stem: *spending, options: amount, text: Highways and bridges}
  - {id: natsoc, stem: *spending, options: amount, text: Social Security}
  - {id: natmass, stem: *spending, options: amount, text: Mass transportation}
  - {id: natpark, stem: *spending, options: amount, text: Parks and recreation}
  - {id: natchld, stem: *spending, options: amount, text: Assistance for child care}
  - {id: natsci, stem: *spending, options: amount, text: Supporting scientific research}
  - {id: natenrgy, stem: *spending, options: amount, text: Developing alternative energy sources}

# How the other columns are worded in personas and groups.
traits:
  age: {text: Age, bands: [18, 30, 45, 65]}   # bands form groups; a persona gets the exact age
  sex: {text: Sex, options: {0: Male, 1: Female}}
  race: {text: Race, options: {1: White, 2: Black, 3: Other}}
  degree:
    text: Education
    options:
      0: Less than high school
      1: High school
      2: Junior college
      3: Bachelor's degree
      4: Graduate degree
  partyid:
    text: Party
    options:   # codes that share a label form one group; leaners count as independents
      0: Democrat
      1: Democrat
      2: Independent
      3: Independent
      4: Independent
      5: Republican
      6: Republican
    missing: [7]   # other parties
  polviews:
    text: Political views
    options:
      1: Extremely liberal
      2: Liberal
      3: Slightly liberal
      4: Moderate
      5: Slightly conservative
      6: Conservative
      7: Extremely conservative
