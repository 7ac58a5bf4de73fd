"""What runs on a worker: it opens the model once and answers with it. It writes nothing."""

import gc
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version

from distributed import Worker, get_worker, secede

from mirrorpoll.backends.opening import open_backend
from mirrorpoll.backends.protocol import Backend, BackendInfo, Reply, Request
from mirrorpoll.backends.spec import ModelSpec
from mirrorpoll.survey import InputError, RunError


@dataclass(frozen=True)
class Order:
    """The model that a driver wants, and what a worker must match to give the same answers."""

    key: str  # orders with one key share one open model
    spec: ModelSpec
    version: str
    revision: str | None = None  # None until the first worker has told


@dataclass
class _OpenModel:
    backend: Backend
    turns: threading.Semaphore
    users: int = 0


class _Shelf:
    """The models that one worker has open."""

    def __init__(self) -> None:
        self._models: dict[str, _OpenModel] = {}
        self._lock = threading.Lock()

    @contextmanager
    def borrow(self, order: Order) -> Iterator[_OpenModel]:
        with self._lock:
            if order.key not in self._models:
                # A driver that was killed never put its model away, and two may not fit.
                for key in [key for key, model in self._models.items() if not model.users]:
                    self._close(key)
                backend = open_backend(order.spec)
                turns = threading.Semaphore(backend.info.concurrency)
                self._models[order.key] = _OpenModel(backend, turns)
            model = self._models[order.key]
            model.users += 1
        try:
            yield model
        finally:
            with self._lock:
                model.users -= 1

    def put_away(self, key: str) -> None:
        with self._lock:
            if key in self._models:
                self._close(key)

    def _close(self, key: str) -> None:
        getattr(self._models.pop(key).backend, "close", lambda: None)()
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
        if share := getattr(model.backend, "share_rate_limit", None):
            share(workers)
        return list(model.backend.respond(requests))


def put_away(key: str, dask_worker: Worker) -> None:
    # Dask runs this on the worker's event loop, which must not wait for a model that is loading.
    threading.Thread(target=_shelf(dask_worker).put_away, args=(key,), daemon=True).start()
