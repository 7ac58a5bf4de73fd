import gc
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from mirrorpoll.backends.local import lanes
from mirrorpoll.backends.local.attention import Segment
from tests.backends.local.models import (
    PACKED,
    Oracle,
    ask,
    assert_matches,
    open_folder,
    save_tiny,
    survey,
)

pytestmark = pytest.mark.skipif(
    not torch.backends.openmp.is_available(), reason="this PyTorch has no OpenMP"
)

CPU = torch.device("cpu")
DIRECT = {"continuations": ("1", "2", "10", "37"), "cue": "Answer: "}


@pytest.fixture
def use_threads(monkeypatch):
    """Sets the number of threads, and lets the shortest pass be split among them."""
    monkeypatch.setattr(lanes, "_LEAST_TOKENS", 1)
    return torch.set_num_threads  # `one_thread` restores the number


def lane_threads(backend, count):
    return backend._packed._model.lanes.run(lambda *_: threading.current_thread(), count)


def first_layer(backend):
    return backend._plain._model.model.layers[0]


@pytest.mark.parametrize("kind", PACKED)
def test_each_architecture_answers_in_lanes_as_an_unbatched_pass_does(tmp_path, use_threads, kind):
    use_threads(3)
    backend, oracle = open_folder(save_tiny(tmp_path, kind)), Oracle(tmp_path)
    assert backend.info.details["path"] == "packed"
    reading = survey(personas=2, questions=2, **DIRECT)
    writing = survey(personas=2, questions=2, temperature=0, max_tokens=5)
    replies = ask(backend, reading + writing)
    torch.set_num_threads(1)  # more threads than cores would slow the oracle
    assert_matches(oracle, reading, replies[:4])
    assert [reply.text for reply in replies[4:]] == [oracle.greedy(request) for request in writing]


@pytest.mark.parametrize("count", [2, 4])
def test_a_lane_waits_for_the_keys_of_a_slower_one(tiny, oracle, use_threads, count):
    requests = survey(personas=1, questions=1, **DIRECT)
    use_threads(count)
    backend = open_folder(tiny)
    first = lane_threads(backend, count)[0].ident
    seen = set()

    def dawdle(*_):
        seen.add(threading.get_ident())
        if threading.get_ident() == first:
            threading.Event().wait(0.05)

    first_layer(backend).register_forward_pre_hook(dawdle)
    replies = ask(backend, requests)
    assert len(seen) == count
    torch.set_num_threads(1)
    assert_matches(oracle, requests, replies)


@pytest.mark.parametrize(("dtype", "error"), [("float32", 5e-4), ("bfloat16", 0.05)])
def test_lanes_change_no_answer_of_equal_and_overlapping_prompts(
    tmp_path, use_threads, dtype, error
):
    save_tiny(tmp_path, initializer_range=0.1)
    prompts = survey(**DIRECT)
    requests = prompts + [replace(request, continuations=("2", "1")) for request in prompts]
    use_threads(1)
    expected = ask(open_folder(tmp_path, dtype=dtype), requests)
    use_threads(2)
    replies = ask(open_folder(tmp_path, dtype=dtype), requests)
    for reply, alone in zip(replies, expected, strict=True):
        assert reply.probabilities == pytest.approx(alone.probabilities, rel=error, abs=0)


def fail_in_second_lane(backend, error):
    second = lane_threads(backend, 2)[1].ident

    def fail(_, __, output):
        if threading.get_ident() == second and output.shape[1] > 4:
            raise error

    return first_layer(backend).mlp.register_forward_hook(fail)


@pytest.mark.slow
def test_a_lane_that_runs_out_of_memory_shrinks_the_batch(tiny, oracle, use_threads):
    use_threads(2)
    backend, requests = open_folder(tiny), survey(**DIRECT)
    fail_in_second_lane(backend, torch.OutOfMemoryError())
    replies = ask(backend, requests)
    torch.set_num_threads(1)
    assert_matches(oracle, requests, replies)
    assert backend._packed._pass_tokens < 10


def test_a_lanes_own_error_is_raised_and_the_next_call_is_right(tiny, oracle, use_threads):
    use_threads(2)
    backend, requests = open_folder(tiny), survey(continues=True, **DIRECT)
    with fail_in_second_lane(backend, ValueError("broken")), pytest.raises(ValueError, match="bro"):
        ask(backend, requests)
    replies = ask(backend, requests)
    torch.set_num_threads(1)
    assert_matches(oracle, requests, replies)


