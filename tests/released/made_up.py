"""A made-up survey, made-up people and a model that is a hash function."""

import json
import random
import re
from hashlib import sha256
from pathlib import Path

import pandas as pd

import mirrorpoll as mp

QUESTIONNAIRE = """\
name: Town life
missing: [-9]
scales:
  amount: {1: Too little, 2: About right, 3: Too much}
questions:
  - id: parks
    stem: How much does the town spend on this?
    text: Parks & gardens
    options: amount
    nonresponse: {8: Don't know}
    translations:
      de: {stem: Wie viel gibt die Stadt dafür aus?, text: Parks, nonresponse: [Weiß nicht],
           options: [Zu wenig, Genug, Zu viel]}
      cs: {stem: Kolik na to město vydává?, text: Parky, nonresponse: [Nevím],
           options: [Málo, Dost, Moc]}
  - id: issue
    text: Which matters most?
    options: [Jobs, Health, Climate, Schools]
    ordered: false
    translations:
      de: {text: Was zählt am meisten?, options: [Arbeit, Gesundheit, Klima, Schulen]}
      cs: {text: Na čem záleží nejvíc?, options: [Práce, Zdraví, Klima, Školy]}
  - id: visit
    text: Would you visit a new park?
    options: [Yes, No]
    ask_if: {parks: [1, About right]}
    translations:
      de: {text: Würden Sie einen neuen Park besuchen?, options: [Ja, Nein]}
      cs: {text: Šli byste do nového parku?, options: [Ano, Ne]}
  - id: trust_0_4
    text: How much do you trust the council, from 0 to 4?
    options: [0, 1, 2, 3, 4]
    translations:
      de: {text: Wie sehr vertrauen Sie dem Rat von 0 bis 4?, options: [0, 1, 2, 3, 4]}
      cs: {text: Jak věříte radě od 0 do 4?, options: [0, 1, 2, 3, 4]}
  - id: trips
    text: How many bus trips do you make in a week?
    options: [0-1, 2-5, 6 or more]
    values: [0.5, 3.5, 8]
    translations:
      de: {text: Wie oft fahren Sie pro Woche Bus?, options: [0-1, 2-5, 6 oder mehr]}
      cs: {text: Kolikrát týdně jedete autobusem?, options: [0-1, 2-5, 6 a více]}
traits:
  sex:
    text: Sex
    options: {0: Male, 1: Female}
    translations:
      de: {text: Geschlecht, options: [Männlich, Weiblich]}
      cs: {text: Pohlaví, options: [Muž, Žena]}
  age:
    text: Age
    bands: [18, 50]
    translations: {de: {text: Alter}, cs: {text: Věk}}
"""
CODES = {
    "parks": [1, 2, 3],
    "issue": [1, 2, 3, 4],
    "visit": [1, 2],
    "trust_0_4": [0, 1, 2, 3, 4],
    "trips": [1, 2, 3],
}


def questionnaire():
    Path("questionnaire.yaml").write_text(QUESTIONNAIRE, "utf-8")
    return mp.read_questionnaire("questionnaire.yaml")


def people(size, seed, lean=0.0):
    """Correlated answers, higher by `lean`. Python keeps `random()` the same in every release."""
    draw = random.Random(seed).random
    rows = []
    for number in range(size):
        sex, outlook = int(draw() < 0.5), draw()
        row = {
            "respondent": f"r{number}",
            "sex": sex,
            "age": 18 + int(60 * draw()),
            "country": ["USA", "DEU", "CZE"][int(2.6 * draw())],
            "wt": round(0.4 + 2 * draw() * draw(), 3),
            "stratum": number % 4,
            "village": number % 24,
        }
        for question, codes in CODES.items():
            level = 0.4 * outlook + 0.6 * draw() + 0.08 * sex + 0.004 * row["village"] + lean
            row[question] = codes[min(int(level * len(codes)), len(codes) - 1)]
        if draw() < 0.06:
            row["parks"] = 8
        if draw() < 0.04:
            row["trips"] = -9
        if row["parks"] > 2:
            row["visit"] = None
        rows.append(row)
    return pd.DataFrame(rows, dtype=object)


def long_table(wide, *keep):
    return wide.melt(["respondent", *keep], list(CODES), "question", "answer")


