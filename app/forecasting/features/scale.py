"""The six weeks of daily growth behind an origin: their usual size, and their weekends."""

import numpy as np

from app.forecasting.arrays import Floats, Ints, known_mean
from app.forecasting.data.series import Series
from app.times import DAY

DAYS = 42
AGO = np.arange(DAYS, 0, -1.0)


def daily_scale(series: Series, origins: Ints, days: Floats) -> Floats:
    if series.kind == "coin":
        # A day inside a gap is not calm: a price wanders by the square root of the time.
        after = np.searchsorted(series.times, origins[:, None] - (AGO - 0.5) * DAY)
        steps = np.diff(series.times, prepend=series.times[0])[after]
        days = days * np.sqrt(np.maximum(steps / DAY, 1))
    # The second term keeps the scale above 0 after a lone jump, so that baselines can state it.
    ceiling = burst_ceiling(series, origins, days)
    return np.maximum(usual_size(days, ceiling), usual_size(days, np.inf) / 20)


def usual_size(days: Floats, ceiling: Floats | float) -> Floats:
    return np.nan_to_num(known_mean(np.minimum(np.abs(days), ceiling), 0.5 ** (AGO / 7)))


def burst_ceiling(series: Series, origins: Ints, days: Floats) -> Floats:
    """The largest day that one jump cannot explain. Interpolation may split it between days."""
    spanned = np.clip(np.rint(series.spacing_at(origins) / DAY), 1, DAYS - 2).astype(int) + 1
    ordered = np.sort(np.nan_to_num(np.abs(days)), axis=1)
    return np.take_along_axis(ordered, -1 - spanned[:, None], axis=1)


def weekend_days(times: Ints) -> Floats:
    """How many Saturdays and Sundays have passed by each time, in UTC."""
    weeks, rest = np.divmod(times + 3 * DAY, 7 * DAY)  # 1970 began on a Thursday.
    return 2 * weeks + np.maximum(rest / DAY - 5, 0)
