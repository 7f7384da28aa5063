"""Forecasts for yield that arrives in steps, on a schedule that the sampling may not divide."""

import numpy as np

from app.forecasting.arrays import Floats, Ints, known_mean, known_median, ratio
from app.forecasting.data.series import Series
from app.forecasting.features.scale import DAYS
from app.times import DAY

UPDATES = 16  # How many past steps reveal a schedule.
PATTERN_DAYS = 8
LAGS = np.arange(1, 29)


def similar_days(series: Series, days: Floats, origins: Ints, horizon: int) -> Floats:
    """The median of what followed the three recent days whose run-up was most like today's."""
    newest_first = days[:, ::-1]
    misfits = np.zeros((len(origins), len(LAGS)))
    for ago in range(PATTERN_DAYS):
        earlier = newest_first[:, ago + 1 : ago + 1 + len(LAGS)]
        misfits += 0.8**ago * np.abs(earlier - newest_first[:, ago, None])
    misfits[:, horizon > LAGS * DAY] = np.nan  # What followed is not yet known.
    best = np.argsort(misfits, axis=1, kind="stable")[:, :3]
    followed = series.growth(origins[:, None] - LAGS[best] * DAY + horizon, horizon)
    compared = ~np.isnan(np.take_along_axis(misfits, best, axis=1))
    return known_median(np.where(compared, followed, np.nan))


def next_updates(series: Series, origins: Ints, horizon: int) -> Floats:
    """For a price that moves in steps: the usual step, times the number that fall due."""
    steps = np.diff(series.logs, prepend=series.logs[0])
    times, sizes = series.times[steps != 0], steps[steps != 0]
    if not len(times):
        return np.zeros(len(origins))
    places = np.arange(1 - UPDATES, 1)
    recent = np.searchsorted(times, origins, side="right")[:, None] - 1 + places
    rows = np.maximum(recent, 0)
    seen = times[rows] - origins[:, None]
    counted = (recent >= 0) & (seen > -DAYS * DAY)
    seen, numbers = np.where(counted, seen, np.nan), np.where(counted, places, np.nan)
    # A line through the times of past updates finds a period that the sampling does not divide.
    middle = known_mean(numbers)
    offsets = numbers - middle[:, None]
    period = ratio(known_mean(offsets * seen), known_mean(offsets**2))
    delay = series.spacing_at(origins) / 2  # Each update was seen this late, on average.
    latest = known_mean(seen) - middle * period - delay
    due = np.clip((horizon - latest) // period, 0, np.ceil(horizon / period))
    return np.where(-latest < 3 * period, due * known_median(sizes[rows[:, -5:]]), 0)
