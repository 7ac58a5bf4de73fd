"""Opening a study's models one at a time, and checking that none has changed in mid-run."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version

from mirrorpoll.backends import BackendInfo, ModelSpec, open_backend
from mirrorpoll.backends.spec import TokenCounter
from mirrorpoll.simulation.conditions import Model
from mirrorpoll.simulation.scheduler.call_pool import OpenModel
from mirrorpoll.simulation.store import ReplyLog, StoredCondition
from mirrorpoll.simulation.store.manifest import BackendRecord
from mirrorpoll.survey import InputError


@contextmanager
def opened(model: Model, cluster: object | None) -> Iterator[OpenModel]:
    """A user's own backend is left open."""
    if not isinstance(model.source, ModelSpec):
        yield OpenModel(model.source, model.prices, None)
        return
    with closing(open_backend(model.source, cluster)) as backend:
        yield OpenModel(backend, model.prices, backend.close)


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
        _require_same("the model's revision", stored.backend.revision, revision, stored, where)


def record_backend(
    info: BackendInfo, stored: StoredCondition, log: ReplyLog, where: str, *, probabilities: bool
) -> None:
    """Store what the backend says of itself, unless that contradicts the stored answers."""
    now = BackendRecord(
        revision=info.revision,
        answers_from="probabilities" if probabilities else "text",
        version=version("mirrorpoll"),
        details=dict(info.details),
    )
    if (was := stored.backend) and log.has_replies():
        _require_same("the model's revision", was.revision, now.revision, stored, where)
        _require_same(
            "the source of its answers", was.answers_from, now.answers_from, stored, where
        )
        if (old := was.details.get("dtype")) != (new := now.details.get("dtype")):
            log.remark(
                "warning",
                f"Some answers were computed in {old} and some in {new}, "
                "which round probabilities differently.",
            )
        if was.version != now.version:
            log.remark("note", f"Some answers were collected with mirrorpoll {was.version}.")
    log.set_backend(now)
    for note in info.notes:
        log.remark("note", note)
    log.commit()


def _require_same(what: str, was: str, now: str, stored: StoredCondition, where: str) -> None:
    if was != now:
        raise InputError(
            f"{where} holds answers of {stored.name} that cannot be mixed with new ones: {what} "
            f"changed from {was!r} to {now!r}. Restore the model, or use a new folder."
        )
