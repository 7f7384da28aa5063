"""The usual size of a series' growth, from the six weeks behind an origin."""

import numpy as np

from app.forecasting.arrays import Floats, Ints, known_mean
from app.forecasting.data.series import Series
from app.forecasting.total_yield.index import YieldIndex
from app.forecasting.total_yield.outliers import CREDIBLE_RATE, third_largest
from app.times import DAY, YEAR

DAYS = 42
AGO = np.arange(DAYS, 0, -1.0)
SMALLEST_YIELD = 1e-4  # A year. An idle pool may still be promised rewards.


def trailing_scale(series: Series, origins: Ints, horizon: int) -> Floats:
    """The usual size of growth over one horizon. It is 0 only for a price flat for six weeks."""
    return daily_scale(series, origins, series.past_growth(origins, DAY, DAYS)) * horizon / DAY


def daily_scale(series: Series, origins: Ints, days: Floats) -> Floats:
    if isinstance(series, YieldIndex):
        return _yield_scale(series, origins)
    if not series.target.is_yield:
        # Interpolation hides the moves inside a gap, which grow with the square root of time.
        after = np.searchsorted(series.times, origins[:, None] - (AGO - 0.5) * DAY)
        steps = np.diff(series.times, prepend=series.times[0])[after]
        days = days * np.sqrt(np.maximum(steps / DAY, 1))
    # The second term keeps the scale above 0 after a lone jump, so that it can be encoded.
    ceiling = burst_ceiling(series, origins, days)
    return np.maximum(usual_size(days, ceiling), usual_size(days, np.inf) / 20)


def usual_size(days: Floats, ceiling: Floats | float) -> Floats:
    return np.nan_to_num(known_mean(np.minimum(np.abs(days), ceiling), 0.5 ** (AGO / 7)))


def burst_ceiling(series: Series, origins: Ints, days: Floats) -> Floats:
    """The largest day's growth, besides the days over which one jump could be interpolated."""
    spanned = np.clip(np.rint(series.spacing_at(origins) / DAY), 1, DAYS - 2).astype(int) + 1
    ordered = np.sort(np.nan_to_num(np.abs(days)), axis=1)
    return np.take_along_axis(ordered, -1 - spanned[:, None], axis=1)


def _yield_scale(index: YieldIndex, origins: Ints) -> Floats:
    """Part by part, so that one that has only just become known counts in full."""
    rate = np.zeros(len(origins))
    for rates in index.rates.values():
        days = index.known_days(rates, origins, DAYS)
        rate += usual_size(days, np.nan_to_num(third_largest(days), nan=CREDIBLE_RATE)[:, None])
    return np.maximum(rate, SMALLEST_YIELD) * (DAY / YEAR)
