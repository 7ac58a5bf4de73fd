"""From a model's name to its backend."""

from mirrorpoll.backends.protocol import Backend
from mirrorpoll.backends.spec import ModelSpec
from mirrorpoll.survey.errors import missing_extra

_EXTRAS = {"torch": "local", "transformers": "local", "dask": "cluster", "distributed": "cluster"}


def check_spec(spec: ModelSpec) -> None:
    """Refuse what could be opened on no machine, without opening it."""
    if spec.scheme == "openai":
        from mirrorpoll.backends.hosted.dialect import check_extra_body
        from mirrorpoll.backends.hosted.endpoint import checked_url

        check_extra_body(spec)
        if spec.base_url:
            checked_url(spec)


def open_backend(spec: ModelSpec, cluster: object | None = None) -> Backend:
    """Open a model here, or on the workers of a Dask cluster (an address or a `Client`)."""
    # Each import is slow and some are optional, so only the one in use is made.
    try:
        if cluster is not None:
            from mirrorpoll.backends.cluster import ClusterBackend

            return ClusterBackend(spec, cluster)
        if spec.scheme == "hf":
            from mirrorpoll.backends.local import LocalBackend

            return LocalBackend(spec)
        from mirrorpoll.backends.hosted import HostedBackend

        return HostedBackend(spec)
    except ModuleNotFoundError as error:
        extra = _EXTRAS.get((error.name or "").partition(".")[0])
        if extra is None:
            raise
        raise missing_extra(extra, error) from error