def test_an_interrupt_stops_every_lane_before_it_is_raised(use_threads, monkeypatch):
    use_threads(2)
    wait, ended = lanes.wait, []

    def interrupted(futures, return_when=None):
        if return_when:
            raise KeyboardInterrupt
        wait(futures)

    def meet_for_ever(lane, meeting):
        try:
            while True:
                meeting.wait()
        finally:
            ended.append(lane)

    monkeypatch.setattr(lanes, "wait", interrupted)
    with pytest.raises(KeyboardInterrupt):
        lanes.Lanes(CPU).run(meet_for_ever, 2)
    assert sorted(ended) == [0, 1]


def test_each_lane_has_one_thread_and_the_program_keeps_its_own(use_threads):
    use_threads(3)
    assert lanes.Lanes(CPU).run(lambda *_: torch.get_num_threads(), 3) == [1, 1, 1]
    assert torch.get_num_threads() == 3
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == 3


def test_lanes_follow_a_later_change_in_the_number_of_threads(use_threads):
    use_threads(2)
    splitter = lanes.Lanes(CPU)
    use_threads(1)
    assert len(splitter.split([Segment(range(50), range(50))])) == 1


def test_a_dropped_backend_leaves_no_thread(tiny, use_threads):
    use_threads(2)
    backend = open_folder(tiny)
    threads = lane_threads(backend, 2)
    ask(backend, survey(**DIRECT))
    del backend
    gc.collect()
    for thread in threads:
        thread.join(10)
        assert not thread.is_alive()


OUTLIVING = """
import os, threading, torch
from mirrorpoll.backends.local.lanes import Lanes

lanes = Lanes(torch.device("cpu"))

def report(where):
    print(where, lanes.run(lambda lane, _: lane, 2), flush=True)

report("main")
if not os.fork():
    threading.Timer(30, os._exit, [1]).start()
    report("child")
    os._exit(0)
os.wait()
threading.Thread(target=lambda: (threading.main_thread().join(), report("later"))).start()
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_lanes_work_after_a_fork_and_after_the_main_thread_has_ended():
    done = subprocess.run([sys.executable, "-c", OUTLIVING], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["main [0, 1]", "child [0, 1]", "later [0, 1]"], done.stderr


@pytest.mark.parametrize(("device", "threads"), [("cpu", 1), ("cpu", 5), ("meta", 2)])
def test_other_machines_have_one_lane(use_threads, device, threads):
    use_threads(threads)
    segments = [Segment(range(50), range(50))]
    assert lanes.Lanes(torch.device(device)).split(segments) == [segments]


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_split_keeps_each_token_with_the_slots_before_it(use_threads, count):
    def unpacked(segments):
        return [
            (token, slots[: len(slots) - len(tokens) + step + 1])
            for tokens, slots in segments
            for step, token in enumerate(tokens)
        ]

    use_threads(count)
    splitter, rng = lanes.Lanes(CPU), np.random.default_rng(count)
    for _ in range(100):
        segments = [
            Segment(rng.integers(99, size=new).tolist(), rng.permutation(new + old).tolist())
            for new, old in rng.integers([1, 0], 12, (rng.integers(1, 6), 2))
        ]
        shares = [unpacked(share) for share in splitter.split(segments)]
        assert [pair for share in shares for pair in share] == unpacked(segments)
        assert len(shares) <= count
        if len(unpacked(segments)) >= count:
            assert max(map(len, shares)) < len(unpacked(segments)) / count + 1


@pytest.mark.slow
def test_a_lane_that_ran_out_of_memory_is_freed(tiny, use_threads):
    use_threads(2)
    backend, failed = open_folder(tiny), []

    def exhaust(_, __, output):
        if output.shape[1] > 20:
            failed.append(weakref.ref(output))
            raise MemoryError

    first_layer(backend).mlp.register_forward_hook(exhaust)
    gc.disable()
    try:
        ask(backend, survey(**DIRECT))
        assert failed
        assert all(tensor() is None for tensor in failed)
    finally:
        gc.enable()
