import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency, chisquare

from mirrorpoll.backends import Reply, Stop
from mirrorpoll.survey import NO_ANSWER, NOT_ASKED, Basis, InputError, RunError
from tests.simulation.scripted import (
    AMOUNTS,
    EXACT,
    Scripted,
    hashed,
    options,
    people,
    prefers,
    said,
    shown,
    simulate,
    statuses,
    survey,
    topic,
    weighed,
)

SHARES = dict(zip(AMOUNTS, (0.45, 0.27, 0.18), strict=True))  # 0.5, 0.3 and 0.2 of 0.9
FIXED = {"option_order": "fixed"}


def test_draws_follow_the_labels_probabilities_and_are_independent():
    responses = simulate(survey(2), Scripted(prefers(SHARES), **EXACT), respondents=3000)
    first, second = responses.answers.T
    assert chisquare(np.bincount(first), [1500, 900, 600]).pvalue > 0.01
    assert chi2_contingency(pd.crosstab(first, second)).pvalue > 0.01
    assert chi2_contingency(pd.crosstab(first, responses.run.first_shown[:, 0])).pvalue > 0.01
    assert responses.basis == Basis.SAMPLED
    assert responses.run.label_probability == pytest.approx(0.9)


@pytest.mark.slow
def test_many_samples_cost_only_their_distinct_prompts_even_on_a_later_run(tmp_path):
    questionnaire = survey(18)
    humans = people(questionnaire, town=[f"Town {n}" for n in range(19)])
    keys = {"humans": humans, "personas": "groups", "by": ["town"], "out": tmp_path}
    backend, later = Scripted(weighed, **EXACT), Scripted(weighed, **EXACT)
    responses = simulate(questionnaire, backend, respondents=100, **keys)
    assert (responses.answers >= 0).sum() == 20 * 18 * 100
    assert len(backend.requests) == responses.run.usage.calls == 20 * 18 * 2
    assert len(simulate(questionnaire, later, respondents=102, **keys)) == 20 * 102
    assert not later.requests


@pytest.mark.parametrize(("order", "rows"), [("fixed", 1), ("random", 2)])
def test_a_fixed_prompts_greedy_answer_is_asked_once_and_is_exact(order, rows):
    backend = Scripted()
    responses = simulate(survey(), backend, decoding="greedy", option_order=order, temperature=0.7)
    assert (len(responses), len(backend.requests), responses.basis) == (rows, 3 * rows, Basis.EXACT)
    assert {request.temperature for request in backend.requests} == {0}


def test_shuffled_orders_are_a_sample_so_their_answers_are_not_exact():
    backend = Scripted()
    responses = simulate(survey(1, q0={"ordered": False}), backend, decoding="greedy")
    assert (len(responses), len(backend.requests), responses.basis) == (200, 6, Basis.SAMPLED)


def test_greedy_takes_the_likeliest_label_from_untempered_probabilities():
    backend = Scripted(prefers(SHARES), **EXACT)
    responses = simulate(survey(1), backend, decoding="greedy", top_p=0.1)
    assert responses.answers.tolist() == [[0], [0]]
    assert {(request.temperature, request.top_p) for request in backend.requests} == {(1, 1)}


def test_probabilities_are_kept_whole_in_the_questionnaires_order(tmp_path):
    backend = Scripted(prefers(SHARES | {"Yes": 0.1, "No": 0.3}), gives_probabilities=True)
    questionnaire = survey(2, q1={"options": options("Yes", "No")})
    responses = simulate(
        questionnaire,
        backend,
        humans=people(questionnaire),
        personas="sample",
        respondents=4,
        decoding="probabilities",
        temperature=0.3,
        out=tmp_path,
    )
    assert responses.basis == Basis.PROBABILITIES
    np.testing.assert_allclose(responses.shares, [[[0.5, 0.3, 0.2], [0.25, 0.75, 0]]] * 4)
    assert {request.temperature for request in backend.requests} == {1}
    exported = pd.read_csv(tmp_path / "shares.csv")
    assert exported["option"].tolist() == [1, 2, 3, 1, 2] * 4
    assert exported["share"].tolist() == pytest.approx([0.5, 0.3, 0.2, 0.25, 0.75] * 4)


def test_stated_percentages_follow_their_options():
    def answer(request):
        stated = dict(zip(AMOUNTS, (70, 20, 10), strict=True))
        return "\n".join(f"{label}: {stated[text]}%" for text, label in shown(request).items())

    responses = simulate(survey(1), Scripted(answer), prompt="distribution", respondents=2)
    assert responses.basis == Basis.STATED
    np.testing.assert_allclose(responses.shares, [[[0.7, 0.2, 0.1]]] * 2)


