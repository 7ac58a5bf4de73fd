import pytest
import torch
from transformers import TopPLogitsWarper

from mirrorpoll.backends import Message, Request
from tests.backends.local.models import Oracle, ask, open_folder

QUESTION = (Message("user", "is the country spending too much on parks"),)


def probabilities(backend, labels, cue, **settings):
    return ask(backend, [Request(QUESTION, labels, cue, **settings)])[0].probabilities


def close_to(expected):
    return pytest.approx(expected, rel=5e-4, abs=0)


@pytest.mark.parametrize("cue", ["Answer:", "Answer: "])
def test_a_letter_is_summed_with_and_without_its_space(tiny, oracle, cue):
    prompt = oracle.prompt(Request(QUESTION, cue="Answer:"))
    assert len(oracle.tokenizer.tokenize(" A")) == 1
    expected = [oracle.chance(prompt, x) + oracle.chance(prompt, " " + x) for x in "ABC"]
    assert probabilities(open_folder(tiny), tuple("ABC"), cue) == close_to(expected)


def test_a_space_that_is_a_token_of_its_own_is_given_by_the_cue_or_else_paid_for(tiny, oracle):
    backend, prompt = open_folder(tiny), oracle.prompt(Request(QUESTION, cue="Answer:"))
    given = [oracle.chance(prompt + " ", x) for x in "12"]
    assert probabilities(backend, ("1", "2"), "Answer: ") == close_to(given)
    paid = [oracle.chance(prompt, x) + oracle.chance(prompt, " " + x) for x in "12"]
    assert probabilities(backend, ("1", "2"), "Answer:") == close_to(paid)


def test_a_thermometer_tells_1_from_10_from_100(tiny, oracle):
    labels = tuple(map(str, range(101)))
    found = probabilities(open_folder(tiny), labels, "Answer: ")
    prompt = oracle.prompt(Request(QUESTION, cue="Answer: "))
    for number in (0, 1, 10, 55, 100):
        assert found[number] == close_to(oracle.number(prompt, str(number)))


def test_temperature_and_top_p_act_on_the_whole_vocabulary(tiny, oracle):
    request = Request(QUESTION, tuple("0123456789"), "Answer: ", temperature=2.0, top_p=0.7)
    (reply,) = ask(open_folder(tiny), [request])

    logits = oracle.logits(oracle.tokenizer.encode(oracle.prompt(request)))[-1:]
    digits = oracle.tokenizer.convert_tokens_to_ids(list(request.continuations))
    expected = TopPLogitsWarper(0.7)(None, logits / 2).softmax(-1)[0, digits]
    assert 0 < torch.count_nonzero(expected) < 10
    assert reply.probabilities == close_to(expected.tolist())
    assert reply.label_probability == close_to(logits.softmax(-1)[0, digits].sum().item())


@pytest.mark.model
@pytest.mark.slow
def test_a_base_model_whose_numbers_carry_their_space_reads_them_after_the_colon():
    name = "distilbert/distilgpt2"
    backend, oracle = open_folder(name), Oracle(name)
    assert backend.info.details["path"] == "packed"
    prompt = f"User: {QUESTION[0].content}\n\nAssistant: Answer:"
    labels = ("1", "2", "10")
    expected = [oracle.chance(prompt, x) + oracle.chance(prompt, " " + x) for x in labels]
    assert probabilities(backend, labels, "Answer: ") == close_to(expected)
