import json
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from types import SimpleNamespace

import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirrorpoll.backends import Stop, model_spec, open_backend
from mirrorpoll.backends.hosted import caller, client, faults, pacing
from mirrorpoll.backends.hosted.completion import Completion, read_completion
from mirrorpoll.backends.hosted.faults import Fault, Kind, read_fault, retry_after
from mirrorpoll.survey import InputError, RunError
from tests.backends.hosted.asking import ask, ask_many
from tests.backends.hosted.scripted_server import (
    PASSING_FAILURES,
    Response,
    completion,
    error,
    failing_a_fifth,
    in_turn,
)


@pytest.mark.parametrize("failure", PASSING_FAILURES)
def test_a_passing_failure_is_tried_again_with_the_same_request(connect, failure):
    server, backend = connect(in_turn(failure, failure, completion("2")))
    assert ask(backend, seed=7).text == "2"
    assert [call.body for call in server.calls] == [server.calls[0].body] * 3


@pytest.mark.slow
def test_with_a_fifth_of_calls_failing_every_answer_arrives_once(connect):
    answered = Counter()

    def answer(call):
        answered[call.body["seed"]] += 1
        return completion(str(call.body["seed"]))

    server, backend = connect(failing_a_fifth(answer), concurrency=16)
    assert [reply.text for reply in ask_many(backend, 300)] == [str(seed) for seed in range(300)]
    assert answered == Counter(range(300))
    assert len(server.calls) > 345


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (error(401, "Incorrect API key provided"), "wants a key.*`api_key_env`"),
        (Response([{"error": {"message": "API key not valid."}}], 400), "wants a key"),
        (error(403, "Project has no access"), "wants a key"),
        (error(404, "The model `scripted` does not exist"), "does not serve openai:scripted"),
        (Response({"error": 'model "scripted" not found'}, 404), "does not serve"),
        (error(400, "scripted is not a valid model ID"), "does not serve"),
        (Response("<html>Not Found</html>", 404), "ends in /v1"),
        (error(400, "Invalid 'temperature': above maximum", param="temperature"), "`temperature`"),
    ],
)
def test_a_mistake_in_the_study_stops_the_run_at_the_first_call(connect, response, message):
    server, backend = connect(in_turn(response))
    for _ in range(2):
        with pytest.raises(InputError, match=message):
            ask(backend)
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (error(401, "Key revoked"), "Key revoked"),
        (error(429, "You exceeded your current quota", code="insufficient_quota"), "out of credit"),
        (error(402, "Payment required"), "out of credit"),
        (error(429, "Daily limit", {"Retry-After": 7200}), "120 minutes"),
    ],
)
def test_what_ends_a_run_later_leaves_it_to_be_resumed(connect, response, message):
    server, backend = connect(in_turn(completion(), response))
    ask(backend)
    with pytest.raises(RunError, match=message):
        ask(backend)
    assert len(server.calls) == 2


def test_a_server_that_was_never_there_is_bad_input():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{held.getsockname()[1]}/v1"
        backend = open_backend(model_spec("openai:m", base_url=url))
        with pytest.raises(InputError, match=f"No server answers at {url}"):
            ask(backend)
        backend.close()


