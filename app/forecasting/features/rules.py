"""Simple forecasts of growth, each suited to one kind of yield."""

import numpy as np

from app.forecasting.features.averages import known_mean, known_median, trimmed_mean
from app.forecasting.features.common import ratio
from app.forecasting.features.days import AGO, DAYS, burst_ceiling, usual_size, weekend_days
from app.forecasting.series import DAY, HOUR, Floats, Ints, Series, Table

BURST_LIMIT = 3  # No rule forecasts more than this many of the largest ordinary day.
UPDATES = 16  # How many past steps reveal a schedule.
LOG_FLOOR = 0.15  # Growth is smoothed linearly below this share of a usual day, in logs above it.
PRIOR = (  # Each rule's weight before it has a record.
    {"weekend": 8, "weekday": 4, "intraday": 3, "slow": 4, "fast": 2}
    | {"middle": 4, "median_7": 1, "median_21": 0.5, "mean": 0.5, "last_day": 2, "last_hours": 0.3}
    | {"next_update": 0.3, "every_1": 0.2, "every_2": 0.1, "every_3": 0.1, "every_7": 0.1}
    | {"zero": 0.5, "reversal": 0.3}
)


def rule_forecasts(series: Series, origins: Ints, horizon: int) -> tuple[Floats, Floats, Table]:
    """A column of forecasts per rule in `PRIOR`, the usual size of growth, and if it is steady."""
    days, share = series.past_growth(origins, DAY, DAYS), horizon / DAY
    ceiling = burst_ceiling(series, days)
    usual = usual_size(days, ceiling)
    last_hours = series.growth(origins[:, None], np.array([4, 8, 16]) * HOUR) * [6, 3, 1.5]
    rates = {
        **_fee_rates(days, last_hours.mean(axis=1), usual, origins, horizon),
        **{f"median_{count}": known_median(days[:, -count:]) for count in (7, 21)},
        "middle": trimmed_mean(days[:, -14:], 1 / AGO[-14:], 0.3),
        "last_day": days[:, -1],
        "last_hours": last_hours[:, 0],
        "mean": known_mean(np.clip(days, -ceiling, ceiling), 0.5 ** (AGO / 7)),
    }
    # A fixed rate, or a flat spell, is best carried on exactly.
    steady = np.abs(days[:, -1] - days[:, -2]) <= 1e-3 * np.abs(days[:, -1])
    growths = {name: np.where(steady, days[:, -1], rate) * share for name, rate in rates.items()}
    for period in (1, 2, 3, 7):
        cycles = -(-horizon // (period * DAY)) + np.arange(3)
        ends = origins[:, None] + horizon - cycles * period * DAY
        growths[f"every_{period}"] = known_median(series.growth(ends, horizon))
    # A noisy reading, or a late update, leaves the price off its trend for a while.
    trend = known_mean(days[:, -28:], AGO[-28:] * (29 - AGO[-28:]))
    shortfalls = np.cumsum(trend[:, None] - days[:, :-11:-1], axis=1)
    growths["reversal"] = trend * share + known_mean(shortfalls)
    growths["zero"] = np.zeros(len(origins))
    growths["next_update"] = _next_updates(series, origins, horizon)
    limit = BURST_LIMIT * ceiling * max(share, 1)
    table = np.nan_to_num(np.column_stack([growths[name] for name in PRIOR]))
    return np.clip(table, -limit, limit), usual * share, steady


def _fee_rates(
    days: Floats, last_hours: Floats, usual: Floats, origins: Ints, horizon: int
) -> dict[str, Floats]:
    """Daily rates smoothed in log space, with weights that fall as a power of age."""
    floor = LOG_FLOOR * np.where(usual > 0, usual, np.nan)
    logs, latest = np.arcsinh(days / floor[:, None]), np.arcsinh(last_hours / floor)

    def level(effects: Floats) -> Floats:
        return 0.8 * known_mean(logs - effects, 1 / AGO**1.1) + 0.2 * (latest - effects[:, -1])

    # Both calendar effects are shrunk, as if a few more weeks had shown none.
    weekends = np.diff(weekend_days(origins[:, None] - DAY * np.arange(DAYS, -1, -1)), axis=1)
    changes = np.diff(logs, axis=1)
    turns = np.where(np.isnan(changes), 0, np.diff(weekends, axis=1))
    dip = np.nansum(changes * turns, axis=1) / ((turns**2).sum(axis=1) + 3)
    ahead = (weekend_days(origins + horizon) - weekend_days(origins)) * DAY / horizon

    weeks = logs.reshape(-1, DAYS // 7, 7)
    departures = weeks - weeks.mean(axis=2, keepdims=True)
    weekdays = np.nansum(departures, axis=1) / ((~np.isnan(departures)).sum(axis=1) + 2)
    levels = {
        "slow": known_mean(logs, 1 / AGO),
        "fast": known_mean(logs, 1 / AGO**2.2),
        "intraday": level(np.zeros_like(logs)),
        "weekend": level(dip[:, None] * weekends) + dip * ahead,
        "weekday": level(np.tile(weekdays, DAYS // 7))
        + weekdays[:, : -(-horizon // DAY)].mean(axis=1),
    }
    return {name: np.sinh(each) * floor for name, each in levels.items()}


def _next_updates(series: Series, origins: Ints, horizon: int) -> Floats:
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
    latest = known_mean(seen) - middle * period - series.spacing / 2  # Each was seen late.
    due = np.clip((horizon - latest) // period, 0, np.ceil(horizon / period))
    return np.where(-latest < 3 * period, due * known_median(sizes[rows[:, -5:]]), 0)
