"""Pools with planted shares, prices and yields, and the risk events found in them."""

import numpy as np
import pandas as pd

from app.forecasting.events.detectors import events, flags
from app.forecasting.events.history import History
from app.forecasting.targets import TOTAL_YIELD, VIRTUAL_PRICE
from app.forecasting.total_yield.index import to_series
from app.times import DAY, HOUR
from tests.support.server import NEW_YEAR_2025

RISKS = ("imbalance", "off_peg", "outflow", "yield_drop")
DAILY, HOURLY = np.arange(200.0), np.arange(0, 120, 1 / 24)
IRREGULAR = np.random.default_rng(0).exponential(0.6, 330).cumsum()


def path(points, days=DAILY):
    """Straight lines between the values at the given days."""
    return np.interp(days, [*points], [*points.values()])


def noise(size, days=DAILY, seed=0):
    return np.exp(np.random.default_rng(seed).normal(0, size, len(days)))


def market(seed, daily=0.03):
    return noise(daily, seed=seed).cumprod()


def rows(days=DAILY, **columns):
    times = NEW_YEAR_2025 + (days * DAY).round().astype(np.int64)
    return pd.DataFrame({"time": times, "value": np.exp(1e-4 * days)} | columns)


def pool(*shares, prices=(), days=DAILY, size=1e7):
    """The last coin has the share that is left. A price of None is no column."""
    columns = {}
    for at, share in enumerate([*shares, 1 - sum(shares)]):
        columns[f"{'abcd'[at]}_balance"] = size * share * noise(0.01, days, at)
    for coin, price in zip("abcd", prices, strict=False):
        if price is not None:
            columns[f"{coin}_price"] = price * np.ones(len(days))
    return rows(days, **columns)


def history(frame, target=VIRTUAL_PRICE):
    return History.of(to_series("pool", target, frame))


def found(frame):
    """The kind, first day and last day of each event, which both targets must agree on."""
    total = events(history(frame, TOTAL_YIELD), RISKS)
    assert frame["value"].hasnans or total == events(history(frame), RISKS)
    return [(each.kind, day(each.start), each.end and day(each.end)) for each in total]


def day(time):
    return (time - NEW_YEAR_2025) / DAY


def kinds(frame):
    return sorted(kind for kind, _, _ in found(frame))


def messages(frame):
    return flags(events(history(frame), RISKS))


def synced(daily):
    """Six rows a day, each with the balances and prices of the day before."""
    frame = daily.loc[daily.index.repeat(6)].reset_index(drop=True)
    times = frame["time"] + DAY + 4 * HOUR * (frame.index % 6)
    return frame.assign(time=times, value=np.exp(1e-4 * day(times)))


RUN, FALL = path({100: 0.5, 101: 0.8}), path({100: 1, 101: 0.95})
