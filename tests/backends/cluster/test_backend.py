import asyncio
import os
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from queue import SimpleQueue
from types import SimpleNamespace

import pytest

from mirrorpoll.backends import BackendInfo, Request, model_spec, open_backend
from mirrorpoll.backends.cluster import driver, worker
from mirrorpoll.backends.local.settings import LocalSettings
from mirrorpoll.backends.local.spec import LocalSpec
from mirrorpoll.backends.registry import BACKENDS
from mirrorpoll.survey import InputError, RunError
from tests.backends.hosted.asking import CHAT, ask, ask_many
from tests.backends.hosted.scripted_server import completion, error, in_turn


def echo_seed(call):
    return completion(str(call.body["seed"]))


def opened(server, cluster, **settings):
    return closing(open_backend(model_spec("openai:m", base_url=server.url, **settings), cluster))


@pytest.mark.slow
def test_each_worker_uses_its_own_key_and_a_client_is_left_open(cluster, serve):
    cluster.client.run(lambda: os.environ.update(WORKER_KEY=f"key-of-{os.getpid()}"))
    server = serve(echo_seed)
    with opened(server, cluster.client, api_key_env="WORKER_KEY") as backend:
        assert [reply.text for reply in ask_many(backend, 20)] == [str(n) for n in range(20)]
    keys = {call.headers["authorization"] for call in server.calls}
    assert keys == {f"Bearer key-of-{process.pid}" for process in cluster.alive()}
    assert cluster.client.status == "running"


def test_concurrency_is_not_bound_by_the_workers_threads(cluster, serve):
    everyone = threading.Barrier(12, timeout=60)
    server = serve(lambda call: (everyone.wait(), completion())[1])
    with opened(server, cluster.address, concurrency=12) as backend:
        assert [reply.text for reply in ask_many(backend, 12)] == ["1"] * 12


@pytest.mark.slow
def test_the_workers_share_one_rate_limit(cluster, serve):
    """At 5 calls a second, two workers may start a pair of calls every 0.4 seconds.

    The bounds are from below, so a slow machine cannot fail them.
    """
    server = serve(echo_seed)
    requests = [Request(CHAT, seed=seed) for seed in range(12)]
    with opened(server, cluster.address, requests_per_minute=300) as backend:
        list(backend.respond(requests[:2]))  # so that neither worker is still starting
        start = time.monotonic()
        list(backend.respond(requests[2:]))
    assert len(server.connections) == 2  # one for each worker
    arrivals = [call.time - start for call in server.calls[2:]]
    assert len(arrivals) == 10
    for number, seconds in enumerate(arrivals):
        assert seconds >= number // 2 * 0.4


def test_a_workers_error_reaches_the_driver_as_it_is(cluster, serve):
    server = serve(in_turn(error(404, "No such model")))
    with opened(server, cluster.address) as backend, pytest.raises(InputError, match="No such"):
        ask(backend)
    with pytest.raises(InputError, match="UNSET_KEY is not set"):
        opened(server, cluster.address, api_key_env="UNSET_KEY")


def test_workers_that_would_answer_differently_are_refused(cluster, serve, monkeypatch):
    server = serve(echo_seed)
    with opened(server, cluster.address) as backend:
        backend._wanted = replace(backend._wanted, revision="abc123")
        with pytest.raises(RunError, match="another has abc123"):
            ask(backend)
    monkeypatch.setattr(driver, "version", lambda _: "0.0.1")
    with pytest.raises(InputError, match=r"the driver has 0\.0\.1"):
        opened(server, cluster.address)
    assert server.calls == []


def test_closing_ends_the_calls_in_flight(cluster, serve):
    server = serve(lambda call: (server.stopped.wait(), completion())[1])
    pool = ThreadPoolExecutor()
    with opened(server, cluster.client) as backend:
        waiting = pool.submit(ask, backend)
        while not server.calls:
            time.sleep(0.01)
    with pytest.raises(RunError, match="closed"):
        waiting.result(timeout=30)
    pool.shutdown()


def test_replies_that_are_no_longer_wanted_cancel_no_gather(cluster, serve, monkeypatch):
    """A client's gathers share one task, so cancelling one breaks the others and all later ones."""
    client, gather = cluster.client, cluster.client.gather
    turn, ends = asyncio.Semaphore(0), SimpleQueue()

    async def gather_in_turn(future, **options):
        try:
            await turn.acquire()
            return await gather(future, **options)
        finally:
            ends.put(asyncio.current_task().cancelling())

    def let_one_through():
        client.loop.add_callback(turn.release)

    def cancellations_of_both():
        let_one_through()
        return [ends.get(timeout=60) for _ in range(2)]

    monkeypatch.setattr(client, "gather", gather_in_turn)
    let_one_through()
    with opened(serve(echo_seed), client) as backend:
        assert cancellations_of_both() == [0, 0]
        let_one_through()
        with closing(backend.respond([Request(CHAT, seed=seed) for seed in range(2)])) as replies:
            next(replies)
        assert cancellations_of_both() == [0, 0]


