"""The driver's side: send requests to workers and take their replies."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any
from uuid import uuid4

from distributed import Client, KilledWorker

from mirrorpoll.backends.cluster import worker
from mirrorpoll.backends.cluster.routing import Router
from mirrorpoll.backends.protocol import BackendInfo, Reply, Request
from mirrorpoll.backends.spec import ModelSpec
from mirrorpoll.survey import InputError, RunError

CONNECT_SECONDS = 10.0
FIRST_WORKER_SECONDS = 60.0
NO_WORKER_SECONDS = 600.0  # in mid-run, when a batch queue may be about to start more
_POLL_SECONDS = 0.25


class _Job:
    """A task on the cluster. To drop it, call `abandon`, and never cancel its `outcome`.

    Dask runs all of a client's gathers in one asyncio task, so cancelling one would fail them all.
    """

    def __init__(self, client: Any, task: Callable[[], object], address: str) -> None:
        self._client, self._loop = client, client.loop
        self._remote = client.submit(
            task, key=f"mirrorpoll-{uuid4().hex}", workers=[address], allow_other_workers=True
        )
        # Dask's own `result` waits for ever if the last worker dies while holding the reply.
        self.outcome = asyncio.run_coroutine_threadsafe(self._fetch(), self._loop.asyncio_loop)

    def abandon(self) -> None:
        self._loop.add_callback(self._withdraw)

    async def _fetch(self) -> Any:
        try:
            return await self._client.gather(self._remote, asynchronous=True)
        finally:
            self._remote.release()

    def _withdraw(self) -> None:
        # Releasing the task ends the wait for it. A finished task is left alone: its reply is being
        # fetched, and Dask would log that as lost.
        if self._remote.status != "finished":
            self._remote.release()


class ClusterBackend:
    """Spreads requests over the workers. Dask sends a dead worker's requests to another.

    `cluster` is a scheduler's address or a `distributed.Client`, which is left open.
    """

    def __init__(self, spec: ModelSpec[Any], cluster: object) -> None:
        if isinstance(cluster, Client) and cluster.asynchronous:
            raise InputError("Pass a distributed.Client made without `asynchronous=True`.")
        self._owns_client = not isinstance(cluster, Client)
        self._client: Any = cluster if isinstance(cluster, Client) else _connect(cluster)
        self._closed = threading.Event()
        self._router = Router()
        self._counting = threading.Lock()
        self._workers: list[str] = []
        self._counted = float("-inf")
        self._last_had_workers = time.monotonic()
        # A new key makes workers load the model again, since its files may have changed.
        self._wanted = worker.WantedModel(uuid4().hex, spec, version("mirrorpoll"))
        try:
            info = self._describe()
        except BaseException:
            self.close()
            raise
        self._wanted = replace(self._wanted, revision=info.revision)
        self.info = _scaled(info, len(self._workers))

    def respond(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        with self._explaining_failures():
            workers = self._wait_for_workers(NO_WORKER_SECONDS)
            parts = {}
            for address, indices in self._router.assign(requests, workers).items():
                part = [requests[index] for index in indices]
                # As a partial, or Dask would search every request for futures.
                task = partial(worker.answer, self._wanted, part, len(workers))
                parts[_Job(self._client, task, address)] = (address, indices)
            try:
                while parts:
                    job = self._next_done(parts)
                    address, indices = parts.pop(job)
                    self._router.release(address, len(indices))
                    yield from ((indices[place], reply) for place, reply in job.outcome.result())
            finally:
                for job, (address, indices) in parts.items():
                    self._router.release(address, len(indices))
                    job.abandon()

    def close(self) -> None:
        """Stop the calls in flight and free the workers' memory."""
        if self._closed.is_set():
            return
        self._closed.set()
        if self._client.status == "running":
            with suppress(OSError, CancelledError):
                self._client.run(worker.close_model, self._wanted.key, on_error="ignore")
        if self._owns_client:
            self._client.close()

    def _describe(self) -> BackendInfo:
        with self._explaining_failures():
            try:
                workers = self._wait_for_workers(FIRST_WORKER_SECONDS)
            except RunError as error:
                raise InputError(str(error)) from None
            # All load the model at once, and the run begins when the first is ready.
            task = partial(worker.describe, self._wanted)
            jobs = [_Job(self._client, task, address) for address in workers]
            try:
                info: BackendInfo = self._next_done(jobs).outcome.result()
            finally:
                for job in jobs:
                    job.abandon()
            self._current_workers()
            return info

    def _next_done(self, jobs: Iterable[_Job]) -> _Job:
        by_outcome = {job.outcome: job for job in jobs}
        while not (done := wait(by_outcome, _POLL_SECONDS, FIRST_COMPLETED).done):
            self._wait_for_workers(NO_WORKER_SECONDS)
        return by_outcome[done.pop()]

    def _wait_for_workers(self, patience: float) -> list[str]:
        while not (workers := self._current_workers()):
            if time.monotonic() - self._last_had_workers > patience:
                raise RunError(
                    f"The cluster has had no workers for {patience:.0f} seconds. "
                    "Start some, or wait for their jobs to leave the queue, and run again."
                )
            self._closed.wait(_POLL_SECONDS)
        return workers

    def _current_workers(self) -> list[str]:
        with self._counting:
            if self._closed.is_set() or self._client.status != "running":
                raise CancelledError
            if time.monotonic() - self._counted > _POLL_SECONDS:
                if self._workers:  # they count as present until now, however long ago that was
                    self._last_had_workers = time.monotonic()
                self._workers = sorted(self._client.nthreads())
                self._counted = time.monotonic()
            return self._workers

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        model = self._wanted.spec.model
        try:
            yield
        except KilledWorker as error:
            raise RunError(
                f"One worker after another died while running {model}, most often for lack of "
                "memory. Raise their memory limit, or lower `memory_gb`."
            ) from error
        except ModuleNotFoundError as error:
            raise InputError(
                f"The cluster lacks the package {error.name!r}. Start the scheduler and the "
                "workers from an environment that has mirrorpoll and the model's extra."
            ) from error
        except Exception as error:
            if self._closed.is_set():
                raise RunError(f"{model} was closed.") from None
            if self._client.status != "running" or isinstance(error, CancelledError):
                raise RunError(
                    "The connection to the cluster's scheduler was lost. Start it again."
                ) from error
            if isinstance(error, OSError):
                raise RunError(f"The cluster failed while running {model}: {error}") from error
            raise


def _connect(address: object) -> Client:
    if not isinstance(address, str) or not address.strip():
        # Given no address, Dask would quietly start a cluster of its own.
        raise InputError(
            f"The cluster must be a scheduler's address or a distributed.Client, not {address!r}."
        )
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). "
            "Give the address that `dask scheduler` prints, such as tcp://10.0.0.5:8786."
        ) from None


def _scaled(info: BackendInfo, workers: int) -> BackendInfo:
    """What the whole cluster can do, given what one worker can."""
    info = replace(info, workers=workers, details={**info.details, "workers": workers})
    if info.batch_size == 1:  # a server's `concurrency` holds for the whole cluster
        return info
    # Each batch is divided among the workers. A second one is queued, so that they never idle.
    return replace(info, batch_size=info.batch_size * workers, concurrency=2)
