"""The papers' feature families in units of the series' own growth, around a smoothed forecast.

The smoothed forecast is a weighted mean of simple rules. Each rule's weight follows its record on
this series over the last weeks, so it needs no training and suits steady, bursty and step-wise
yield alike. Nothing here reads further back than `DAYS` + `RECORD_DAYS` and a horizon.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from app.forecasting.features.common import (
    balance_extremes,
    calendar,
    extra,
    ratio,
    relative_strength,
)
from app.forecasting.series import DAY, HOUR, YEAR, Floats, Ints, Series, Table

DAYS = 42
AGO = np.arange(DAYS, 0, -1.0)
RECORD_DAYS = (14, 45)  # Both windows count, so the last two weeks count twice.
RECORD_STEP = 4 * HOUR  # The rules are scored on one origin in each such span.
LEARNING_RATE = 0.25
BURST_LIMIT = 3  # No rule forecasts more than this many of the largest ordinary day.
UPDATES = 16  # How many past steps reveal a schedule.
LOG_FLOOR = 0.15  # Growth is smoothed linearly below this share of a usual day, in logs above it.
PRIOR = (  # Each rule's weight before it has a record.
    {"weekend": 8, "weekday": 4, "intraday": 3, "slow": 4, "fast": 2}
    | {"middle": 4, "median_7": 1, "median_21": 0.5, "mean": 0.5, "last_day": 2, "last_hours": 0.3}
    | {"next_update": 0.3, "every_1": 0.2, "every_2": 0.1, "every_3": 0.1, "every_7": 0.1}
    | {"zero": 0.5, "reversal": 0.3}
)
ANCHOR_COLUMNS = ("smoothed", "spread")


class Smoothed(NamedTuple):
    growth: Floats
    """The median log growth to expect over the horizon."""
    spread: Floats
    """The usual size of its error; 0 where the series is steady, or flat but for a lone jump."""


def trailing_scale(series: Series, origins: Ints, horizon: int) -> Floats:
    """The usual size of growth over one horizon. It is 0 only if six weeks were flat."""
    return _daily_scale(series, series.past_growth(origins, DAY, DAYS)) * horizon / DAY


def anchor(columns: Mapping[str, Floats], scale: Floats) -> Smoothed:
    """The smoothed forecast again, from the features that hold it."""
    return Smoothed(*(np.nan_to_num(np.sinh(columns[name])) * scale for name in ANCHOR_COLUMNS))


def scale_free_features(series: Series, origins: Ints, horizon: int) -> dict[str, Floats]:
    days, share = series.past_growth(origins, DAY, DAYS), horizon / DAY
    scale = _daily_scale(series, days)
    centre, spread = smoothed(series, origins, horizon)

    rates = {f"growth_{ago}d_ago": days[:, -1 - ago] for ago in (0, 1, 2, 6)}
    for hours in (4, 12):
        rates[f"growth_{hours}h"] = series.growth(origins, hours * HOUR) * 24 / hours
    sizes = {"smoothed": ratio(centre, scale * share), "spread": ratio(spread, scale * share)}
    for count in (3, 7, 28):
        window = days[:, -count:]
        rates[f"mean_{count}d"] = mean = known_mean(window)
        rates[f"median_{count}d"] = known_median(window)
        deviation = np.sqrt(known_mean((window - mean[:, None]) ** 2))
        sizes[f"std_{count}d"] = ratio(deviation, scale)
    rates["apy"] = np.log1p(np.maximum(_newest(series, "apy", origins) / 100, -0.99)) * DAY / YEAR
    sizes |= {name: ratio(rate * share - centre, spread) for name, rate in rates.items()}
    sizes["change_1d"] = ratio((days[:, -1] - days[:, -2]) * share, spread)
    for name in ("volume", "supply", "tvl"):
        for count in (1, 7):
            before = _newest(series, name, origins - count * DAY)
            sizes[f"{name}_change_{count}d"] = ratio(_newest(series, name, origins), before) - 1

    largest, smallest, total = balance_extremes(series)
    balance = ratio(largest, total)
    balance_now = series.last_known(balance, origins)
    return {
        **{name: np.arcsinh(column) for name, column in sizes.items()},
        "days_since_burst": np.where(np.abs(days) > 2 * scale[:, None], AGO, DAYS).min(axis=1),
        "days_since_change": np.where(np.abs(days) > 0, AGO, DAYS).min(axis=1),
        "rsi": relative_strength(np.nan_to_num(days[:, -14:])),
        "balance_ratio": balance_now,
        "balance_change_1d": np.abs(balance_now - series.last_known(balance, origins - DAY)),
        "imbalance": series.last_known(ratio(largest - smallest, total), origins),
        "weekend_ahead": (_weekend_days(origins + horizon) - _weekend_days(origins)) / share,
        # With under a year of history, the month would only tell a model which rows are which.
        **{name: wave for name, wave in calendar(origins).items() if "month" not in name},
    }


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
    forecasts, scale, steady = _rules(series, times, horizon)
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
    return Smoothed(_trimmed_mean(forecasts[now], weights, 0.1), spread)


def _rules(series: Series, origins: Ints, horizon: int) -> tuple[Floats, Floats, Table]:
    """A column of forecasts per rule in `PRIOR`, the usual size of growth, and if it is steady."""
    days, share = series.past_growth(origins, DAY, DAYS), horizon / DAY
    ceiling = burst_ceiling(series, days)
    usual = _usual_size(days, ceiling)
    last_hours = series.growth(origins[:, None], np.array([4, 8, 16]) * HOUR) * [6, 3, 1.5]
    rates = {
        **_fee_rates(days, last_hours.mean(axis=1), usual, origins, horizon),
        **{f"median_{count}": known_median(days[:, -count:]) for count in (7, 21)},
        "middle": _trimmed_mean(days[:, -14:], 1 / AGO[-14:], 0.3),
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
    weekends = np.diff(_weekend_days(origins[:, None] - DAY * np.arange(DAYS, -1, -1)), axis=1)
    changes = np.diff(logs, axis=1)
    turns = np.where(np.isnan(changes), 0, np.diff(weekends, axis=1))
    dip = np.nansum(changes * turns, axis=1) / ((turns**2).sum(axis=1) + 3)
    ahead = (_weekend_days(origins + horizon) - _weekend_days(origins)) * DAY / horizon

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


def _daily_scale(series: Series, days: Floats) -> Floats:
    # The second term keeps the scale above 0 after a lone jump, so that baselines can state it.
    ceiling = burst_ceiling(series, days)
    return np.maximum(_usual_size(days, ceiling), _usual_size(days, np.inf) / 20)


def _usual_size(days: Floats, ceiling: Floats | float) -> Floats:
    return np.nan_to_num(known_mean(np.minimum(np.abs(days), ceiling), 0.5 ** (AGO / 7)))


def burst_ceiling(series: Series, days: Floats) -> Floats:
    """The largest day that one jump cannot explain. Interpolation may split it between days."""
    spanned = min(max(round(series.spacing / DAY), 1) + 1, DAYS - 1)
    return np.sort(np.nan_to_num(np.abs(days)), axis=1)[:, -1 - spanned, None]


def _weekend_days(times: Ints) -> Floats:
    """How many Saturdays and Sundays have passed by each time, in UTC."""
    weeks, rest = np.divmod(times + 3 * DAY, 7 * DAY)  # 1970 began on a Thursday.
    return 2 * weeks + np.maximum(rest / DAY - 5, 0)


def _newest(series: Series, name: str, times: Ints) -> Floats:
    return series.last_known(extra(series, name), times)


def known_mean(table: Floats, weights: Floats | None = None) -> Floats:
    """The weighted mean of each row's known entries."""
    known = ~np.isnan(table)
    weights = np.ones(table.shape[1]) if weights is None else weights
    return ratio(
        np.einsum("ij,j->i", np.where(known, table, 0), weights),
        np.einsum("ij,j->i", known.astype(np.float64), weights),
    )


def _trimmed_mean(table: Floats, weights: Floats, trim: float) -> Floats:
    """The weighted mean of each row's known entries, less `trim` of the weight at either end."""
    order = np.argsort(table, axis=1)
    passed = np.take_along_axis(weights * ~np.isnan(table), order, axis=1).cumsum(axis=1)
    kept = np.diff(np.clip(ratio(passed, passed[:, -1:]), trim, 1 - trim), axis=1, prepend=trim)
    return np.nansum(kept * np.take_along_axis(table, order, axis=1), axis=1) / (1 - 2 * trim)


def known_median(table: Floats | Ints) -> Floats:
    """The median of each row's known entries. np.nanmedian is several times slower."""
    ordered, rows = np.sort(table, axis=1), np.arange(len(table))
    count = (~np.isnan(table)).sum(axis=1)
    return (ordered[rows, (count - 1) // 2] + ordered[rows, count // 2]) / 2