def test_a_server_that_hangs_ends_the_run(connect, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT", openai.Timeout(60, read=0.05))
    server, backend = connect(lambda call: (server.stopped.wait(), completion())[1])
    with pytest.raises(RunError, match="does not answer them in time"):
        ask_many(backend, 100)


def post_with(monkeypatch, fault_for):
    """Give some calls a fault that would take a real server long to produce."""
    post = client.Client.post

    def faulty(self, body):
        kind = fault_for(body["seed"])
        return Completion(fault=Fault(kind, "timed out")) if kind else post(self, body)

    monkeypatch.setattr(client.Client, "post", faulty)


@pytest.mark.parametrize("concurrency", [1, 4])
def test_requests_that_always_time_out_fail_alone(connect, monkeypatch, concurrency):
    post_with(monkeypatch, lambda seed: Kind.SILENT if seed < 2 else None)
    _, backend = connect(in_turn(completion()), concurrency=concurrency)
    replies = ask_many(backend, 6)
    assert [reply.stop for reply in replies] == [Stop.FAILED] * 2 + [Stop.DONE] * 4
    assert replies[0].detail == "timed out (2 tries)"


def test_a_request_that_cannot_connect_while_others_pass_fails_alone(connect, monkeypatch):
    post_with(monkeypatch, lambda seed: None if seed else ask(backend, seed=1) and Kind.UNREACHABLE)
    _, backend = connect(in_turn(completion()))
    assert [ask(backend, seed=seed).stop for seed in range(2)] == [Stop.FAILED, Stop.DONE]


@pytest.mark.slow
def test_a_rate_limit_is_waited_out_for_as_long_as_other_calls_pass(connect):
    def script(call):
        if call.body["seed"] == 1 or len(server.calls) > 100:
            return completion()
        ask(backend, seed=1)
        return error(429, "Slow down")

    server, backend = connect(script)
    assert ask(backend, seed=0).stop is Stop.DONE
    assert sum(call.body["seed"] == 0 for call in server.calls) > 50


def test_a_server_that_dies_ends_the_run(connect):
    server, backend = connect(in_turn(completion()))
    ask(backend)
    server.stop()
    with pytest.raises(RunError, match="stopped answering"):
        ask(backend)


@pytest.mark.parametrize(
    ("response", "ending"),
    [
        (error(500, "Out of memory"), RunError),
        (error(429, "Slow down"), RunError),
        (error(400, "Malformed"), InputError),
    ],
)
def test_a_server_that_fails_every_request_ends_the_run(connect, response, ending):
    server, backend = connect(in_turn(response), concurrency=2)
    with pytest.raises(ending, match=response.body["error"]["message"]):
        ask_many(backend, 1000)
    assert len({call.body["seed"] for call in server.calls}) <= 12


@pytest.mark.parametrize("failure", [error(500, "Bad luck"), error(400, "Bad luck")])
def test_requests_that_always_fail_do_not_take_the_others_with_them(connect, failure):
    _, backend = connect(lambda call: completion() if call.body["seed"] % 3 else failure)
    replies = ask_many(backend, 60)
    assert [reply.stop for reply in replies] == [Stop.FAILED, Stop.DONE, Stop.DONE] * 20
    assert "Bad luck" in replies[0].detail


@pytest.mark.parametrize("body", [{"choices": []}, {"error": {"message": "Provider is down"}}])
def test_a_body_without_a_reply_fails_and_its_tokens_count(connect, body):
    server, backend = connect(in_turn(Response(body | {"usage": {"prompt_tokens": 10}})))
    reply = ask(backend)
    assert (reply.stop, reply.prompt_tokens) == (Stop.FAILED, 10 * len(server.calls))


@pytest.mark.parametrize(
    ("response", "stop"),
    [
        (error(400, "Too long", code="context_length_exceeded"), Stop.CONTEXT_FULL),
        (error(400, "Too long", type="exceed_context_size_error"), Stop.CONTEXT_FULL),
        (error(400, "prompt is too long: 210000 tokens > 200000 maximum"), Stop.CONTEXT_FULL),
        (
            Response({"message": "'max_tokens' is too large. Maximum context length is 99"}, 400),
            Stop.CONTEXT_FULL,
        ),
        (error(429, "Request too large for m on tokens per min"), Stop.CONTEXT_FULL),
        (
            error(400, "Provider returned error", metadata={"raw": "maximum context length is 9"}),
            Stop.CONTEXT_FULL,
        ),
        (error(400, "The response was filtered", code="content_filter"), Stop.FILTERED),
        (error(403, "This model requires moderation. Your input was flagged"), Stop.FILTERED),
        (completion(None, "content_filter"), Stop.FILTERED),
        (completion(None, refusal="I cannot help with that."), Stop.FILTERED),
        (completion("Well, I", "length"), Stop.LENGTH),
    ],
)
def test_a_verdict_on_one_request_is_reported_and_not_retried(connect, response, stop):
    server, backend = connect(in_turn(response))
    reply = ask(backend)
    assert (reply.stop, len(server.calls)) == (stop, 1)
    assert reply.detail


def test_a_servers_words_cannot_drive_the_terminal(connect):
    _, backend = connect(in_turn(error(400, "no\x1b[2J\n\x07way")))
    assert ask(backend).detail == "HTTP 400: no[2J way"


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(
                ["error", "message", "choices", "content", "usage", "code", "logprobs"]
            ),
            inner,
        )
    ),
)


@given(JSON, JSON)
@pytest.mark.slow
def test_any_json_from_a_server_is_a_reply_or_a_fault(whole, choice):
    for body in (json.dumps(whole), json.dumps({"choices": [choice], "usage": whole})):
        assert isinstance(read_completion(body, {}).text, str)
        assert str(read_fault(400, body, {})).startswith("HTTP 400")


# Waits are checked from below only, so a slow machine cannot fail them.


