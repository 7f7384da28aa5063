"""Seeded, simulated inputs."""

import numpy as np
import pandas as pd

from app.times import DAY, HOUR
from tests.support.server import NEW_YEAR_2025, pool

FIRST_SEED = 7_000  # Apart from the seeds that the tests and the demo use.


def pools(prefix: str, count: int, days: int, step: int = 6 * HOUR) -> dict[str, pd.DataFrame]:
    return {f"{prefix}-{each}": pool(FIRST_SEED + each, days, step) for each in range(count)}


def noise_pools(prefix: str, count: int, days: int = 365) -> dict[str, pd.DataFrame]:
    """Like the Curve paper's files: each column is one reading times 2% white noise."""
    random = np.random.default_rng(FIRST_SEED)
    made = pools(prefix, count, days)
    for frame in made.values():
        for name in frame.columns.drop("time"):
            frame[name] = frame[name].iloc[-1] * random.normal(1, 0.02, len(frame))
    return made


def coins(count: int, days: int) -> dict[str, pd.DataFrame]:
    """Daily random walks that end on the last day of a month."""
    walks = np.random.default_rng(FIRST_SEED).normal(0, 0.04, (count, days)).cumsum(axis=1)
    times = NEW_YEAR_2025 - DAY * np.arange(days, 0, -1)
    return {
        f"coin-{each}": pd.DataFrame({"time": times, "value": 100 * np.exp(walk)})
        for each, walk in enumerate(walks)
    }
