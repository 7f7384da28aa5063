"""Simulated pools for demos and tests: fees follow a volume that has regimes and bursts."""

import numpy as np
import pandas as pd

from app.forecasting.arrays import Floats
from app.times import DAY, HOUR, YEAR

FEE = 0.0001


def simulate_pool(seed: int, end: int, days: int = 240, step: int = 6 * HOUR) -> pd.DataFrame:
    """Observations up to `end`. The same seed gives the same values."""
    random = np.random.default_rng(seed)
    count = days * DAY // step
    times = end - step * np.arange(count)[::-1]

    def drift(half_life: int, size: float) -> Floats:
        """Noise with standard deviation `size` that takes about `half_life` to fade."""
        alpha = 1 - 0.5 ** (step / half_life)
        shocks = np.append(0, random.normal(0, size * np.sqrt((2 - alpha) / alpha), count))
        return pd.Series(shocks).ewm(alpha=alpha, adjust=False).mean().to_numpy()[1:]

    regime = np.cumsum(random.random(count) < step / (45 * DAY))
    level = random.normal(0, 0.5, regime[-1] + 1)[regime]
    spikes = (random.random(count) < step / (20 * DAY)) * random.pareto(2.5, count) * 25
    bursts = np.convolve(spikes, 0.5 ** (np.arange(32) * step / (12 * HOUR)))[:count]
    weekend = np.isin((times // DAY + 3) % 7, (5, 6))
    usual = random.uniform(0.15, 0.7) * np.where(weekend, 0.7, 1)
    daily_turnover = usual * np.exp(level + drift(4 * DAY, 0.35) + random.normal(0, 0.45, count))
    daily_turnover *= 1 + bursts

    value = random.uniform(1.0, 1.05) * np.exp(np.cumsum(FEE * daily_turnover * step / DAY))
    supply = 10 ** random.uniform(6.5, 8.5) * np.exp(drift(60 * DAY, 0.3))
    tvl = supply * value
    share = 1 / (1 + np.exp(-drift(10 * DAY, 0.35)))
    turnover = pd.Series(daily_turnover).rolling(max(DAY // step, 1), min_periods=1).mean()
    return pd.DataFrame(
        {
            "time": times,
            "value": value,
            "volume": turnover * tvl,
            "apy": np.expm1(FEE * turnover * YEAR / DAY),
            "supply": supply,
            "tvl": tvl,
            "first_balance": tvl * share,
            "second_balance": tvl * (1 - share),
        }
    )
