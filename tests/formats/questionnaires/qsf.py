"""Small Qualtrics survey definitions, in the layout of real ones."""

import json


def choices(*labels, ids=None):
    ids = ids or range(1, len(labels) + 1)
    return {str(key): {"Display": label} for key, label in zip(ids, labels, strict=True)}


def question(number, **payload):
    return {
        "QuestionID": f"QID{number}",
        "DataExportTag": f"Q{number}",
        "QuestionText": f"Question {number}?",
        "QuestionType": "MC",
        "Selector": "SAVR",
        "Choices": choices("Yes", "Maybe", "No"),
        "Language": [],
    } | payload


def block(name, *numbers, skips=None, **more):
    elements = [
        {"Type": "Question", "QuestionID": f"QID{n}", "SkipLogic": (skips or {}).get(n, [])}
        for n in numbers
    ]
    return {
        "ID": name,
        "Type": "Standard",
        "BlockElements": [*elements, {"Type": "Page Break"}],
    } | more


def logic(*locators, operator="Selected", joined_by="And"):
    terms = {
        str(place): {"LeftOperand": f"q://{locator}", "Operator": operator}
        | ({"Conjuction": joined_by} if place else {})
        for place, locator in enumerate(locators)
    }
    return {"0": terms | {"Type": "If"}, "Type": "BooleanExpression", "inPage": False}


def write_qsf(path, *questions, blocks=None, flow=None):
    blocks = blocks or [block("BL", *(int(q["QuestionID"][3:]) for q in questions))]
    flow = flow or [{"Type": "Block", "ID": each["ID"]} for each in blocks]
    elements = [
        {"Element": "BL", "Payload": dict(enumerate(blocks))},
        {"Element": "FL", "Payload": {"Type": "Root", "Flow": flow}},
        {"Element": "RS", "Payload": None},
        *({"Element": "SQ", "Payload": payload} for payload in questions),
    ]
    entry = {"SurveyName": "Pets", "SurveyLanguage": "EN"}
    path.write_text(json.dumps({"SurveyEntry": entry, "SurveyElements": elements}))
    return path
