"""A small questionnaire, and ways to write tables and to tally what was read."""

from collections import Counter

from mirrorpoll.formats import Source, read_responses
from mirrorpoll.formats.questionnaires.writing import questionnaire_yaml
from mirrorpoll.survey import NO_ANSWER, NOT_ASKED, Option, Question, Questionnaire


def question(name, options, nonresponse=None, **fields):
    def choices(given):
        pairs = given.items() if isinstance(given, dict) else enumerate(given, start=1)
        return tuple(Option(str(code), label) for code, label in pairs)

    text = fields.pop("text", "")
    return Question(name, text, choices(options), nonresponse=choices(nonresponse or {}), **fields)


def survey(*questions, **fields):
    return Questionnaire(questions, **fields)


AGREE = question("q1", ["Agree", "Neither", "Disagree"], {8: "Don't know"})
DRINK = question("q2", ["Café", "None", "NA", "Yes", "No"], ordered=False)
SURVEY = survey(AGREE, DRINK, missing=("-9",))


def write(folder, text, name="answers.csv", encoding="utf-8"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def as_yaml(folder, questionnaire):
    """Save a questionnaire as `init` does, and give the path."""
    return write(folder, questionnaire_yaml(questionnaire), "q.yaml")


def codes(responses, name):
    """Each respondent's code, `-` where they were not asked and `?` where they gave none."""
    choices = responses.questionnaire[name].choices
    spelled = {NOT_ASKED: "-", NO_ANSWER: "?"} | {n: c.code for n, c in enumerate(choices)}
    return [spelled[answer] for answer in responses.answers[:, responses.questionnaire.index(name)]]


def tally(responses, name):
    return Counter(codes(responses, name))


def options(responses, name):
    return [(option.code, option.label) for option in responses.questionnaire[name].options]


def said(sentences, *parts):
    return any(all(part in sentence for part in parts) for sentence in sentences)


def read_answers(data, questionnaire=None, *, attributes=None, simulated=False, **settings):
    source = Source(data, **settings)
    return read_responses(source, questionnaire, attributes=attributes, simulated=simulated)
