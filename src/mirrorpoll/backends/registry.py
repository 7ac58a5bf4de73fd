"""The list of backends. To add one, subclass `ModelSpec` and name the class in `BACKENDS`."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from pydantic import create_model

from mirrorpoll.backends.hosted.spec import HostedSpec
from mirrorpoll.backends.local.spec import LocalSpec
from mirrorpoll.backends.protocol import ClosableBackend
from mirrorpoll.backends.settings import Keys
from mirrorpoll.backends.spec import ModelSpec
from mirrorpoll.survey import InputError
from mirrorpoll.survey.errors import missing_extra

BACKENDS: tuple[type[ModelSpec[Any]], ...] = (HostedSpec, LocalSpec)

# The settings of all backends in one class, for a study's keys to inherit.
if TYPE_CHECKING:  # mypy cannot follow a class that is made at run time

    class BackendKeys(Keys): ...
else:
    _bases = tuple(backend.settings_type for backend in reversed(BACKENDS))
    BackendKeys = create_model("BackendKeys", __base__=_bases)


def spec_type(model: str) -> type[ModelSpec[Any]]:
    """The entry for a name such as `hf:gpt2`."""
    scheme, _, name = model.partition(":")
    for backend in BACKENDS:
        if backend.scheme == scheme and name:
            return backend
    usages = ", or ".join(sorted(backend.usage for backend in BACKENDS))
    raise InputError(f"The model {model!r} must be {usages}.")


def model_spec(model: str, **settings: object) -> ModelSpec[Any]:
    """A model with settings given as keywords."""
    backend = spec_type(model)
    return backend(model, backend.settings_type(**settings))


def spec_from_keys(model: str, own: BackendKeys, shared: BackendKeys) -> ModelSpec[Any]:
    """A study's model, from the keys written beside it and those written for all models."""
    backend = spec_type(model)
    for other in BACKENDS:
        foreign = own.model_fields_set & set(other.settings_type.model_fields)
        if foreign and other is not backend:
            raise InputError(
                f"`{min(foreign)}` is for `{other.scheme}:` models, not {model}. Remove it."
            )
    return backend(model, backend.inherit(_part(own, backend), _part(shared, backend)))


def _part(keys: BackendKeys, backend: type[ModelSpec[Any]]) -> Keys:
    names = keys.model_fields_set & set(backend.settings_type.model_fields)
    return backend.settings_type(**{name: getattr(keys, name) for name in names})


def unused_key_notes(keys: BackendKeys, used: Collection[type[ModelSpec[Any]]]) -> list[str]:
    """A note for each key that is set for a backend that none of the study's models uses."""
    return [
        f"`{key}` has no effect, since it is for `{backend.scheme}:` models."
        for backend in BACKENDS
        for key in backend.settings_type.model_fields
        if backend not in used and getattr(keys, key)
    ]


def open_backend(spec: ModelSpec[Any], cluster: object | None = None) -> ClosableBackend:
    """Open a model here, or on the workers of a Dask cluster (an address or a `Client`)."""
    if cluster is None:
        return spec.open()
    try:
        from mirrorpoll.backends.cluster.driver import ClusterBackend
    except ModuleNotFoundError as error:
        raise missing_extra("cluster", error) from error
    return ClusterBackend(spec, cluster)
