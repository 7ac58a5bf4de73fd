import re
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirrorpoll.backends import Stop
from mirrorpoll.backends.hosted.completion import Position
from mirrorpoll.backends.hosted.label_tally import LabelTally
from mirrorpoll.survey import InputError
from tests.backends.hosted.asking import ask
from tests.backends.hosted.scripted_server import completion, error, in_turn, logprobs

THREE = {"continuations": ("1", "2", "3"), "cue": "Answer: "}
TEN = {"continuations": tuple(str(n) for n in range(1, 11)), "cue": "Answer: "}
PREFILL = {"continue_final_message": True}
END = "<|im_end|>"


def listing(*positions):
    return completion("".join(written for written, _ in positions), logprobs=logprobs(*positions))


def test_a_labels_spellings_are_summed_and_longer_words_are_not(connect):
    listed = {"A": 0.4, " A": 0.1, "B": 0.2, "B.": 0.05, "(B": 0.05, "As": 0.1, "b": 0.05}
    server, backend = connect(in_turn(listing(("A", listed))))
    reply = ask(backend, continuations=("A", "B"), cue="Answer: ")
    assert reply.probabilities == pytest.approx((0.5, 0.3))
    assert (reply.label_probability, reply.unlisted_probability) == pytest.approx((0.8, 0))
    body = server.calls[0].body
    assert (body["logprobs"], body["top_logprobs"], body["temperature"]) == (True, 20, 1)
    assert body["messages"][-1]["role"] == "user"
    assert reply.used["cue_sent"] is False


@pytest.mark.parametrize(("rest", "warned"), [(0.01, False), (0.2, True)])
def test_a_label_missing_from_the_list_gets_nothing_and_is_accounted_for(connect, rest, warned):
    reply = ask(connect(in_turn(listing(("1", {"1": 0.7, "2": 0.3 - rest}))))[1], **THREE)
    assert reply.probabilities == pytest.approx((0.7, 0.3 - rest, 0))
    assert reply.unlisted_probability == pytest.approx(rest)
    assert ("outside the tokens" in reply.warning) is warned


def test_a_reply_with_no_label_gives_zeros_not_a_guess(connect):
    reply = ask(connect(in_turn(listing(("Sorry", {"Sorry": 0.9, "I": 0.1}))))[1], **THREE)
    assert (reply.probabilities, reply.label_probability) == ((0, 0, 0), 0)


def test_the_article_a_is_no_vote_where_the_next_token_shows_it(connect):
    following = {" good": 0.5, ".": 0.25, " because": 0.25}
    response = listing(("A", {"A": 0.8, "B": 0.2}), (" good", following))
    reply = ask(connect(in_turn(response))[1], continuations=("A", "B"), cue="Answer: ")
    assert reply.probabilities == pytest.approx((0.4, 0.2))


def test_a_label_after_the_cue_or_bold_type_is_found(connect):
    response = listing(
        ("Answer", {"Answer": 0.8, "1": 0.2}),
        (":", {":": 1.0}),
        (" **", {" **": 1.0}),
        ("2", {"2": 0.5, "1": 0.25, "3": 0.25}),
    )
    reply = ask(connect(in_turn(response))[1], **THREE)
    assert reply.probabilities == pytest.approx((0.4, 0.4, 0.2))


@pytest.mark.parametrize(
    "positions",
    [
        [("2", {"1": 0.15, "2": 0.4, "10": 0.45})],
        [("1", {"1": 0.6, "2": 0.4}), ("0", {"0": 0.75, ".": 0.15, "": 0.05})],
    ],
    ids=["10 is one token", "10 is two"],
)
def test_one_is_told_from_ten(connect, positions):
    reply = ask(connect(in_turn(listing(*positions)))[1], **TEN)
    assert reply.probabilities == pytest.approx((0.15, 0.4, *[0] * 7, 0.45))


def digit_by_digit(call):
    if call.body["messages"][-1]["content"] == "Answer: 1":
        return listing(("0", {"0": 0.75, "<|im_end|>": 0.25}))
    return listing(("2", {"1": 0.6, "2": 0.4}))


def test_a_server_that_continues_a_turn_is_asked_what_follows_a_one(connect):
    server, backend = connect(digit_by_digit, extra_body=PREFILL)
    reply = ask(backend, **TEN)
    assert reply.probabilities == pytest.approx((0.15, 0.4, *[0] * 7, 0.45))
    assert (reply.prompt_tokens, reply.unlisted_probability) == pytest.approx((200, 0))
    assert server.calls[0].body["messages"][-1] == {"role": "assistant", "content": "Answer: "}
    assert server.calls[0].body["add_generation_prompt"] is False


def spelling(replies):
    """A model that continues a turn. `replies` maps each reply's tokens to its probability."""

    def script(call):
        said = call.body["messages"][-1]["content"].removeprefix("Answer:")
        positions = []
        while len(positions) < call.body["max_tokens"] and not said.endswith(END):
            following = Counter()
            for tokens, probability in replies.items():
                for length, token in enumerate((*tokens, END)):
                    if "".join(tokens[:length]) == said:
                        following[token] += probability
            listed = {token: p / following.total() for token, p in following.items()}
            positions.append((max(listed, key=listed.get), listed))
            said += positions[-1][0]
        finish = "stop" if said.endswith(END) else "length"
        return completion("", finish, logprobs=logprobs(*positions))

    return script


