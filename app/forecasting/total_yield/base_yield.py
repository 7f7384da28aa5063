"""The forecast of base yield: bursty trading fees, often on top of a steady rate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.forecasting.arrays import Floats, Ints, known_mean, known_median, ratio, trimmed_mean
from app.forecasting.features.scale import AGO, DAYS
from app.forecasting.smoother.combine_rules import smoothed
from app.forecasting.total_yield.index import YieldIndex
from app.forecasting.total_yield.outliers import burst_limit
from app.times import DAY, WEEK, YEAR

TRIM = 0.2
SMOOTHER_SHARE = 0.5  # From a week ahead.
LAST_DAY_SHARE = 0.5  # At most, for a rate that drifts.
LARGEST_TVL_FACTOR = 2  # When TVL leaves, the fees for each dollar rise by this factor at most.
HARVEST_FACTOR = 4  # Yield comes in steps if each week's mean day is this many median days.


@dataclass(frozen=True, eq=False)
class BaseRate:
    """The yearly rate over the horizon, at each origin."""

    index: YieldIndex
    days: Floats
    """The last known daily rates."""
    origins: Ints
    horizon: int

    @cached_property
    def level(self) -> Floats:
        """A first estimate of the median, which is quick to make."""
        days, usual = self._adjusted, self._usual
        level = usual + LAST_DAY_SHARE * _persistence(days) * (days[:, -1] - usual)
        return np.where(np.isnan(self._harvest), level, self._harvest)

    @cached_property
    def median(self) -> Floats:
        """The level, mixed with the smoother, which is alone for a day or less.

        The smoother takes a gap for data, so it counts only after an unbroken week.
        """
        index, horizon = self.index, self.horizon
        weekly_share = np.where(np.isnan(self._harvest), SMOOTHER_SHARE, 0)
        share = 1 - (1 - weekly_share) * np.interp(horizon, [DAY, WEEK], [0, 1])
        share *= ~np.isnan(index.daily_rates("base", self.origins, 7)).any(axis=1)

        limit = burst_limit(self.days) * max(DAY / horizon, 1)
        rate = smoothed(index.base, self.origins, horizon).growth * (YEAR / horizon)
        rate = np.clip(rate, -limit, limit)
        # Nor does it see TVL arrive, so its fees are diluted as much as the level's were.
        steady, undiluted = self._steady, trimmed_mean(_capped(self.days), self._weights, TRIM)
        kept = np.clip(np.nan_to_num(ratio(self._usual - steady, undiluted - steady), nan=1), 0, 1)
        rate -= (1 - kept) * np.maximum(rate - steady, 0)
        return (1 - share) * self.level + share * rate

    @property
    def mean(self) -> Floats:
        bursts = np.maximum(known_mean(self._adjusted, self._weights) - self._usual, 0)
        return np.where(np.isnan(self._harvest), self.median + bursts, self._harvest)

    @cached_property
    def _weights(self) -> Floats:
        return (AGO + self.horizon / DAY / 2) ** -1.5  # A longer horizon looks further back.

    @cached_property
    def _steady(self) -> Floats:
        """What even the lowest day paid is taken to accrue in the coins, whatever the TVL."""
        return np.maximum(np.fmin.reduce(self.days, axis=1), 0)

    @cached_property
    def _adjusted(self) -> Floats:
        """Each day's rate if today's deposits had shared its fees."""
        index, origins, steady = self.index, self.origins, self._steady[:, None]
        deposits = index.last_known(index.extra("tvl"), index.times)
        income = index.rates["base"] * deposits
        tvl = index.known_days(np.where(np.isnan(income), np.nan, deposits), origins, DAYS)
        fees = index.known_days(income, origins, DAYS) - steady * tvl
        factors = ratio(fees, (self.days - steady) * known_median(tvl[:, -3:])[:, None])
        factors = np.clip(np.nan_to_num(factors, nan=1), 0, LARGEST_TVL_FACTOR)
        return _capped(steady + (self.days - steady) * factors)

    @cached_property
    def _usual(self) -> Floats:
        return trimmed_mean(self._adjusted, self._weights, TRIM)

    @cached_property
    def _harvest(self) -> Floats:
        """The mean of yield that is paid in steps, which trimming would remove. Otherwise NaN."""
        recent = self.days[:, -21:]
        weeks = recent.reshape(-1, 3, 7).mean(axis=2)
        least = np.maximum(HARVEST_FACTOR * np.abs(known_median(recent)), weeks.max(axis=1) / 2)
        return np.where(weeks.min(axis=1) > least, weeks.mean(axis=1), np.nan)


def _capped(days: Floats) -> Floats:
    limit = burst_limit(days)[:, None]
    return np.clip(days, -limit, limit)


def _persistence(days: Floats) -> Floats:
    """Near 1 for a rate that drifts, and 0 for one that jumps about a level."""
    recent = days[:, -28:]
    steps = known_median(np.abs(np.diff(recent, axis=1)))
    deviation = known_median(np.abs(recent - known_median(recent)[:, None]))
    return np.nan_to_num(np.maximum(1 - steps / np.where(deviation > 1e-9, deviation, np.nan), 0))
