"""A weighted mean of the rules, each weighted by its recent errors on this series.

It needs no training. Nothing here reads further back than `DAYS`, the longest window and a horizon.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from app.forecasting.arrays import Floats, Ints, known_median, ratio, trimmed_mean
from app.forecasting.data.series import Series
from app.forecasting.smoother.rules import PRIOR, rule_forecasts
from app.times import DAY, HOUR

WINDOW_DAYS = (4, 14, 45)  # Scored apart, so that old, large errors do not swamp recent ones.
SCORING_STEP = 4 * HOUR  # The rules are scored on one origin in each such span.
LEARNING_RATE = 0.25


class Smoothed(NamedTuple):
    growth: Floats
    """The median log growth to expect over the horizon."""
    spread: Floats
    """The usual size of its error; 0 where the series is steady, or flat but for a lone jump."""
    rules: dict[str, Floats]
    """What each rule alone forecast."""


@dataclass(frozen=True, eq=False)
class _Outcomes:
    """The past origins on which the rules are scored."""

    origins: Ints
    actual: Floats
    known_at: Ints
    shares: Floats
    """How much each counts: targets that overlap add up to one."""

    @classmethod
    def before(cls, series: Series, origins: Ints, horizon: int) -> Self:
        _, firsts = np.unique(series.times // SCORING_STEP, return_index=True)
        past = series.times[firsts]
        shares = np.minimum(np.diff(past, prepend=past[0]), horizon) / horizon
        actual, known_at = series.outcomes(past, horizon)
        oldest = origins.min() - max(WINDOW_DAYS) * DAY
        scored = (known_at > oldest) & (known_at <= origins.max()) & ~np.isnan(actual)
        scored &= past >= series.times[0] + 2 * DAY
        return cls(past[scored], actual[scored], known_at[scored], shares[scored])

    def window_sums(self, values: Floats, origins: Ints) -> Floats:
        """(windows, origins, columns): the sum of `values` that became known within each window."""
        counted = np.nan_to_num(values) * self.shares[:, None]
        totals = np.cumsum(np.insert(counted, 0, 0, axis=0), axis=0)
        ends = origins - DAY * np.array([0, *WINDOW_DAYS])[:, None]
        at_ends = totals[np.searchsorted(self.known_at, ends, side="right")]
        return at_ends[0] - at_ends[1:]


def smoothed(series: Series, origins: Ints, horizon: int) -> Smoothed:
    """The rules' forecasts, weighted by how each did on the outcomes known at the origin."""
    past = _Outcomes.before(series, origins, horizon)
    times = np.union1d(past.origins, origins)
    then, now = np.searchsorted(times, past.origins), np.searchsorted(times, origins)
    rules = rule_forecasts(series, times, horizon)
    errors, usual = np.abs(rules.growth[then] - past.actual[:, None]), rules.usual[then, None]

    counts = past.window_sums(np.sign(usual), origins)
    losses = past.window_sums(_losses(errors, rules.volatility[then, None]), origins) + 1e-6
    odds = (losses.min(axis=2, keepdims=True) / losses) ** (LEARNING_RATE * counts)
    weights = odds.prod(axis=0) * [*PRIOR.values()]
    weights /= weights.sum(axis=1, keepdims=True)

    misses = past.window_sums(ratio(np.minimum(errors, 2 * usual), usual), origins).sum(axis=0)
    spread = ratio(weights * misses, counts.sum(axis=0)).sum(axis=1) * rules.usual[now]
    spread = np.where(rules.steady[now], 0, np.nan_to_num(spread))
    table = rules.growth[now]
    return Smoothed(
        trimmed_mean(table, weights, 0.1), spread, dict(zip(PRIOR, table.T, strict=True))
    )


def _losses(errors: Floats, volatility: Floats) -> Floats:
    """Errors in units of how hard each outcome was to forecast, so that calm days count too."""
    least = errors.min(axis=1, keepdims=True)
    gap = known_median(errors - least)[:, None]
    # Every rule misses a burst by much the same amount, which would hide their differences.
    size = np.sign(volatility) * (3 * volatility + gap)
    return ratio(errors - least + np.minimum(least, gap), size)
