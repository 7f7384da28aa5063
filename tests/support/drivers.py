"""Made-up series whose next day's growth follows a driver."""

import numpy as np
import pandas as pd


def planted(seed=0, days=220, lag=1):
    """`date`, a pool's `virtual_price`, and `eth`, whose return sets the growth `lag` days on."""
    random = np.random.default_rng(seed)
    shocks = random.normal(size=days)
    growth = 1e-4 * np.exp(0.5 * np.roll(shocks, lag) + random.normal(0, 0.05, days))
    return pd.DataFrame(
        {
            "date": pd.date_range("2024-01-01", periods=days),
            "virtual_price": np.exp(growth.cumsum()),
            "eth": 2_000 * np.exp(0.03 * shocks.cumsum()),
        }
    )


def as_csv(frame):
    return frame.to_csv(index=False).encode()
