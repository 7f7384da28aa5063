"""A clean pool, and the same pool with each fault that its price can have."""

import numpy as np

from app.times import DAY
from tests.support.server import NEW_YEAR_2025, pool

CLEAN = pool(1, days=90, end=NEW_YEAR_2025 + 400 * DAY)[["time", "value"]]


def scaled(factor, start, end=None):
    values = CLEAN["value"].to_numpy().copy()
    values[start:end] *= factor
    return CLEAN.assign(value=values)


POOLS = {
    "clean": CLEAN,
    "lost": scaled(0.7, -1),
    "lost-before": scaled(0.7, -40),
    "donated": scaled(1.01, -1),
    "donated-before": scaled(1.01, -4),
    "tick": scaled(1.5, -13, -12),
    "emptied": scaled(50.0 ** (1 + np.arange(20) // 4), -20),
    "noise": scaled(np.random.default_rng(0).normal(1, 0.02, len(CLEAN)), 0),
    "ended": pool(2, days=90),
}
