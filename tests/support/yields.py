"""Files of quoted yields, for pools that have no virtual price."""

import numpy as np
import pandas as pd


def yield_file(days=120, end="2025-01-01", **columns):
    """CSV of daily quotes: by default 2% of base yield and 5% of rewards. None omits a column."""
    times = pd.date_range(end=end, periods=days, tz="UTC")
    quotes = {"base_apy_pct": 2.0, "reward_apr_pct": 5.0, "tvl_usd": 1e6} | columns
    given = {name: each for name, each in quotes.items() if each is not None}
    return pd.DataFrame({"timestamp": times, **given}).to_csv(index=False)


def noisy(mean, days=120, seed=0):
    return mean * np.random.default_rng(seed).lognormal(0, 0.3, days)
