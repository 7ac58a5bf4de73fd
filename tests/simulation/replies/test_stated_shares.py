import pytest

from mirrorpoll.simulation.replies import read_distribution

OPTIONS = {"1": "Too little", "2": "About right", "3": "Too much"}


@pytest.mark.parametrize(
    "reply",
    [
        "1: 20%\n2: 30%\n3: 50%",
        "1. Too little: 20%\n2. About right: 30%\n3. Too much: 50%",
        "Here is my estimate.\n\n- **Too much** - 50%\n- Too little - 20%\n- About right - 30%",
        "1: 20, 2: 30, 3: 50",
        "1) Too little (20 %); 2) About right (30 %); 3) Too much (50 %)",
        '{"1": 0.2, "2": 0.3, "3": 0.5}',
        '{"1":20,"2":30,"3":50}',
        "1: 20,0 %\n2: 30,0 %\n3: 50,0 %",
        "| Too little | 20% |\n| About right | 30% |\n| Too much | 50% |",
        "20%, 30%, 50%",
        "[0.2, 0.3, 0.5]",
        "<think>1: 90%</think>1: 20%\n2: 30%\n3: 50%\nTotal: 100%",
    ],
)
def test_stated_shares_are_read(reply):
    assert read_distribution(reply, OPTIONS) == pytest.approx((0.2, 0.3, 0.5))


@pytest.mark.parametrize("reply", ["A: 97%\nB: 1%\nC: 2%", "A. 0: 97%\nB. 1: 1%\nC. 2: 2%"])
def test_an_amount_is_told_from_a_wording_that_is_the_same_number(reply):
    found = read_distribution(reply, {"A": "0", "B": "1", "C": "2"})
    assert found == pytest.approx((0.97, 0.01, 0.02))


def test_rounding_is_rescaled():
    assert read_distribution("1: 33%\n2: 33%\n3: 33%", OPTIONS) == pytest.approx((1 / 3,) * 3)


def test_an_option_may_be_left_out_when_the_rest_make_the_whole():
    assert read_distribution("1: 40%\n3: 60%", OPTIONS) == pytest.approx((0.4, 0, 0.6))


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "1. Too little: <5%\n2. About right: 48%\n3. Too much: 50%",
        "1: -10%\n2: 40%\n3: 50%",
        "2",
        "1: 20%\n2: 30%",
        "1: 50%\n2: 50%\n3: 50%",
        "1: 20%\n2: 30%\n3: 50%\n4: 10%",
        "1: 20%\n2: 30%\n3: 50%\n1: 10%",
        "1: 20-30%\n2: 30%\n3: 50%",
        "1: 0.2%\n2: 0.3%\n3: 0.5%",
        "1. Too much: 20%\n2. About right: 30%\n3. Too little: 50%",
        "50%, 50%",
        "I cannot estimate that.",
    ],
)
def test_anything_else_is_unreadable(reply):
    assert read_distribution(reply, OPTIONS) is None
