import pytest

from mirrorpoll.backends import Message, Request, Stop, model_spec
from mirrorpoll.backends.hosted.dialect import REASONING_ALLOWANCE, Dialect
from mirrorpoll.survey import InputError
from tests.backends.hosted.asking import CHAT, ask, ask_many
from tests.backends.hosted.scripted_server import Response, completion, error, in_turn


def test_sampling_settings_are_sent_even_at_their_defaults(connect):
    extra = {"chat_template_kwargs": {"enable_thinking": False}}
    server, backend = connect(in_turn(completion("2")), extra_body=extra)
    reply = ask(backend, seed=41, max_tokens=9)
    assert server.calls[0].body == {
        "model": "scripted",
        "messages": [message._asdict() for message in CHAT],
        "temperature": 1.0,
        "top_p": 1.0,
        "seed": 41,
        "max_tokens": 9,
        **extra,
    }
    assert (reply.text, reply.stop, reply.detail, reply.warning) == ("2", Stop.DONE, "stop", "")
    assert reply.used == {"served_model": "scripted-2030-01-01"}


def test_openai_itself_is_sent_the_newer_name_for_the_limit():
    body = Dialect.first_guess(model_spec("openai:m"), is_openai=True).body(Request(CHAT))
    assert (body["max_completion_tokens"], "max_tokens" in body) == (256, False)


def reasoning_model(call):
    """Refuses three settings, one at a time, and thinks for 300 tokens."""
    body = call.body
    if "max_tokens" in body:
        message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        return error(400, message, param="max_tokens")
    if body.get("temperature", 1) != 1:
        return error(400, "Unsupported value: 'temperature' does not support 0.7 with this model.")
    if "top_p" in body:
        return error(400, "Unsupported parameter: 'top_p'", param="top_p")
    limit = body["max_completion_tokens"]
    usage = {
        "prompt_tokens": 50,
        "completion_tokens": min(limit, 301),
        "completion_tokens_details": {"reasoning_tokens": min(limit, 300)},
    }
    return completion("1", usage=usage) if limit > 300 else completion("", "length", usage=usage)


def test_a_reasoning_model_works_and_the_reply_says_what_was_used(connect):
    server, backend = connect(reasoning_model)
    reply = ask(backend, temperature=0.7, max_tokens=16)
    assert reply.text == "1"
    assert reply.used == {
        "temperature": None,
        "top_p": None,
        "max_tokens_sent_as": "max_completion_tokens",
        "reasoning_allowance": REASONING_ALLOWANCE,
        "served_model": "scripted-2030-01-01",
    }
    assert "does not accept temperature 0.7" in reply.warning
    assert "top_p" not in reply.warning  # 1 is its default too
    # The try that ran out while thinking was billed as well.
    assert (reply.prompt_tokens, reply.completion_tokens, reply.reasoning_tokens) == (100, 317, 316)
    before = len(server.calls)
    assert ask(backend, temperature=0.7, max_tokens=16).used == reply.used
    assert len(server.calls) == before + 1


def test_threads_that_learn_at_once_agree(connect):
    _, backend = connect(reasoning_model, concurrency=16)
    replies = ask_many(backend, 48, temperature=0.7, max_tokens=16)
    assert [(reply.text, reply.used) for reply in replies] == [("1", replies[0].used)] * 48


def test_a_limit_in_extra_body_is_never_raised(connect):
    server, backend = connect(reasoning_model, extra_body={"max_completion_tokens": 100})
    assert ask(backend).stop is Stop.LENGTH
    assert {call.body["max_completion_tokens"] for call in server.calls} == {100}


def test_running_out_of_tokens_may_come_as_an_error(connect):
    message = "Could not finish the message because max_tokens or model output limit was reached."
    server, backend = connect(in_turn(error(400, message)))
    assert ask(backend, max_tokens=4).stop is Stop.LENGTH
    assert [call.body["max_tokens"] for call in server.calls] == [4, 4 + REASONING_ALLOWANCE]


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        (
            "seed",
            Response([{"error": {"message": 'Unknown name "seed": Cannot find field.'}}], 400),
        ),
        ("seed", Response({"detail": [{"type": "extra_forbidden", "loc": ["body", "seed"]}]}, 422)),
        ("top_p", error(400, "`temperature` and `top_p` cannot both be specified for this model.")),
    ],
)
def test_only_the_refused_setting_is_dropped(connect, name, refusal):
    server, backend = connect(lambda call: refusal if name in call.body else completion())
    reply = ask(backend, temperature=0.7, top_p=0.9)
    assert server.calls[0].body.keys() - server.calls[-1].body.keys() == {name}
    assert reply.used[name] is None
    assert name in reply.warning


