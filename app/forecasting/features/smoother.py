"""A weighted mean of the rules, in which each weight follows the rule's record on this series.

It needs no training. Nothing here reads further back than `DAYS` + `RECORD_DAYS` and a horizon.
"""

from typing import NamedTuple

import numpy as np

from app.forecasting.features.averages import known_median, trimmed_mean
from app.forecasting.features.common import ratio
from app.forecasting.features.rules import PRIOR, rule_forecasts
from app.forecasting.series import DAY, HOUR, Floats, Ints, Series

RECORD_DAYS = (14, 45)  # Both windows count, so the last two weeks count twice.
RECORD_STEP = 4 * HOUR  # The rules are scored on one origin in each such span.
LEARNING_RATE = 0.25


class Smoothed(NamedTuple):
    growth: Floats
    """The median log growth to expect over the horizon."""
    spread: Floats
    """The usual size of its error; 0 where the series is steady, or flat but for a lone jump."""


def smoothed(series: Series, origins: Ints, horizon: int) -> Smoothed:
    """The rules' forecasts, weighted by how each did on the outcomes known at the origin."""
    _, firsts = np.unique(series.times // RECORD_STEP, return_index=True)
    past = series.times[firsts]
    evidence = np.minimum(np.diff(past, prepend=past[0]), horizon) / horizon  # Targets overlap.
    actual, known_at = series.outcomes(past, horizon)
    oldest = origins.min() - max(RECORD_DAYS) * DAY
    judged = (known_at > oldest) & (known_at <= origins.max()) & ~np.isnan(actual)
    judged &= past >= series.times[0] + 2 * DAY
    past, evidence, actual, known_at = (each[judged] for each in (past, evidence, actual, known_at))

    times = np.union1d(past, origins)
    forecasts, scale, steady = rule_forecasts(series, times, horizon)
    then, now = np.searchsorted(times, past), np.searchsorted(times, origins)

    def record(values: Floats) -> Floats:
        totals = np.cumsum(np.insert(values * evidence[:, None], 0, 0, axis=0), axis=0)
        ends = origins - DAY * np.array([0, *RECORD_DAYS])[:, None]
        newest, *starts = totals[np.searchsorted(known_at, ends, side="right")]
        return np.sum(newest - starts, axis=0)

    # Every rule misses a burst by much the same amount, so only the gap to the best one counts.
    errors, usual = np.abs(forecasts[then] - actual[:, None]), scale[then, None]
    regrets = errors - errors.min(axis=1, keepdims=True)
    losses = record(np.nan_to_num(ratio(regrets, usual + known_median(regrets)[:, None]))) + 1e-6
    count = record(np.sign(usual))
    weights = np.array([*PRIOR.values()])
    weights = weights * (losses.min(axis=1, keepdims=True) / losses) ** (LEARNING_RATE * count)
    weights /= weights.sum(axis=1, keepdims=True)
    misses = record(np.nan_to_num(ratio(np.minimum(errors, 2 * usual), usual)))
    spread = ratio((weights * misses).sum(axis=1), count[:, 0]) * scale[now]
    spread = np.where(steady[now], 0, np.nan_to_num(spread))
    return Smoothed(trimmed_mean(forecasts[now], weights, 0.1), spread)
