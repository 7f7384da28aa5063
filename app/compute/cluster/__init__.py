"""The Dask cluster: its processes, and this process's connection to it."""