def test_a_model_without_a_system_role_still_gets_its_persona(connect):
    server, backend = connect(in_turn(error(400, "System role not supported"), completion()))
    assert ask(backend).used["system_role"] is False
    assert server.calls[-1].body["messages"] == [
        {"role": "user", "content": "You are 40.\n\nTea?\n1. Yes\n2. No"}
    ]


def test_the_users_own_settings_are_never_dropped(connect):
    refusal = error(400, "Unrecognized request argument supplied: top_k")
    _, backend = connect(in_turn(refusal), extra_body={"top_k": 5})
    with pytest.raises(InputError, match="refuses the setting `top_k`"):
        ask(backend)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"extra_body": {"seed": 1}}, "sets `seed`.*top level"),
        ({"extra_body": {"stream": True}}, "sets `stream`.*Remove"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_any_call(connect, settings, message):
    with pytest.raises(InputError, match=message):
        connect(in_turn(completion()), **settings)


@pytest.mark.parametrize(
    "response",
    [
        completion("2", reasoning_content="Maybe 1."),
        completion("2", reasoning="Maybe 1."),
        completion(
            [
                {"type": "thinking", "thinking": [{"type": "text", "text": "Maybe 1."}]},
                {"type": "text", "text": "2"},
            ]
        ),
    ],
)
def test_reasoning_that_comes_apart_stays_apart(connect, response):
    reply = ask(connect(in_turn(response))[1])
    assert (reply.text, reply.reasoning) == ("2", "Maybe 1.")


def test_half_a_surrogate_pair_does_not_reach_the_store(connect):
    assert ask(connect(in_turn(completion("2 \ud83d")))[1]).text == "2 ?"


def test_reasoning_that_shows_only_in_the_total_is_counted(connect):
    usage = {"prompt_tokens": 30, "completion_tokens": 2, "total_tokens": 232}
    reply = ask(connect(in_turn(completion(usage=usage)))[1])
    assert (reply.prompt_tokens, reply.completion_tokens, reply.reasoning_tokens) == (30, 202, 200)


def test_missing_token_counts_are_estimated_and_flagged(connect):
    reply = ask(connect(in_turn(completion(usage={})))[1], [Message("user", "x" * 400)])
    assert reply.prompt_tokens == pytest.approx(100, abs=1)
    assert "estimated" in reply.warning


def counting_words(limit):
    def script(call):
        words = sum(len(message["content"].split()) for message in call.body["messages"])
        return completion(usage={"prompt_tokens": min(words, limit), "completion_tokens": 1})

    return script


def conversation(turns):
    question = Message("user", "nine words " * 4 + "here")
    return [question, Message("assistant", "1")] * (turns - 1) + [question]


def test_a_prompt_count_that_stops_growing_is_flagged(connect):
    _, backend = connect(counting_words(limit=29))
    replies = [ask(backend, conversation(n), thread="a", continues=True) for n in range(1, 6)]
    assert ["truncate" in reply.warning for reply in replies] == [False] * 3 + [True] * 2


def test_trimming_asking_again_and_other_conversations_are_not_flagged(connect):
    _, backend = connect(counting_words(limit=10_000))
    turns = [("a", 1), ("a", 4), ("b", 1), ("a", 4), ("a", 2), ("b", 2), ("a", 3)]
    replies = [ask(backend, conversation(n), thread=name, continues=True) for name, n in turns]
    assert [reply.warning for reply in replies] == [""] * len(turns)


@pytest.mark.parametrize(("limit", "flagged"), [(512, True), (10_000, False)])
def test_one_long_prompt_that_was_cut_is_flagged(connect, limit, flagged):
    reply = ask(connect(counting_words(limit))[1], [Message("user", "history " * 3000)])
    assert ("truncate" in reply.warning) is flagged


@pytest.mark.parametrize("name", ["max_tokens", "max_completion_tokens"])
def test_a_token_limit_from_extra_body_is_the_one_recorded(connect, name):
    server, backend = connect(in_turn(completion()), extra_body={name: 900})
    assert ask(backend, max_tokens=5).used["max_tokens"] == 900
    assert server.calls[0].body[name] == 900