def test_a_backend_without_the_ability_says_so_before_any_call():
    with pytest.raises(InputError, match="gives no probabilities"):
        simulate(survey(), Scripted(), decoding="probabilities")
    with pytest.raises(InputError, match="writes no text"):
        simulate(survey(), Scripted(writes_text=False, **EXACT), prompt="reasoning")


def test_a_failure_keeps_its_status_and_only_a_reply_that_may_differ_is_asked_again():
    replies = [
        "2",
        "I'm sorry, but I can't answer that.",
        Reply(stop=Stop.FILTERED),
        "Bananas",
        Reply("Well, it all depends on", Stop.LENGTH),
        Reply(stop=Stop.FAILED, detail="HTTP 500"),
    ]
    backend = Scripted(lambda request: replies[topic(request)])
    responses = simulate(survey(6), backend, respondents=1, attempts=4, **FIXED)
    expected = ["answered", "refused", "refused", "unreadable", "truncated", "failed"]
    assert statuses(responses) == [expected]
    assert responses.answers.tolist() == [[1, *[NO_ANSWER] * 4, NOT_ASKED]]
    assert np.bincount([topic(r) for r in backend.requests]).tolist() == [1, 1, 1, 4, 4, 1]
    assert len({request.seed for request in backend.requests}) == 12
    assert ("q3", "unreadable", "Bananas") in responses.run.examples
    assert said(responses.warnings, "2 refused, 1 unreadable, 1 truncated, 1 failed")
    assert said(responses.warnings, "HTTP 500")


@pytest.mark.parametrize(
    ("backend", "keys"),
    [
        (Scripted(lambda request: "Bananas"), {"decoding": "greedy"}),
        (Scripted(lambda request: Reply(probabilities=(0, 0, 0)), **EXACT), {"top_p": 0.1}),
    ],
)
def test_an_attempt_that_cannot_differ_is_not_repeated(backend, keys):
    with pytest.raises(RunError, match=r"no usable answers \(1 unreadable\)"):
        simulate(survey(1), backend, respondents=1, attempts=20, **FIXED, **keys)
    assert len(backend.requests) == 1


@pytest.mark.parametrize("probabilities", [None, (0.5,), (0.5, float("nan"), 0.1), (1, -1, 1)])
def test_broken_probabilities_are_a_failed_call(probabilities):
    backend = Scripted(lambda request: Reply(probabilities=probabilities), **EXACT)
    with pytest.raises(RunError, match="Expected 3 probabilities"):
        simulate(survey(1), backend, respondents=1)


@pytest.mark.parametrize(
    ("prompt", "text", "answer"),
    [
        ("direct", "2. About right, because the budget", 1),
        ("direct", "2", 1),
        ("direct", "Let me think. Some would choose 3", None),
        ("reasoning", "Option 1 is tempting, since", None),
        ("reasoning", "I would say 2. On the other hand", None),
        ("reasoning", "It is fine.\nAnswer: 2\n\nNote that", 1),
        ("reasoning", "<think>\nAnswer: 2\nNo, wait", None),
        ("distribution", "1: 50\n2: 49\n3: 1", None),
        ("distribution", "1: 20\n2: 70\n3: 10\nThese figures are", 1),
    ],
)
def test_a_cut_off_reply_counts_only_if_its_answer_came_before_the_cut(prompt, text, answer):
    whole = "1: 50\n2: 30\n3: 20" if prompt == "distribution" else "Answer: 1"
    backend = Scripted(lambda request: Reply(text, Stop.LENGTH) if topic(request) else whole)
    responses = simulate(survey(2), backend, respondents=1, prompt=prompt, **FIXED)
    assert statuses(responses)[0][1] == ("truncated" if answer is None else "answered")
    assert responses.answers[0, 1] == (NO_ANSWER if answer is None else answer)


@pytest.mark.parametrize("memory", ["none", "conversation"])
def test_a_follow_up_is_put_only_to_those_whom_it_applies_to(memory):
    questionnaire = survey(4, q1={"ask_if": {"q0": ("1", "2")}}, q2={"ask_if": {"q1": ("3",)}})
    backend = Scripted(batch_size=7)
    responses = simulate(questionnaire, backend, respondents=60, memory=memory)
    answers, asked = responses.answers, responses.answers != NOT_ASKED
    assert (asked[:, 1] == (answers[:, 0] < 2)).all()
    assert (asked[:, 2] == (answers[:, 1] == 2)).all()
    assert asked[:, 3].all()
    assert 0 < asked[:, 2].sum() < asked[:, 1].sum() < 60
    assert len(backend.requests) == asked.sum()
    assert responses.run.status_counts()["skipped"] == (~asked).sum()


