"""The Dask cluster, the coordinator, and the functions that workers run."""
