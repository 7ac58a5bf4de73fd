import gc
import re
import weakref
from dataclasses import replace

import pytest
import torch

from mirrorpoll.backends import Message, Request, Stop
from mirrorpoll.backends.local.packed_model import PackedModel
from mirrorpoll.survey import InputError, RunError
from tests.backends.local.models import ask, open_folder, survey

DIRECT = {"continuations": ("1", "2"), "cue": "Answer: "}


def distinct_prefixes(oracle, requests):
    prompts = [tuple(oracle.tokenizer.encode(oracle.prompt(request))) for request in requests]
    return len({prompt[: end + 1] for prompt in prompts for end in range(len(prompt))})


def assert_alike(replies, expected):
    for reply, other in zip(replies, expected, strict=True):
        assert reply.probabilities == pytest.approx(other.probabilities, rel=5e-4, abs=0)


def test_every_shared_prefix_is_computed_once(tiny, oracle):
    backend, requests = open_folder(tiny), survey(personas=12, questions=6, **DIRECT)
    repeated = [replace(request, seed=seed) for seed in range(3) for request in requests]
    replies = ask(backend, repeated)
    assert backend.tokens_computed == distinct_prefixes(oracle, requests)
    assert replies[0].prompt_tokens == len(oracle.tokenizer.encode(oracle.prompt(requests[0])))


@pytest.mark.parametrize("continues", [True, False])
def test_a_conversation_that_continues_computes_only_its_new_turn(tiny, continues):
    backend = open_folder(tiny)
    (first,) = survey(personas=1, questions=1, continues=continues, **DIRECT)
    turn = (Message("assistant", "Answer: 1"), Message("user", "on roads"))
    (before,) = ask(backend, [first])
    (after,) = ask(backend, [replace(first, messages=first.messages + turn)])
    again = 0 if continues else before.prompt_tokens
    assert backend.tokens_computed == after.prompt_tokens + again


def test_replies_come_before_the_whole_call_is_computed(tiny, oracle):
    backend, requests = open_folder(tiny), survey(personas=80, questions=6, **DIRECT)
    next(backend.respond(requests))
    assert backend.tokens_computed < distinct_prefixes(oracle, requests) / 2


@pytest.mark.slow
def test_the_cache_stays_within_the_budget_however_many_respondents(tiny):
    requests = survey(personas=30, questions=2, continues=True, **DIRECT)
    backend = open_folder(tiny, memory_gb=0.0002)
    assert_alike(ask(backend, requests), ask(open_folder(tiny), requests))
    caches = backend._packed._model._caches
    assert sum(cache.keys.nbytes + cache.values.nbytes for cache in caches) < 200_000
    assert backend.tokens_computed > backend.info.details["cache_tokens"]


def test_a_budget_too_small_for_one_prompt_names_one_that_is_enough(tiny):
    requests = survey(personas=1, questions=1, **DIRECT)
    with pytest.raises(InputError, match="Raise `memory_gb` to") as refusal:
        ask(open_folder(tiny, memory_gb=1e-6), requests)
    enough = float(str(refusal.value).split()[-3])
    assert ask(open_folder(tiny, memory_gb=enough), requests)[0].probabilities


def test_a_conversation_that_outgrows_the_budget_is_told_one_for_any_length(tiny):
    with pytest.raises(InputError, match="more as it grows") as refusal:
        ask(open_folder(tiny, memory_gb=1e-6), survey(continues=True, **DIRECT))
    enough = float(re.search(r"(\S+) is enough for any length", str(refusal.value))[1])
    details = open_folder(tiny, memory_gb=enough).info.details
    assert details["context_tokens"] <= details["cache_tokens"] < 1.3 * details["context_tokens"]


def limit_memory(monkeypatch, tokens, error):
    """Fail as an allocator does, late in any pass of more tokens, when some layers have stored."""
    logits = PackedModel.logits

    def limited(self, segments, wanted):
        result = logits(self, segments, wanted)
        if sum(len(segment.tokens) for segment in segments) > tokens:
            error()
        return result

    monkeypatch.setattr(PackedModel, "logits", limited)


def exhaust_processor():
    torch.empty(2**60, dtype=torch.uint8)


def exhaust_gpu():
    raise torch.OutOfMemoryError


@pytest.mark.parametrize("error", [exhaust_processor, exhaust_gpu])
@pytest.mark.slow
def test_running_out_of_memory_shrinks_the_batch(tiny, monkeypatch, error):
    reading, writing = survey(**DIRECT), survey(max_tokens=4)
    expected = ask(open_folder(tiny), reading + writing)
    backend = open_folder(tiny)
    limit_memory(monkeypatch, 7, error)
    replies = ask(backend, reading + writing)
    assert_alike(replies[:9], expected[:9])
    assert replies[9:] == expected[9:]


@pytest.mark.slow
def test_a_pass_that_ran_out_of_memory_is_freed(tiny):
    backend, failed = open_folder(tiny), []

    def exhaust(_, __, output):
        assert all(tensor() is None for tensor in failed)
        if output.shape[1] > 20:
            failed.append(weakref.ref(output))
            raise MemoryError

    backend._plain._model.model.layers[0].mlp.register_forward_hook(exhaust)
    gc.disable()
    try:
        ask(backend, survey(**DIRECT))
    finally:
        gc.enable()
    assert failed


@pytest.mark.slow
def test_with_no_memory_even_for_one_token_the_run_stops_and_can_resume(tiny, monkeypatch):
    backend = open_folder(tiny)
    limit_memory(monkeypatch, 0, exhaust_gpu)
    with pytest.raises(RunError, match="ran out of memory"):
        ask(backend, survey(**DIRECT))


def test_a_full_context_is_reported_and_the_other_requests_are_answered(tiny):
    short, long = ((Message("user", " parks" * words),) for words in (3, 600))
    requests = [
        Request(long, **DIRECT),
        Request(short, max_tokens=510),
        Request(short, **DIRECT),
    ]
    backend = open_folder(tiny)
    replies = ask(backend, requests)
    assert [reply.stop for reply in replies] == [Stop.CONTEXT_FULL, Stop.CONTEXT_FULL, Stop.DONE]
    assert "holds 512" in replies[0].detail
    assert backend.tokens_computed == replies[2].prompt_tokens


def test_closing_ends_a_call_in_flight(tiny):
    backend = open_folder(tiny)
    replies = backend.respond(survey(personas=80, questions=6, **DIRECT))
    next(replies)
    computed = backend.tokens_computed
    backend.close()
    with pytest.raises(RunError, match="closed"):
        list(replies)
    assert backend.tokens_computed == computed


def test_closing_ends_a_pass_at_its_next_layer(tiny):
    backend, reached = open_folder(tiny), []
    first, second = backend._plain._model.model.layers
    first.register_forward_hook(lambda *_: backend.close())
    second.mlp.register_forward_hook(lambda *_: reached.append("the second layer's end"))
    with pytest.raises(RunError, match="closed"):
        ask(backend, survey(**DIRECT))
    assert not reached
