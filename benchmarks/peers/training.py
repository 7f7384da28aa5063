"""How every library's networks are timed: a network for each series, and a process on each core."""

import multiprocessing
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from benchmarks.peers import CORES, Json

Fit = Callable[[str, Json, list[float]], int]
"""Train (model, settings, daily prices), and give the number of parameters."""
WINDOW = 30
WARM_UP_DAYS = 100
WARM_UP_SECONDS = 300  # A pool replaces a process that fails, for ever.
QUIET_TRAINER = {
    "accelerator": "cpu",
    "logger": False,
    "enable_checkpointing": False,
    "enable_model_summary": False,
    "enable_progress_bar": False,
}


def scaled_differences(prices: list[float]) -> NDArray[np.float32]:
    differences = np.diff(prices)
    return ((differences - differences.min()) / np.ptp(differences)).astype(np.float32)


def time_fits(fit: Fit, job: Json) -> Json:
    """Neither imports nor first calls are counted, since a worker pays for them only once."""
    forking = multiprocessing.get_context("fork")
    warm = forking.Barrier(CORES + 1)

    def warm_up() -> None:
        for name, settings in job["models"].items():
            fit(name, settings | {"epochs": 1}, job["series"][0][:WARM_UP_DAYS])
        warm.wait()

    results = {}
    with forking.Pool(CORES, warm_up) as pool:
        warm.wait(WARM_UP_SECONDS)
        for name, settings in job["models"].items():
            started = time.perf_counter()
            sizes = pool.starmap(fit, [(name, settings, each) for each in job["series"]], 1)
            results[name] = {"seconds": time.perf_counter() - started, "parameters": sizes[0]}
    return results