@pytest.mark.parametrize(
    "replies",
    [
        {(" -", "2"): 0.1, (" -", "1"): 0.2, (" ", "0"): 0.3, (" ", "1"): 0.4},
        {(" -", "2"): 0.4, (" -", "1"): 0.3, (" ", "0"): 0.2, (" ", "1"): 0.1},
        {(" ", "0"): 0.1, (" ", "0", ".", "5"): 0.2, (" ", "1"): 0.3, (" ", "1", ".", "5"): 0.4},
        {(" ", "2"): 0.2, (" ", "2", ".", "5"): 0.3, (" ", "10"): 0.5},
        {(" ", "10"): 0.2, (" ", "100"): 0.3, (" ", "100", "0"): 0.5},
        {(" ", *str(number)): (number + 1) / 5151 for number in range(101)},
    ],
    ids=["signs", "mostly minus", "halves", "halves and whole tokens", "1000", "thermometer"],
)
def test_each_number_on_a_scale_gets_its_own_probability(connect, replies):
    labels = tuple("".join(tokens).strip() for tokens in replies)
    _, backend = connect(spelling(replies), extra_body=PREFILL)
    reply = ask(backend, continuations=labels, cue="Answer: ")
    assert reply.probabilities == pytest.approx(tuple(replies.values()))
    assert reply.warning == ""


def test_a_one_that_may_be_a_ten_is_given_to_neither(connect):
    reply = ask(connect(digit_by_digit)[1], **TEN)
    assert reply.probabilities == pytest.approx((0, 0.4, *[0] * 8))
    assert reply.unlisted_probability == pytest.approx(0.6)
    assert "`labels: letters`" in reply.warning


def test_settings_for_probabilities_are_kept_out_of_other_calls(connect):
    server, backend = connect(in_turn(completion()), extra_body=PREFILL | {"top_logprobs": 50})
    ask(backend)
    assert not server.calls[0].body.keys() & {"continue_final_message", "top_logprobs"}


@pytest.mark.parametrize(
    "response",
    [
        completion("1"),
        completion("1", logprobs={"content": None}),
        completion("1", logprobs={"content": [{"token": "1", "logprob": 0, "top_logprobs": []}]}),
        error(400, "Unsupported parameter: 'logprobs'", param="logprobs"),
        error(403, "You are not allowed to request logprobs from this model"),
    ],
)
def test_no_log_probabilities_is_an_error_at_the_first_call(connect, response):
    server, backend = connect(in_turn(response))
    with pytest.raises(InputError, match="Use `decoding: sample`"):
        ask(backend, **THREE)
    assert len(server.calls) == 1


def test_log_probabilities_that_go_missing_later_fail_that_request(connect):
    _, backend = connect(in_turn(listing(("1", {"1": 1.0})), completion("1")))
    ask(backend, **THREE)
    reply = ask(backend, **THREE)
    assert (reply.stop, reply.probabilities) == (Stop.FAILED, None)


def test_a_filtered_first_call_is_a_refusal(connect):
    _, backend = connect(in_turn(completion(None, "content_filter")))
    assert ask(backend, **THREE).stop is Stop.FILTERED


def test_a_shorter_list_is_taken_where_twenty_is_too_many(connect):
    refusal = error(400, "must be less than or equal to 5", param="top_logprobs")
    _, backend = connect(in_turn(refusal, listing(("1", {"1": 1.0}))))
    assert ask(backend, **THREE).used["top_logprobs"] == 5


def test_a_short_list_cannot_be_tempered(connect):
    with pytest.raises(InputError, match="only at temperature 1"):
        ask(connect(in_turn(completion()))[1], temperature=0.7, **THREE)


TOKENS = ["1", "2", "0", " ", "**", ".", "No"]
STEP = st.tuples(st.sampled_from(TOKENS), st.lists(st.floats(0.01, 1), min_size=7, max_size=7))


@given(st.lists(STEP, min_size=3, max_size=3))
def test_the_tally_brackets_what_enumerating_every_reply_gives(steps):
    labels = ("1", "2", "10")
    tables = [dict(zip(TOKENS, np.array(w) / sum(w), strict=True)) for _, w in steps]
    truth = np.zeros(3)
    for tokens in product(TOKENS, repeat=3):
        # `2` is settled at once, so `20` counts for it: 20 is no label, and never worth a call.
        if match := re.match(r"[ *]*(2|10|1(?![0-9N]))", "".join(tokens)):
            chances = [table[token] for table, token in zip(tables, tokens, strict=True)]
            truth[labels.index(match[1])] += np.prod(chances)
    tally = LabelTally(labels, "")
    positions = [
        Position(written, tuple(table.items()))
        for (written, _), table in zip(steps, tables, strict=True)
    ]
    tally.add(positions, finished=True)
    assert np.all(np.array(tally.probabilities) <= truth + 1e-9)
    assert truth.sum() <= tally.found + tally.unlisted + 1e-9
