"""Any model on the workers of a Dask cluster, behind the protocol of a single backend."""
