"""What runs on a worker: it opens the model once and answers with it. It writes nothing."""

import gc
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from distributed import Worker, get_worker, secede

from mirrorpoll.backends.protocol import BackendInfo, ClosableBackend, RateLimited, Reply, Request
from mirrorpoll.backends.spec import ModelSpec
from mirrorpoll.survey import InputError, RunError


@dataclass(frozen=True)
class Order:
    """The model that a driver wants, and what a worker must match to give the same answers."""

    key: str  # one for each driver, so that none is answered by another's model
    spec: ModelSpec[Any]
    version: str
    revision: str | None = None  # None until the first worker has told


@dataclass
class _OpenModel:
    backend: ClosableBackend
    turns: threading.Semaphore
    has_weights: bool
    users: int = 0


class _Shelf:
    """The models that one worker has open. Only the latest stays open while it is idle."""

    def __init__(self) -> None:
        self._models: dict[str, _OpenModel] = {}
        self._latest = ""
        self._ended: set[str] = set()
        self._lock = threading.Condition()

    @contextmanager
    def borrow(self, order: Order) -> Iterator[_OpenModel]:
        with self._lock:
            self._lock.wait_for(lambda: self._has_room(order))
            if order.key in self._ended:  # a task that started late would leave it open
                raise RunError(f"{order.spec.model} was closed.")
            if order.key not in self._models:
                self._latest = order.key
                self._close_left_overs()
                backend = order.spec.open()
                turns = threading.Semaphore(backend.info.concurrency)
                self._models[order.key] = _OpenModel(backend, turns, order.spec.holds_weights)
            model = self._models[order.key]
            model.users += 1
        try:
            yield model
        finally:
            with self._lock:
                model.users -= 1
                self._close_left_overs()
                self._lock.notify_all()

    def put_away(self, key: str) -> None:
        with self._lock:
            self._ended.add(key)
            if key in self._models:
                self._close(key)

    def _has_room(self, order: Order) -> bool:
        """Two sets of weights may not fit, so new ones wait for a killed driver's last calls."""
        if order.key in self._models or not order.spec.holds_weights:
            return True
        return not any(model.has_weights and model.users for model in self._models.values())

    def _close_left_overs(self) -> None:
        """A driver that was killed never put its model away."""
        for key in [key for key, model in self._models.items() if not model.users]:
            if key != self._latest:
                self._close(key)

    def _close(self, key: str) -> None:
        self._models.pop(key).backend.close()
        gc.collect()  # a model's modules refer to each other


# By worker, since a cluster of threads has several in one process.
_SHELVES: dict[str, _Shelf] = {}


def _shelf(worker: Worker) -> _Shelf:
    return _SHELVES.setdefault(worker.id, _Shelf())


@contextmanager
def _model_for(order: Order) -> Iterator[_OpenModel]:
    worker = get_worker()
    if (installed := version("mirrorpoll")) != order.version:
        raise InputError(
            f"The worker {worker.address} has mirrorpoll {installed} and the driver has "
            f"{order.version}. Install the same version on both."
        )
    with _shelf(worker).borrow(order) as model:
        revision = model.backend.info.revision
        if order.revision not in (None, revision):
            raise RunError(
                f"The worker {worker.address} has revision {revision} of {order.spec.model} and "
                f"another has {order.revision}. Set `revision`, or give all the same files."
            )
        yield model


def describe(order: Order) -> BackendInfo:
    with _model_for(order) as model:
        return model.backend.info


def answer(order: Order, requests: Sequence[Request], workers: int) -> list[tuple[int, Reply]]:
    # The model's own concurrency sets how many calls run at once, not the worker's threads.
    secede()  # type: ignore[no-untyped-call]
    with _model_for(order) as model, model.turns:
        if isinstance(model.backend, RateLimited):
            model.backend.share_rate_limit(workers)
        return list(model.backend.respond(requests))


def put_away(key: str, dask_worker: Worker) -> None:
    # Dask runs this on the worker's event loop, which must not wait for a model that is loading.
    threading.Thread(target=_shelf(dask_worker).put_away, args=(key,), daemon=True).start()
