"""Any model on the workers of a Dask cluster, behind the protocol of a single backend."""

from mirrorpoll.backends.cluster.driver import ClusterBackend

__all__ = ["ClusterBackend"]
