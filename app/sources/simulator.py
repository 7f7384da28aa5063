"""Simulated pools for demos and tests: fees that follow a bursty volume, rewards, and a run."""

import numpy as np
import pandas as pd

from app.forecasting.arrays import Floats
from app.times import DAY, HOUR, WEEK, YEAR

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
    share = 1 / (1 + np.exp(-drift(10 * DAY, 0.175)))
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


def with_rewards(pool: pd.DataFrame, seed: int, crv_pct: float, extra_pct: float) -> pd.DataFrame:
    """Weekly budgets of about these APRs, shared by the TVL. The extra one runs down."""
    random = np.random.default_rng(seed)
    times, tvl = pool["time"].to_numpy(), pool["tvl"].to_numpy()
    weeks, dilution = times // WEEK - times[0] // WEEK, tvl.mean() / tvl
    walk = random.normal(0, 0.12, weeks[-1] + 2).cumsum()
    weights, per_weight = np.exp(walk - walk.mean()), crv_pct * dilution
    # Votes come in all week, so the tally nears next week's weight.
    voted = times % WEEK / WEEK
    tally = weights[weeks] * (weights[weeks + 1] / weights[weeks]) ** voted
    crv = weights[weeks] * per_weight
    return pool.assign(
        reward_apr_pct=crv + extra_pct * 0.98 ** (weeks - weeks[-1]) * dilution,
        crv_apr_pct=crv,
        next_crv_apr_pct=tally * per_weight,
    )


def with_run(pool: pd.DataFrame, start: int, loss: float) -> pd.DataFrame:
    """At `start` the virtual price loses this share. Then money leaves, in the sound coin first."""
    days = np.maximum((pool["time"] - start) / DAY, 0)
    left = 0.3 + 0.7 * 0.6**days
    hit = pool.assign(value=pool["value"] * np.where(days > 0, 1 - loss, 1), tvl=pool["tvl"] * left)
    first = pool["first_balance"] * left**2
    return hit.assign(
        supply=hit["tvl"] / hit["value"], first_balance=first, second_balance=hit["tvl"] - first
    )
