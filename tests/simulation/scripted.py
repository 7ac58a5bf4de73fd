"""A small survey and scripted backends, for faults and edge cases."""

import re
import warnings
from dataclasses import replace
from zlib import crc32

import numpy as np
import pandas as pd

from mirrorpoll.backends import BackendInfo, Reply
from mirrorpoll.study import simulating
from mirrorpoll.survey import (
    STATUSES,
    MirrorpollWarning,
    Option,
    Question,
    Questionnaire,
    Respondents,
    Responses,
    Trait,
)

AMOUNTS = ("Too little", "About right", "Too much")
TRAITS = {
    "sex": Trait("Sex", {"0": "Male", "1": "Female"}),
    "age": Trait("Age", bands=(18, 45)),
}
EXACT = {"gives_probabilities": True, "exact_probabilities": True, "batch_size": 64}


def options(*labels):
    return tuple(Option(str(code), label) for code, label in enumerate(labels, start=1))


def survey(size=3, **changes):
    """Questions q0, q1, ... A keyword such as `q1={"ordered": False}` edits one."""
    questions = [Question(f"q{n}", f"Topic {n}?", options(*AMOUNTS)) for n in range(size)]
    return Questionnaire(
        tuple(replace(question, **changes.get(question.id, {})) for question in questions),
        missing=("-9",),
        traits=TRAITS,
    )


def people(questionnaire, weights=None, **columns):
    columns = columns or {"sex": [0, 1, 1, 0, 1, 0], "age": [19, 34, 45, 52, 67, 80]}
    frame = pd.DataFrame(columns)
    answers = np.zeros((len(frame), len(questionnaire)), dtype=np.int16)
    return Responses(
        questionnaire, answers, Respondents(frame, None if weights is None else np.array(weights))
    )


def shown(request):
    """The options of a request's question, as text -> label."""
    lines = re.findall(r"^(\w+)\. (.+)$", request.messages[-1].content, re.MULTILINE)
    return {text: label for label, text in lines}


def topic(request):
    return int(re.search(r"Topic (\d+)", request.messages[-1].content)[1])


def hashed(request):
    """A reply that any change in the seed or the conversation is likely to change."""
    return str(1 + crc32(repr((request.messages, request.seed)).encode()) % 3)


def weighed(request):
    """Probabilities that any change in the conversation changes."""
    weights = [1 + crc32(repr((request.messages, c)).encode()) % 9 for c in request.continuations]
    return Reply(probabilities=tuple(w / 100 for w in weights), label_probability=0.9)


def prefers(shares):
    """Probabilities that go with the options' texts, wherever they stand."""

    def answer(request):
        by_label = {label: shares[text] for text, label in shown(request).items()}
        given = tuple(by_label[label] for label in request.continuations)
        return Reply(probabilities=given, label_probability=sum(given))

    return answer


class Scripted:
    """Answers with a function's text or reply, and keeps what it was asked."""

    def __init__(self, answer=hashed, model="scripted", **abilities):
        self.info = BackendInfo(model, **abilities)
        self.answer = answer
        self.batches = []

    @property
    def requests(self):
        return [request for batch in self.batches for request in batch]

    def close(self):
        pass

    def respond(self, requests):
        self.batches.append(list(requests))
        for index, request in reversed(list(enumerate(requests))):
            reply = self.answer(request)
            yield index, Reply(reply) if isinstance(reply, str) else reply


def simulate(*arguments, **keys):
    """`simulate`, for tests that read the result's own warnings."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", MirrorpollWarning)
        return simulating.simulate(*arguments, **keys)


def statuses(responses):
    return [[str(STATUSES[code]) for code in row] for row in responses.run.statuses]


def said(sentences, words):
    return any(words in sentence for sentence in sentences)