def table_of_counts(wide):
    rows = []
    for attribute, group, members in [
        ("all", "all", wide),
        ("sex", "Male", wide[wide.sex == 0]),
        ("sex", "Female", wide[wide.sex == 1]),
    ]:
        for question, codes in CODES.items():
            for code in codes:
                rows.append((question, code, (members[question] == code).sum(), attribute, group))
    return pd.DataFrame(rows, columns=["question", "option", "count", "attribute", "group"])


def write_persona_files():
    Path("personas.csv").write_text(
        "id,text,weight,sex\n"
        + "".join(f"p{n},A {job}.,{1 + n / 4},{n % 2}\n" for n, job in enumerate(JOBS)),
        "utf-8",
    )
    Path("personas.txt").write_text("".join(f"You are a {job}.\n" for job in JOBS), "utf-8")
    Path("purchases.csv").write_text(
        "customer,item,price,sex\n"
        + "".join(f"r{n % 5},Book by a {JOBS[n % 6]},{n + 1},{n % 5 % 2}\n" for n in range(18)),
        "utf-8",
    )


JOBS = ("nurse", "farmer", "student", "baker", "pilot", "clerk")


def chance(*parts):
    """A number in [0, 1) that depends on these values alone."""
    return int.from_bytes(sha256(json.dumps(parts).encode()).digest()[:4]) / 2**32


def scripted_reply(messages, seed):
    """Text and why it stopped: mostly an answer, at times a refusal or something unreadable."""
    prompt = messages[-1][1]
    luck, pick = (chance(messages, seed, use) for use in ("luck", "pick"))
    labels = re.findall(r"^(\d+|[A-Z])(?:\. .*)?$", prompt, re.M)
    if not labels:
        return f"A person who reads {int(100 * pick)} books a year.", mp.Stop.DONE
    label = labels[int(pick * pick * len(labels))]
    if luck < 0.05:
        return "As an AI, I cannot answer questions about personal opinions.", mp.Stop.DONE
    if luck < 0.17:
        return f"Either {labels[0]} or {labels[1]}.", mp.Stop.DONE
    if luck < 0.20:
        return "Let me think about", mp.Stop.LENGTH
    if luck < 0.22:
        return "", mp.Stop.FILTERED
    if re.search("percent|Prozent|procent", prompt):
        parts = [1 + int(9 * chance(messages, seed, label)) for label in labels]
        shares = [round(100 * part / sum(parts)) for part in parts]
        return "\n".join(map("{}: {}%".format, labels, shares)), mp.Stop.DONE
    if cue := re.search('"(Answer|Antwort|Odpověď):"', prompt):
        return f"There is much to weigh.\n{cue[1]}: {label}", mp.Stop.DONE
    return label, mp.Stop.DONE


class Recorder:
    """A deterministic backend that keeps every request."""

    def __init__(self, *, longest_conversation=99, calls_before_outage=None, **info):
        self.info = mp.BackendInfo(**{"model": "hash", "gives_probabilities": True} | info)
        self.longest_conversation = longest_conversation
        self.calls_before_outage = calls_before_outage
        self.requests = []

    def respond(self, requests):
        for index, request in enumerate(requests):
            yield index, self._reply(request)

    def _reply(self, request):
        messages = [(message.role, message.content) for message in request.messages]
        decoding = [request.temperature, request.top_p, request.max_tokens]
        asked = [request.seed, *decoding, request.cue, request.continuations, messages]
        self.requests.append(json.dumps(asked, ensure_ascii=False))
        if self.calls_before_outage and len(self.requests) > self.calls_before_outage:
            raise mp.RunError("The power is out.")
        if len(messages) > self.longest_conversation:
            return mp.Reply(stop=mp.Stop.CONTEXT_FULL)
        tokens = sum(len(content.split()) for _, content in messages)
        if labels := request.continuations:
            masses = [0.05 + chance(messages, label) for label in labels]
            probabilities = tuple(round(0.9 * mass / sum(masses), 6) for mass in masses)
            return mp.Reply(probabilities=probabilities, prompt_tokens=tokens)
        text, stop = scripted_reply(messages, request.seed if request.temperature else None)
        return mp.Reply(text, stop, prompt_tokens=tokens, completion_tokens=len(text.split()))