def test_under_probabilities_a_follow_up_is_weighted_by_its_chance():
    questionnaire = survey(
        3, q1={"ask_if": {"q0": ("2", "3")}}, q2={"ask_if": {"q0": ("1", "3"), "q1": ("1",)}}
    )
    backend = Scripted(prefers(SHARES), **EXACT)
    responses = simulate(questionnaire, backend, decoding="probabilities", **FIXED)
    np.testing.assert_allclose(responses.weights, [[1, 0.3 + 0.2, 0.2 * 0.5]])


def test_a_conversation_holds_the_answered_turns_and_no_others():
    questionnaire = survey(5, q3={"ask_if": {"q0": ("1",)}})
    replies = ["I choose 2.", "Bananas", "I'm sorry, but I can't answer that.", "1", "3"]
    backend = Scripted(lambda request: replies[topic(request)])
    responses = simulate(questionnaire, backend, respondents=1, memory="conversation", **FIXED)
    first, last = backend.requests[0], backend.requests[-1]
    assert last.messages[:-1] == (*first.messages, ("assistant", "I choose 2."))
    assert (first.continues, last.continues, responses.linked) == (True, False, True)


def test_a_drawn_answer_enters_the_conversation_as_the_model_would_have_said_it():
    backend = Scripted(prefers(dict(zip(AMOUNTS, (0, 0, 1), strict=True))), **EXACT)
    simulate(survey(2), backend, respondents=2, memory="conversation", labels="letters")
    turns = {(shown(r)["Too much"], r.messages[1].content) for r in backend.requests[2:]}
    assert turns == {("A", "Answer: A"), ("C", "Answer: C")}


def test_a_full_context_drops_the_oldest_turns_in_blocks_and_keeps_the_persona():
    def answer(request):
        return Reply(stop=Stop.CONTEXT_FULL) if len(request.messages) > 16 else hashed(request)

    backend, questionnaire = Scripted(answer), survey(20)
    keys = {"personas": "sample", "respondents": 1, "memory": "conversation", "attempts": 1}
    responses = simulate(questionnaire, backend, humans=people(questionnaire), **keys)
    assert (responses.answers >= 0).all()
    assert responses.run.trimmed_conversations == 1
    served = [request.messages for request in backend.requests if len(request.messages) <= 16]
    assert {messages[0].role for messages in served} == {"system"}
    oldest = [int(messages[1].content.split("Topic ")[1].split("?")[0]) for messages in served]
    assert oldest == [0] * 8 + [4] * 4 + [8] * 4 + [12] * 4


def test_a_prompt_too_long_by_itself_is_a_failure_with_its_reason():
    with pytest.raises(RunError, match="does not fit the model's context"):
        simulate(survey(), Scripted(lambda r: Reply(stop=Stop.CONTEXT_FULL)), memory="conversation")


def test_collapse_and_little_probability_are_warned_of_and_a_healthy_run_is_not():
    keys = {"respondents": 20, **FIXED}
    assert said(simulate(survey(), Scripted(lambda r: "1"), **keys).warnings, "collapse")
    faint = Scripted(prefers({text: share / 9 for text, share in SHARES.items()}), **EXACT)
    assert said(simulate(survey(), faint, **keys).warnings, "little probability, 10%")
    assert not simulate(survey(), Scripted(prefers(SHARES), **EXACT), **keys).warnings


def test_frequent_retries_are_warned_of_though_every_question_ends_answered():
    replies = iter(["Hmm", "1", "Hmm", "2"] + ["3"] * 8)
    responses = simulate(survey(1), Scripted(lambda request: next(replies)), respondents=10)
    assert (responses.answers >= 0).all()
    assert said(responses.warnings, "2 questions were asked again")


def test_none_for_a_replys_text_is_an_empty_reply():
    replies = iter([Reply(text=None), "1"])
    responses = simulate(survey(1), Scripted(lambda request: next(replies)), respondents=1)
    assert responses.answers.min() >= 0


def test_a_warning_rounds_no_share_to_none_or_all():
    replies = iter(["1"])
    mute = Scripted(lambda request: next(replies, "Bananas"))
    lost = simulate(survey(1), mute, respondents=400, attempts=1)
    assert said(lost.warnings, ">99% of the replies hold no answer")
    faint = Scripted(lambda r: Reply(probabilities=(0.001,) * 3, label_probability=0.003), **EXACT)
    assert said(simulate(survey(1), faint, respondents=1).warnings, "little probability, <1%")
