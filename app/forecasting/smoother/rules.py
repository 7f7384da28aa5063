"""Simple forecasts of growth, each suited to one kind of yield."""

from typing import NamedTuple

import numpy as np

from app.forecasting.arrays import Floats, Ints, Mask, known_mean, known_median, trimmed_mean
from app.forecasting.data.series import Series
from app.forecasting.features.indicators import weekend_days
from app.forecasting.features.scale import AGO, DAYS, burst_ceiling, usual_size
from app.forecasting.smoother.periodic import next_updates, similar_days
from app.times import DAY, HOUR

BURST_LIMIT = 3  # No rule forecasts more than this many of the largest ordinary day.
DAMPING = 0.7  # The share of the last change in the rate that `trend` repeats.
STEADY = 0.004  # A rate that changes by less than this share counts as fixed.
LOG_FLOOR = 0.15  # Growth is smoothed linearly below this share of a usual day, in logs above it.
PRIOR = (  # Each rule's weight before any of its errors is known.
    {"weekend": 8, "weekday": 8, "calm": 6, "quick": 3, "slow": 4}
    | {"middle": 4, "median_7": 1, "median_21": 0.5, "mean": 0.5}
    | {"last_day": 2, "last_hours": 0.3, "trend": 0.3}
    | {"next_update": 0.3, "similar_days": 0.3, "same_hours": 0.2}
    | {"zero": 0.5, "reversal": 0.3}
)


class Rules(NamedTuple):
    growth: Floats
    """A row per origin, and a column per rule in `PRIOR`."""
    usual: Floats
    """The usual size of growth over the horizon."""
    volatility: Floats
    """How much it changed from day to day in the last week."""
    steady: Mask


def rule_forecasts(series: Series, origins: Ints, horizon: int) -> Rules:
    days, share = series.past_growth(origins, DAY, DAYS), horizon / DAY
    ceiling = burst_ceiling(series, origins, days)
    usual, steady = usual_size(days, ceiling), _steady(days)
    last_hours = series.growth(origins[:, None], np.array([4, 8, 16]) * HOUR) * [6, 3, 1.5]
    rates = {
        **_fee_rates(days, last_hours.mean(axis=1), usual, origins, horizon),
        **{f"median_{count}": known_median(days[:, -count:]) for count in (7, 21)},
        "middle": trimmed_mean(days[:, -14:], 1 / AGO[-14:], 0.3),
        "mean": known_mean(np.clip(days, -ceiling, ceiling), 0.5 ** (AGO / 7)),
        "last_day": days[:, -1],
        "trend": days[:, -1] + DAMPING * (days[:, -1] - days[:, -2]),
    }
    # A steady rate is carried on from the last day, unless that day held a one-off jump.
    jumped = np.abs(days[:, -1]) > BURST_LIMIT * ceiling[:, 0]
    carried = np.where(jumped, rates["median_7"], days[:, -1])
    first_lag = -(-horizon // DAY)
    same_hours = origins[:, None] + horizon - DAY * (first_lag + np.arange(3))
    growths = {
        **{name: np.where(steady, carried, rate) * share for name, rate in rates.items()},
        "last_hours": last_hours[:, 0] * share,
        "next_update": next_updates(series, origins, horizon),
        "similar_days": similar_days(series, days, origins, horizon),
        "same_hours": known_median(series.growth(same_hours, horizon)),
        "zero": np.zeros(len(origins)),
        "reversal": _reversal(days, share),
    }
    table = np.nan_to_num(np.column_stack([growths[name] for name in PRIOR]))
    limit = BURST_LIMIT * ceiling * max(share, 1)
    changes = np.minimum(np.abs(np.diff(days[:, -8:], axis=1)), usual[:, None])
    volatility = np.nan_to_num(known_mean(changes)) + STEADY * usual
    return Rules(np.clip(table, -limit, limit), usual * share, volatility * share, steady)


def _steady(days: Floats) -> Mask:
    """A flat spell, a fixed rate or one that is reset now and then: best carried on exactly."""
    recent = days[:, -15:]
    changes = np.abs(np.diff(recent, axis=1))
    repeated = changes[:, -1] <= 1e-3 * np.abs(days[:, -1])
    return repeated | (known_median(changes) < STEADY * np.abs(known_median(recent)))


def _reversal(days: Floats, share: float) -> Floats:
    """A noisy reading, or a late update, leaves the price off its trend for a while."""
    trend = known_mean(days[:, -28:], AGO[-28:] * (29 - AGO[-28:]))
    shortfalls = np.cumsum(trend[:, None] - days[:, :-11:-1], axis=1)
    return trend * share + known_mean(shortfalls)


def _fee_rates(
    days: Floats, last_hours: Floats, usual: Floats, origins: Ints, horizon: int
) -> dict[str, Floats]:
    """Daily rates smoothed in log space, most with weights that fall as a power of age."""
    floor = LOG_FLOOR * np.where(usual > 0, usual, np.nan)
    logs, latest = np.arcsinh(days / floor[:, None]), np.arcsinh(last_hours / floor)

    def level(effects: Floats) -> Floats:
        return 0.8 * known_mean(logs - effects, 1 / AGO**1.1) + 0.2 * (latest - effects[:, -1])

    # Both calendar effects are shrunk, as if a few more weeks had shown none.
    weekends = np.diff(weekend_days(origins[:, None] - DAY * np.arange(DAYS, -1, -1)), axis=1)
    changes = np.diff(logs, axis=1)
    turns = np.where(np.isnan(changes), 0, np.diff(weekends, axis=1))
    dip = np.nansum(changes * turns, axis=1) / ((turns**2).sum(axis=1) + 3)
    dips = dip[:, None] * weekends
    dip_ahead = dip * (weekend_days(origins + horizon) - weekend_days(origins)) * DAY / horizon

    weeks = logs.reshape(-1, DAYS // 7, 7)
    departures = weeks - weeks.mean(axis=2, keepdims=True)
    weekdays = np.nansum(departures, axis=1) / ((~np.isnan(departures)).sum(axis=1) + 2)
    weekday_ahead = weekdays[:, : -(-horizon // DAY)].mean(axis=1)
    levels = {
        "weekend": level(dips) + dip_ahead,
        "weekday": level(np.tile(weekdays, DAYS // 7)) + weekday_ahead,
        "calm": _asymmetric_level(logs - dips, rise=0.3, fall=0.7) + dip_ahead,
        "quick": _asymmetric_level(logs, rise=0.4, fall=0.8),
        "slow": known_mean(logs, 1 / AGO),
    }
    return {name: np.sinh(each) * floor for name, each in levels.items()}


def _asymmetric_level(logs: Floats, rise: float, fall: float) -> Floats:
    """Exponential smoothing that follows a fall faster than a rise, which is often a burst."""
    recent = logs[:, -21:]
    level = known_median(recent)
    for day in recent.T:
        surprise = np.nan_to_num(day - level)
        level += np.where(surprise > 0, rise, fall) * surprise
    return level
