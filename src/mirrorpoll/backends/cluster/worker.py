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
class WantedModel:
    """The model that a driver asks for, and the versions that every worker must have."""

    key: str  # unique to the driver, so that it never gets a model that another driver opened
    spec: ModelSpec[Any]
    version: str  # of mirrorpoll
    revision: str | None = None  # None until the first worker has opened the model


@dataclass
class _OpenModel:
    backend: ClosableBackend
    free_calls: threading.Semaphore  # bounds the calls at once to the backend's concurrency
    has_weights: bool
    users: int = 0


class _ModelCache:
    """The models that one worker has open. An idle one is closed, unless it is the latest."""

    def __init__(self) -> None:
        self._models: dict[str, _OpenModel] = {}
        self._latest = ""
        self._ended: set[str] = set()
        self._lock = threading.Condition()

    @contextmanager
    def borrow(self, wanted: WantedModel) -> Iterator[_OpenModel]:
        with self._lock:
            self._lock.wait_for(lambda: self._has_room(wanted))
            if wanted.key in self._ended:  # else a late task would reopen the model for good
                raise RunError(f"{wanted.spec.model} was closed.")
            if wanted.key not in self._models:
                self._latest = wanted.key
                self._close_left_overs()
                backend = wanted.spec.open()
                free_calls = threading.Semaphore(backend.info.concurrency)
                self._models[wanted.key] = _OpenModel(
                    backend, free_calls, wanted.spec.holds_weights
                )
            model = self._models[wanted.key]
            model.users += 1
        try:
            yield model
        finally:
            with self._lock:
                model.users -= 1
                self._close_left_overs()
                self._lock.notify_all()

    def close_model(self, key: str) -> None:
        with self._lock:
            self._ended.add(key)
            if key in self._models:
                self._close(key)

    def _has_room(self, wanted: WantedModel) -> bool:
        """Two models' weights may not fit in memory, so a new one waits until the old is idle."""
        if wanted.key in self._models or not wanted.spec.holds_weights:
            return True
        return not any(model.has_weights and model.users for model in self._models.values())

    def _close_left_overs(self) -> None:
        """Close the idle models of earlier drivers, which were killed before they could."""
        for key in [key for key, model in self._models.items() if not model.users]:
            if key != self._latest:
                self._close(key)

    def _close(self, key: str) -> None:
        self._models.pop(key).backend.close()
        gc.collect()  # frees the weights now, although the model's modules form cycles


# One for each worker, since several workers may be threads of one process.
_CACHES: dict[str, _ModelCache] = {}


def _model_cache(worker: Worker) -> _ModelCache:
    return _CACHES.setdefault(worker.id, _ModelCache())


@contextmanager
def _model_for(wanted: WantedModel) -> Iterator[_OpenModel]:
    worker = get_worker()
    if (installed := version("mirrorpoll")) != wanted.version:
        raise InputError(
            f"The worker {worker.address} has mirrorpoll {installed} and the driver has "
            f"{wanted.version}. Install the same version on both."
        )
    with _model_cache(worker).borrow(wanted) as model:
        revision = model.backend.info.revision
        if wanted.revision not in (None, revision):
            raise RunError(
                f"The worker {worker.address} has revision {revision} of {wanted.spec.model} and "
                f"another has {wanted.revision}. Set `revision`, or give all the same files."
            )
        yield model


def describe(wanted: WantedModel) -> BackendInfo:
    with _model_for(wanted) as model:
        return model.backend.info


def answer(
    wanted: WantedModel, requests: Sequence[Request], workers: int
) -> list[tuple[int, Reply]]:
    # Leave Dask's thread pool, so that the backend's concurrency alone limits the calls at once.
    secede()  # type: ignore[no-untyped-call]
    with _model_for(wanted) as model, model.free_calls:
        if isinstance(model.backend, RateLimited):
            model.backend.share_rate_limit(workers)
        return list(model.backend.respond(requests))


def close_model(key: str, dask_worker: Worker) -> None:
    # Dask runs this on the worker's event loop, which must not wait for a model that is loading.
    threading.Thread(target=_model_cache(dask_worker).close_model, args=(key,), daemon=True).start()
