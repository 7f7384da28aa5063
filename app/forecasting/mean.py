"""The mean of future yield. Models predict the median, which understates bursty yield."""

import numpy as np

from app.forecasting.arrays import Floats, Ints, Mask, known_mean, known_median, ratio
from app.forecasting.data.predictions import Predictions
from app.forecasting.data.series import Series
from app.forecasting.features.scale import DAYS, burst_ceiling
from app.times import DAY

SHORT_DAYS = (1, 3, 7, 14)
LONG_DAYS = (21, 42)  # Whole cycles of yield that arrives every third or seventh day.
BURST_LIMIT = 5  # This and ONE_OFF are multiples of the largest ordinary day.
ONE_OFF = 25
FORECAST_SHARE = 0.4
SHORT_SHARE = 0.45
STEP_FACTOR = 10  # Harvests on top of fees are at least this many times an ordinary day.
RARE = 12 * DAY  # Updates this far apart are too few for the windows.
STEP_WISE = 0.4  # With this share of idle spans, only the long windows count.
LARGEST_ERROR = 5  # In scales, so that one burst does not set a mean of errors.


def expected_growth(series: Series, origins: Ints, horizon: int, forecast: Floats) -> Floats:
    """The expected log growth over the horizon after each origin, given the median `forecast`."""
    share, count = horizon / DAY, LONG_DAYS[0]
    rates = _mean_rates(series, origins, np.array([*SHORT_DAYS, *LONG_DAYS])) * share
    short, long = (each.mean(axis=1) for each in np.hsplit(rates, [len(SHORT_DAYS)]))

    # Add the recent gap between the mean day and the median day.
    days, ceiling = _days_and_ceiling(series, origins)
    recent = _capped(days[:, -count:], ceiling)
    skew = np.nan_to_num(known_mean(recent) - known_median(recent)) * share
    adjusted = _capped(forecast, ceiling[:, 0] * share) + skew

    # Where yield comes in steps, the last few days show only the place in the cycle.
    sizes = np.abs(series.past_growth(origins, min(horizon, DAY), count))
    idle = known_mean(np.where(np.isnan(sizes), np.nan, sizes <= known_mean(sizes)[:, None] / 50))
    recent_weight = np.nan_to_num(np.maximum(1 - idle / STEP_WISE, 0)) * ~_pays_in_steps(days)
    shift = FORECAST_SHARE * (adjusted - long) + SHORT_SHARE * (short - long)
    return long + recent_weight * shift


def _pays_in_steps(days: Floats) -> Mask:
    """Whether the last three spans of eight days each had fees, and a like step far above them."""
    spans = np.nan_to_num(days[:, -24:]).reshape(-1, 3, 8)
    steps = spans.max(axis=2)
    alike = steps.min(axis=1) > steps.max(axis=1) / 2
    fees = np.median(spans, axis=2)
    return alike & ((fees > 0) & (steps > STEP_FACTOR * fees)).all(axis=1)


def _mean_rates(series: Series, origins: Ints, windows: Ints) -> Floats:
    """Daily growth over each window of days, stretched to run from one update to another.

    A lone jump is one update, so it spans no time and gives no rate.
    """
    updates = series.times[np.diff(series.logs, prepend=series.logs[0]) != 0]
    if not len(updates):
        return np.zeros((len(origins), len(windows)))
    last = np.maximum(np.searchsorted(updates, origins, side="right") - 1, 0)
    first = np.minimum(np.searchsorted(updates, origins - DAYS * DAY), last)
    ends = updates[last]
    starts = np.searchsorted(updates, ends[:, None] - windows * DAY, side="right") - 1
    starts = updates[np.maximum(starts, first[:, None])]
    spans = ends[:, None] - starts

    days, ceiling = _days_and_ceiling(series, ends)
    totals = np.insert(_capped(days, ceiling)[:, ::-1].cumsum(axis=1), 0, 0, axis=1)
    whole = spans // DAY
    rest = series.log_at(ends[:, None] - whole * DAY) - series.log_at(starts)
    growth = np.take_along_axis(totals, whole, axis=1) + _capped(rest, ceiling)
    # But a lone update that ends a long gap did accrue over time.
    previous = series.times[np.searchsorted(series.times, ends) - 1]
    after_gap = (first == last) & (ends <= origins) & (ends - previous > DAYS * DAY / 2)
    rates = np.where(after_gap[:, None], days[:, -1:], ratio(growth, spans / DAY))

    # The rate fades once an update is long overdue.
    overdue_after = 2 * np.maximum((ends - updates[first]) / np.maximum(last - first, 1), DAY)

    # Rare updates, such as monthly harvests, give the lower of their last two rates.
    newest = updates[np.maximum(last[:, None] - [2, 1, 0], 0)]
    waits = np.diff(newest, axis=1)
    rare = (waits.min(axis=1) > RARE) & ~after_gap
    lower = ratio(np.diff(series.log_at(newest), axis=1), waits / DAY).min(axis=1, keepdims=True)
    rates = np.where(rare[:, None], lower, rates)
    overdue_after = np.where(rare, 2 * waits[:, -1], overdue_after)
    fading = overdue_after / np.maximum(origins - ends, overdue_after)
    return np.nan_to_num(rates * fading[:, None])


def _days_and_ceiling(series: Series, ends: Ints) -> tuple[Floats, Floats]:
    days = series.past_growth(ends, DAY, DAYS)
    return days, burst_ceiling(series, ends, days)


def _capped(growth: Floats, ceiling: Floats) -> Floats:
    """A burst counts up to a limit. A jump far beyond any burst counts as an ordinary day."""
    limit = np.where(np.abs(growth) > ONE_OFF * ceiling, 1, BURST_LIMIT) * ceiling
    return np.clip(growth, -limit, limit)


def mean_error(past: Predictions, rows: Predictions) -> Floats:
    """The mean of the errors that were known at each row's origin, at that row's scale."""
    most = LARGEST_ERROR * past["scale"]
    limited = np.clip(past["actual"] - past["forecast"], -most, most)
    totals = np.cumsum([limited, past["scale"]], axis=1)
    known = np.searchsorted(past["known_at"], rows["origin"], side="right")
    errors, scales = np.insert(totals, 0, 0, axis=1)[:, known]
    return np.nan_to_num(ratio(errors, scales)) * rows["scale"]
