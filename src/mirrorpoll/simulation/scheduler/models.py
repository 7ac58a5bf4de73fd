"""Opening a study's models one at a time, and making sure that each is the one it was."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from mirrorpoll.backends import Backend, ModelSpec, open_backend
from mirrorpoll.backends.spec import TokenCounter
from mirrorpoll.simulation.conditions import Model
from mirrorpoll.simulation.store import ReplyLog, StoredCondition
from mirrorpoll.simulation.store.manifest import package_version
from mirrorpoll.survey import InputError


@contextmanager
def opened(
    model: Model, cluster: object | None
) -> Iterator[tuple[Backend, Callable[[], None] | None]]:
    """The backend, and its `close` if it was opened here."""
    if not isinstance(model.source, ModelSpec):
        yield model.source, None
        return
    backend = open_backend(model.source, cluster)
    close = getattr(backend, "close", None)
    try:
        yield backend, close
    finally:
        if close:
            close()


def check_openable(models: Iterable[Model]) -> None:
    """Find a misspelt name or a missing key without loading weights or making a call."""
    for model in models:
        if token_counter(model) is None:
            with opened(model, None):
                pass


def token_counter(model: Model) -> TokenCounter | None:
    """Counts a conversation's tokens, for a model whose tokenizer is at hand."""
    return model.source.token_counter() if isinstance(model.source, ModelSpec) else None


def check_folder_unchanged(model: Model, stored: StoredCondition, where: str) -> None:
    """New weights under an old folder's name would otherwise get a finished run's results."""
    spec = model.source
    if isinstance(spec, ModelSpec) and stored.backend and (revision := spec.revision_on_disk()):
        _refuse_other(stored, "revision", revision, where)


def record_backend(
    backend: Backend, stored: StoredCondition, log: ReplyLog, where: str, *, probabilities: bool
) -> None:
    """Store what the backend says of itself, unless that contradicts the stored answers."""
    info = backend.info
    record: dict[str, Any] = {
        "revision": info.revision,
        "answers_from": "probabilities" if probabilities else "text",
        "version": package_version(),
        "details": dict(info.details),
    }
    if stored.backend and log.has_replies():
        _refuse_other(stored, "revision", record["revision"], where)
        _refuse_other(stored, "answers_from", record["answers_from"], where)
        was, now = stored.backend["details"].get("dtype"), info.details.get("dtype")
        if was != now:
            log.remark(
                "warning",
                f"Some answers were computed in {was} and some in {now}, "
                "which round probabilities differently.",
            )
        if (first := stored.backend["version"]) != record["version"]:
            log.remark("note", f"Some answers were collected with mirrorpoll {first}.")
    log.set_backend(record)
    for note in info.notes:
        log.remark("note", note)
    log.commit()


def _refuse_other(stored: StoredCondition, key: str, now: str, where: str) -> None:
    if stored.backend and (was := stored.backend[key]) != now:
        what = "the model's revision" if key == "revision" else "the source of its answers"
        raise InputError(
            f"{where} holds answers of {stored.name} that cannot be mixed with new ones: {what} "
            f"changed from {was!r} to {now!r}. Restore the model, or use a new folder."
        )