def test_a_call_that_is_no_longer_wanted_is_withdrawn_from_the_scheduler(cluster, serve):
    server = serve(lambda call: (call.body["seed"] and server.stopped.wait(), completion())[1])
    with opened(server, cluster.client) as backend:
        with closing(backend.respond([Request(CHAT, seed=seed) for seed in range(2)])) as replies:
            next(replies)
        for _ in range(3000):
            if not cluster.client.futures:
                break
            time.sleep(0.01)
        assert not cluster.client.futures


def test_a_cluster_without_workers_says_so(empty_cluster, serve, monkeypatch):
    monkeypatch.setattr(driver, "FIRST_WORKER_SECONDS", 0.1)
    with pytest.raises(InputError, match="no workers"):
        opened(serve(echo_seed), empty_cluster.address)


@pytest.mark.parametrize(
    ("loss", "message"), [("kill_worker", "no workers"), ("stop_scheduler", "scheduler was lost")]
)
@pytest.mark.slow
def test_losing_the_whole_cluster_ends_the_run(empty_cluster, serve, monkeypatch, loss, message):
    monkeypatch.setattr(driver, "NO_WORKER_SECONDS", 0.5)
    empty_cluster.scale(1)
    server = serve(lambda call: (server.stopped.wait(), completion())[1])
    pool = ThreadPoolExecutor()
    with opened(server, empty_cluster.address) as backend:
        waiting = pool.submit(ask, backend)
        while not server.calls:
            time.sleep(0.01)
        getattr(empty_cluster, loss)()
        with pytest.raises(RunError, match=message):
            waiting.result(timeout=60)
    pool.shutdown()


def test_an_address_with_no_scheduler_is_bad_input(serve, monkeypatch):
    monkeypatch.setattr(driver, "CONNECT_SECONDS", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            opened(serve(echo_seed), f"tcp://127.0.0.1:{held.getsockname()[1]}")


@pytest.mark.parametrize("cluster_given", ["", 8786])
def test_what_is_no_address_starts_no_cluster(serve, cluster_given):
    with pytest.raises(InputError, match="must be a scheduler's address"):
        opened(serve(echo_seed), cluster_given)


def test_a_new_driver_is_not_answered_by_the_model_of_a_killed_one(cluster, tmp_path):
    class StandIn(LocalSpec):
        def open(self):
            info = BackendInfo(self.model, revision=(tmp_path / "weights").read_text())
            return SimpleNamespace(info=info, close=lambda: None)

    spec = StandIn(f"hf:{tmp_path}", LocalSettings())
    (tmp_path / "weights").write_text("old")
    killed = open_backend(spec, cluster.client)
    for address in cluster.client.nthreads():
        cluster.client.submit(
            worker.describe, killed._wanted, workers=[address], pure=False
        ).result()
    (tmp_path / "weights").write_text("new")
    with closing(open_backend(spec, cluster.client)) as backend:
        assert (killed.info.revision, backend.info.revision) == ("old", "new")


@pytest.fixture
def events(monkeypatch):
    """What a cache in this process opens and closes."""
    events = []

    def open_model(spec):
        events.append(f"open {spec.name}")
        return SimpleNamespace(
            info=BackendInfo(spec.model), close=lambda: events.append(f"close {spec.name}")
        )

    monkeypatch.setattr(worker, "gc", SimpleNamespace(collect=lambda: 0))  # slow, with torch loaded
    for backend in BACKENDS:
        monkeypatch.setattr(backend, "open", open_model)
    return events


def wanted(model):
    return worker.WantedModel(model, model_spec(model), "0")


def use(cache, model):
    with cache.borrow(wanted(model)):
        pass


def test_an_idle_model_left_by_a_killed_driver_makes_room(events):
    cache = worker._ModelCache()
    for model in ("hf:a", "hf:a", "hf:b"):
        use(cache, model)
    cache.close_model("hf:b")
    assert events == ["open a", "close a", "open b", "close b"]


def test_a_busy_model_left_by_a_killed_driver_is_closed_after_its_last_call(events):
    cache = worker._ModelCache()
    with cache.borrow(wanted("openai:a")):
        use(cache, "hf:b")
    assert events == ["open a", "open b", "close a"]


def test_new_weights_wait_for_the_last_call_to_the_old_ones(events, monkeypatch):
    cache, waiting = worker._ModelCache(), threading.Event()
    wait = cache._lock.wait
    monkeypatch.setattr(cache._lock, "wait", lambda *limit: (waiting.set(), wait(*limit))[1])
    with ThreadPoolExecutor() as pool, cache.borrow(wanted("hf:a")):
        pool.submit(use, cache, "hf:b").add_done_callback(lambda _: waiting.set())
        waiting.wait()
    assert events == ["open a", "close a", "open b"]


def test_a_task_that_starts_after_its_run_has_ended_opens_nothing(events):
    cache = worker._ModelCache()
    cache.close_model("hf:a")
    with pytest.raises(RunError, match="closed"):
        use(cache, "hf:a")
    assert events == []