@pytest.fixture
def clock(monkeypatch):
    """A clock for the pacer that moves only when a thread sleeps."""
    clock = SimpleNamespace(now=0.0, sleeps=[], monotonic=lambda: clock.now)

    def sleep(_, seconds):
        clock.sleeps.append(seconds)
        clock.now += seconds

    monkeypatch.setattr(pacing, "time", clock)
    monkeypatch.setattr(pacing.Pacer, "sleep", sleep)
    return clock


def test_delays_double_up_to_a_limit(connect, clock, monkeypatch):
    monkeypatch.setattr(caller, "FIRST_DELAY", 1)
    monkeypatch.setattr(caller, "LONGEST_DELAY", 8)
    _, backend = connect(in_turn(*[error(503, "Busy")] * 6, completion()))
    ask(backend)
    for slept, most in zip(clock.sleeps, [1, 2, 4, 8, 8, 8], strict=True):
        assert most / 2 <= slept <= most


def test_retry_after_holds_back_other_calls_too(connect, clock, monkeypatch):
    arrivals = []
    script = in_turn(error(429, "Wait", {"Retry-After": "32"}), completion())
    server, backend = connect(lambda call: (arrivals.append(clock.now), script(call))[1])
    sleep = pacing.Pacer.sleep

    def ask_during_the_first_delay(*_):
        monkeypatch.setattr(pacing.Pacer, "sleep", sleep)
        ask(backend, seed=2)

    monkeypatch.setattr(pacing.Pacer, "sleep", ask_during_the_first_delay)
    ask(backend, seed=1)
    assert [call.body["seed"] for call in server.calls] == [1, 2, 1]
    assert arrivals == [0, 32, 32]


def test_retry_after_is_read_in_all_its_forms(monkeypatch):
    monkeypatch.setattr(faults, "time", SimpleNamespace(time=lambda: 1e9))
    assert retry_after({"retry-after": "3"}) == 3
    assert retry_after({"retry-after": "3", "retry-after-ms": "250"}) == 0.25
    assert retry_after({"retry-after": formatdate(1e9 + 60, usegmt=True)}) == 60
    assert retry_after({"retry-after": "-1"}) == 0
    assert [retry_after({"retry-after": text}) for text in ("soon", "nan", "")] == [None] * 3


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs a time zone that can be set")
@pytest.mark.parametrize(
    "date",
    ["Sun Sep  9 01:47:40 2001", "Sun, 09 Sep 2001 01:47:40 -0000", "9 Sep 2001 03:47:40 +0200"],
)
def test_a_retry_after_date_is_in_utc_unless_it_names_a_zone(monkeypatch, date):
    monkeypatch.setattr(faults, "time", SimpleNamespace(time=lambda: 1e9))
    try:
        with monkeypatch.context() as local:
            local.setenv("TZ", "EST5")
            time.tzset()
            assert retry_after({"retry-after": date}) == 60
    finally:
        time.tzset()


def test_the_rate_limit_counts_every_thread_and_every_retry(connect, clock, monkeypatch):
    monkeypatch.setattr(caller.Caller, "_back_off", lambda *_: None)
    script = failing_a_fifth(lambda call: completion())
    server, backend = connect(script, concurrency=8, requests_per_minute=30)
    ask_many(backend, 30)
    assert len(server.calls) > 30
    assert clock.sleeps == [2] * (len(server.calls) - 1)


@pytest.mark.parametrize("waiting_for", ["a reply", "retry-after", "its turn"])
def test_closing_ends_every_wait(connect, waiting_for):
    def script(call):
        if waiting_for == "a reply":
            server.stopped.wait()
        return error(429, "Wait", {"Retry-After": 500} if waiting_for == "retry-after" else {})

    server, backend = connect(
        script, requests_per_minute=0.1 if waiting_for == "its turn" else None
    )
    pool = ThreadPoolExecutor()
    waiting = pool.submit(ask, backend)
    while not server.calls:
        time.sleep(0.01)
    time.sleep(0.05)
    backend.close()
    with pytest.raises(RunError, match="closed"):
        waiting.result(timeout=30)
    pool.shutdown()
    assert len(server.calls) == 1


def test_closing_between_a_calls_turn_and_its_sending_ends_it(connect, monkeypatch):
    server, backend = connect(in_turn(completion()))
    post_with(monkeypatch, lambda _: backend.close())
    with pytest.raises(RunError, match="closed"):
        ask(backend)
    assert server.calls == []


@pytest.mark.slow
def test_many_calls_are_in_flight_at_once_and_their_connections_are_reused(connect):
    everyone = threading.Barrier(120, timeout=60)  # more than one httpx pool holds
    server, backend = connect(lambda call: (everyone.wait(), completion())[1], concurrency=120)
    assert [reply.text for reply in ask_many(backend, 240)] == ["1"] * 240
    assert len(server.connections) == 120
