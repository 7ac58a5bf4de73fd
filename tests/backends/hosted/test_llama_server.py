"""The happy paths, on a real server with a real model."""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
from scipy.stats import chisquare

from mirrorpoll import read_questionnaire, simulate
from mirrorpoll.backends import Message, Stop, model_spec, open_backend
from mirrorpoll.survey import InputError
from tests.backends.hosted.asking import ask
from tests.backends.hosted.llama_server import llama_server, why_no_llama_server
from tests.backends.hosted.studies import TOPICS, write_questionnaire

pytestmark = [
    pytest.mark.llama_server,
    pytest.mark.slow,
    pytest.mark.skipif(why_no_llama_server() is not None, reason=str(why_no_llama_server())),
]

KEY = "llama-key-0123456789"
TEA = [Message("user", "Do you like tea?\n1. Yes\n2. No\n3. Unsure\nAnswer with the number only.")]


@pytest.fixture(scope="module")
def url():
    with llama_server("-np", 2, "-c", 512, "-t", 1, "--api-key", KEY) as base_url:
        yield base_url


@pytest.fixture
def backend(url, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", KEY)
    with closing(
        open_backend(model_spec("openai:smol", base_url=url, api_key_env="LLAMA_KEY"))
    ) as opened:
        yield opened


def test_a_seed_decides_the_reply(backend):
    story = [Message("user", "Tell me a story.")]
    ask(backend, story, max_tokens=1)  # a cached prompt rounds differently from a new one
    first, again, other = (ask(backend, story, seed=seed, max_tokens=8) for seed in (1, 1, 2))
    assert first.text == again.text != other.text
    assert first.prompt_tokens > 10
    assert first.warning == ""


def test_a_reply_is_cut_at_its_token_limit(backend):
    ask(backend, max_tokens=1)  # the first call is sent twice, once the server is known
    reply = ask(backend, [Message("user", "Tell me a story.")], temperature=0, max_tokens=4)
    assert (reply.stop, reply.detail, reply.completion_tokens) == (Stop.LENGTH, "length", 4)


def test_sampling_follows_the_models_own_probabilities(backend):
    """With the server's default min_p, no first word under 5% of the likeliest would be drawn."""
    question = [Message("user", "Is tea good? Say yes or no.")]
    stated = ask(backend, question, max_tokens=1)
    assert (stated.used["top_k"], stated.used["min_p"]) == (0, 0)
    drawn = [ask(backend, question, seed=seed, max_tokens=1).text for seed in range(120)]
    listed = first_words(backend, question)
    common = [word for word, p in listed.items() if p > 0.05 * max(listed.values())]
    expected = 120 * (1 - sum(listed[word] for word in common))
    rare = sum(word not in common for word in drawn)
    assert expected > 8
    assert chisquare([rare, 120 - rare], [expected, 120 - expected]).pvalue > 0.001


def first_words(backend, messages):
    address = urlsplit(backend.info.details["base_url"])
    body = {
        "messages": [message._asdict() for message in messages],
        "max_tokens": 1,
        "logprobs": True,
        "top_logprobs": 40,
    }
    with closing(HTTPConnection(address.hostname, address.port)) as connection:
        headers = {"Authorization": f"Bearer {KEY}"}
        connection.request("POST", "/v1/chat/completions", json.dumps(body), headers)
        [position] = json.load(connection.getresponse())["choices"][0]["logprobs"]["content"]
    return {item["token"]: np.exp(item["logprob"]) for item in position["top_logprobs"]}


@pytest.mark.model
def test_probabilities_agree_with_the_same_model_in_transformers(backend, small_backend):
    scale = [Message("user", "How good is tea, from 1 to 10? Answer with the number only.")]
    letters = [Message("user", "Do you like tea?\nA. Yes\nB. No\nAnswer with the letter only.")]
    cases = [(TEA, "123"), (scale, map(str, range(1, 11))), (letters, "AB")]
    for messages, labels in cases:
        settings = {"continuations": tuple(labels), "cue": "Answer: ", "seed": 3}
        served, exact = ask(backend, messages, **settings), ask(small_backend, messages, **settings)
        assert served.used["cue_sent"]
        # The server's weights may be rounded to eight bits.
        assert served.probabilities == pytest.approx(exact.probabilities, abs=0.04)


def test_a_prompt_beyond_the_context_is_reported(backend):
    assert ask(backend, [Message("user", "tea " * 600)]).stop is Stop.CONTEXT_FULL


def test_a_context_that_fills_during_the_reply_is_reported_too(backend):
    story = Message("user", "Write a long story.")
    chat = [Message("user", "tea " * 190), Message("assistant", "Yes."), story]
    reply = ask(backend, chat, max_tokens=200, temperature=0)
    assert (reply.stop, reply.completion_tokens > 0) == (Stop.CONTEXT_FULL, True)


def test_a_wrong_key_and_a_wrong_path_are_explained(url, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", KEY)
    monkeypatch.setenv("WRONG_KEY", "not-the-key")
    for base_url, variable, message in [
        (url, "WRONG_KEY", "refused the key in WRONG_KEY"),
        (url, None, "wants a key"),
        (f"{url}/v1", "LLAMA_KEY", "ends in /v1"),
    ]:
        spec = model_spec("openai:smol", base_url=base_url, api_key_env=variable)
        with closing(open_backend(spec)) as backend, pytest.raises(InputError, match=message):
            ask(backend)


@pytest.mark.filterwarnings("ignore::mirrorpoll.MirrorpollWarning")  # so small a model rambles
def test_a_study_runs_in_words_and_in_probabilities(url, monkeypatch, tmp_path):
    monkeypatch.setenv("LLAMA_KEY", KEY)
    survey = read_questionnaire(write_questionnaire(tmp_path))
    keys = {"base_url": url, "api_key_env": "LLAMA_KEY", "concurrency": 2}
    talk = simulate(
        survey, "openai:smol", respondents=2, memory="conversation", max_tokens=8, **keys
    )
    assert talk.run.status_counts()["answered"] >= 3
    assert talk.run.status_counts()["failed"] == 0
    assert talk.run.settings["used"]["served_model"].endswith(".gguf")
    assert not any("truncate long prompts" in warning for warning in talk.warnings)
    survey = survey.select(TOPICS[:2])
    shares = simulate(survey, "openai:smol", decoding="probabilities", option_order="fixed", **keys)
    assert shares.run.label_probability.min() > 0.5
