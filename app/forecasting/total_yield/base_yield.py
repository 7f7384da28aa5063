"""The forecast of base yield: bursty trading fees, often on top of a steady rate."""

from typing import NamedTuple

import numpy as np

from app.forecasting.arrays import Floats, Ints, known_mean, known_median, ratio, trimmed_mean
from app.forecasting.features.scale import AGO, DAYS
from app.forecasting.smoother.combine_rules import smoothed
from app.forecasting.total_yield.index import YieldIndex
from app.forecasting.total_yield.outliers import burst_limit, without_bursts
from app.times import DAY, WEEK, YEAR

TRIM = 0.2
BURSTS_IN_MEDIAN = 0.25  # Over several days, some bursts are more likely than none.
LARGEST_TVL_FACTOR = 2  # When TVL leaves, the fees for each dollar rise by this factor at most.
HARVEST_FACTOR = 4  # Yield comes in steps if each week's mean day is this many median days.


class BaseRate(NamedTuple):
    median: Floats
    bursts: Floats
    """How far the mean is above the median."""
    harvest: Floats
    """For yield that is paid in steps, its mean. Otherwise NaN."""


def base_rate(index: YieldIndex, days: Floats, origins: Ints, horizon: int) -> BaseRate:
    """The rate over the horizon, from the last known daily rates."""
    harvest = _harvest_rate(days)
    days = without_bursts(_at_todays_tvl(index, days, origins))

    weights = (AGO + horizon / DAY / 4) ** -1.5  # A longer horizon looks further back.
    level = trimmed_mean(days, weights, TRIM)
    bursts = np.maximum(known_mean(days, weights) - level, 0)
    median = level + _persistence(days) * (days[:, -1] - level) + BURSTS_IN_MEDIAN * bursts
    return BaseRate(np.where(np.isnan(harvest), median, harvest), bursts, harvest)


def with_smoother(
    index: YieldIndex, days: Floats, origins: Ints, horizon: int, rate: Floats
) -> Floats:
    """The smoother knows weekends, the last hours and payout times, which a whole week evens out.

    It takes a gap for data, so it is used only after an unbroken week of daily rates.
    """
    if horizon >= WEEK:
        return rate
    unbroken = ~np.isnan(index.daily_rates("base", origins, 7)).any(axis=1)
    unbroken &= ~np.isnan(days[:, -7])
    share = unbroken * min((WEEK - horizon) / (WEEK - DAY), 1)
    limit = burst_limit(days) * max(DAY / horizon, 1)
    short_term = smoothed(index.base, origins, horizon).growth * (YEAR / horizon)
    return (1 - share) * rate + share * np.clip(short_term, -limit, limit)


def _at_todays_tvl(index: YieldIndex, days: Floats, origins: Ints) -> Floats:
    """Each day's rate if today's deposits had shared its fees.

    What even the lowest day paid is taken to accrue in the coins, whatever the TVL.
    """
    deposits = index.last_known(index.extra("tvl"), index.times)
    income = index.rates["base"] * deposits
    tvl = index.known_days(np.where(np.isnan(income), np.nan, deposits), origins, DAYS)
    steady = np.maximum(np.fmin.reduce(days, axis=1, keepdims=True), 0)
    fees = index.known_days(income, origins, DAYS) - steady * tvl
    factors = ratio(fees, (days - steady) * known_median(tvl[:, -3:])[:, None])
    return steady + (days - steady) * np.clip(np.nan_to_num(factors, nan=1), 0, LARGEST_TVL_FACTOR)


def _persistence(days: Floats) -> Floats:
    """Near 1 for a rate that drifts, where the last day is the best guide; 0 for one that jumps."""
    recent = days[:, -28:]
    steps = known_median(np.abs(np.diff(recent, axis=1)))
    deviation = known_median(np.abs(recent - known_median(recent)[:, None]))
    return np.nan_to_num(np.maximum(1 - steps / np.where(deviation > 1e-9, deviation, np.nan), 0))


def _harvest_rate(days: Floats) -> Floats:
    """Trimming would remove the steps. They count once three weeks have paid much the same."""
    recent = days[:, -21:]
    weeks = recent.reshape(-1, 3, 7).mean(axis=2)
    least = np.maximum(HARVEST_FACTOR * np.abs(known_median(recent)), weeks.max(axis=1) / 2)
    return np.where(weeks.min(axis=1) > least, weeks.mean(axis=1), np.nan)
