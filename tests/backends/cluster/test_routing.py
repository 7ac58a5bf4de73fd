from hypothesis import given
from hypothesis import strategies as st

from mirrorpoll.backends import Request
from mirrorpoll.backends.cluster.routing import Router


def requests(threads, continues=False):
    return [Request((), thread=thread, continues=continues) for thread in threads]


@given(st.lists(st.sampled_from(["", *"abcdefg"])), st.integers(1, 5))
def test_every_request_goes_to_one_worker_and_a_thread_stays_whole(threads, workers):
    parts = Router().assign(requests(threads), [f"w{n}" for n in range(workers)])
    assert sorted(index for part in parts.values() for index in part) == list(range(len(threads)))
    for thread in set(threads) - {""}:
        assert sum(any(threads[i] == thread for i in part) for part in parts.values()) == 1


def test_a_batch_is_cut_into_even_runs_of_neighbours():
    assert Router().assign(requests("aabbccdd"), "xy") == {"x": [0, 1, 2, 3], "y": [4, 5, 6, 7]}


def test_a_worker_that_lags_gets_less():
    router = Router()
    router.assign(requests("abcdefgh"), "xy")
    router.release("y", 4)
    assert router.assign(requests("ijklmn"), "xy") == {"y": [0, 1, 2, 3, 4], "x": [5]}


def test_single_requests_take_turns_among_idle_workers():
    router, chosen = Router(), []
    for thread in "abcd":
        [worker] = router.assign(requests(thread), "xy")
        router.release(worker, 1)
        chosen.append(worker)
    assert chosen == list("xyxy")


def test_a_conversation_moves_only_when_its_worker_is_gone():
    router = Router()
    assert router.assign(requests("ab", True), "xy") == {"x": [0], "y": [1]}
    assert router.assign(requests("ba", True), "xyz") == {"y": [0], "x": [1]}
    assert router.assign(requests("b", True), "xz") == {"z": [0]}
    assert router.assign(requests("b", True), "xyz") == {"z": [0]}
