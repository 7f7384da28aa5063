"""The forecast of rewards, which follow weekly votes and are shared among all deposits."""

import numpy as np

from app.forecasting.arrays import Floats, Ints, known_median, ratio
from app.forecasting.total_yield.index import YieldIndex
from app.forecasting.total_yield.outliers import discounted, rate_limit
from app.times import DAY, WEEK

STEPS = 30  # The horizon is forecast in this many equal steps.
# The share of its distance from the last week's median that a quote gives up, and how soon.
PULL_DOWN, PULL_UP, PULL_TIME = 0.5, 0.25, 5 * DAY
WEEKLY_DECAY = 0.02
DILUTION = 0.1 / DAY  # After a week, TVL grows by this share of the reward's yearly rate.
TREND_TIME, LARGEST_TREND = 18 * DAY, 0.5  # It also repeats its recent log change in this time.


def crv_shares(index: YieldIndex, origin: int, horizon: int) -> tuple[float, float] | None:
    """The share of the rewards that is CRV, today and over the horizon. None if not known."""
    row = index.rows_at(np.array([origin]))
    rewards, crv, next_crv = (
        index.quotes[key][row].item() for key in ("rewards", "crv", "next_crv")
    )
    if np.isnan(rewards + crv):
        return None
    others, later = max(rewards - crv, 0), max(1 - (WEEK - origin % WEEK) / horizon, 0)
    ahead = crv + later * np.nan_to_num(next_crv - crv)
    today, coming = (float(each / (each + others)) if each else 0 for each in (crv, ahead))
    return today, coming


def reward_rate(index: YieldIndex, days: Floats, origins: Ints, horizon: int) -> Floats:
    """The median of the mean rate over the horizon. `days` are the last known daily rates."""
    rows, limit = index.rows_at(origins), rate_limit(days)[:, None]
    today, crv, next_crv = (index.quotes[key][rows, None] for key in ("rewards", "crv", "next_crv"))
    change = discounted(next_crv, limit) - discounted(crv, limit)
    voted = ~np.isnan(change)

    edges = np.linspace(0, horizon, STEPS + 1)
    ahead = (edges[:-1] + edges[1:]) / 2
    # The share of each step that lies in a later gauge week. 1970 began on a Thursday.
    to_thursday = WEEK - origins[:, None] % WEEK
    next_week = np.clip((edges[1:] - to_thursday) / (horizon / STEPS), 0, 1)
    unknown_votes = np.maximum(np.ceil((ahead - to_thursday) / WEEK) - voted, 0)

    # Where the gauge's weights are known, only the other rewards need a guess.
    guessed = np.where(voted, np.clip(np.nan_to_num(1 - ratio(crv, today)), 0, 1), 1)
    usual = known_median(discounted(days[:, -7:], limit))[:, None]
    level = np.where(today > limit, np.maximum(discounted(today, limit), usual), today)
    stopped = (today == 0) & (days[:, -2:-1] == 0)  # One day at 0 is often a source's fault.
    distance = np.where(stopped, 0, usual - level)
    pull = np.where(distance < 0, PULL_DOWN, PULL_UP) * -np.expm1(-ahead / PULL_TIME)
    rates = np.maximum(level + guessed * pull * distance + next_week * np.nan_to_num(change), 0)

    later = np.maximum(ahead - WEEK, 0)
    trend = np.exp(_tvl_trend(index, origins) * later / TREND_TIME)
    rates /= (1 + DILUTION * rates * later) * trend
    return (rates * (1 - WEEKLY_DECAY) ** unknown_votes).mean(axis=1)


def _tvl_trend(index: YieldIndex, origins: Ints) -> Floats:
    """The log of the last day's TVL over the median of two weeks; 0 if it is not known."""
    days = index.known_days(index.extra("tvl"), origins, 14)
    change = np.nan_to_num(ratio(days[:, -1], known_median(days)), nan=1)
    return np.log(np.clip(change, np.exp(-LARGEST_TREND), np.exp(LARGEST_TREND)))[:, None]
