"""What holding the best-ranked pools would have earned, on out-of-sample forecasts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.forecasting.predictions import tested
from app.forecasting.series import DAY, Floats, Ints, Table


@dataclass(frozen=True, eq=False)
class Market:
    """(days, pools) arrays for each midnight with a choice to make. NaN where a pool is absent."""

    days: Ints
    returns: Floats
    forecast: Floats
    trailing: Floats


@dataclass(frozen=True, eq=False)
class Holding:
    growth: Floats
    """Log growth on each day, after costs."""
    turnover: float
    """How many times the whole portfolio was moved."""


def market(pools: Sequence[Table]) -> Market:
    """Each day uses the newest forecast made by its midnight, and the prices that followed."""
    pools = [tested(table) for table in pools]
    first = min(rows["origin"][0] for rows in pools) // DAY
    days = DAY * np.arange(first, max(rows["origin"][-1] for rows in pools) // DAY + 1)
    columns = np.array([_daily(rows, days) for rows in pools]).transpose(1, 2, 0)
    choice = (~np.isnan(columns[0])).sum(axis=1) > 1
    return Market(days[choice], *columns[:, choice])


def hold_top(market: Market, ranking: Floats, count: int, cost: float) -> Holding:
    """Equal weights in the `count` best pools; `cost` is the share lost on money that moves."""
    places = np.argsort(np.argsort(-ranking, axis=1, kind="stable"), axis=1)  # NaN sorts last.
    held = (places < count) & ~np.isnan(ranking)
    weights = held / held.sum(axis=1, keepdims=True)
    moved = np.append(0, np.abs(np.diff(weights, axis=0)).sum(axis=1) / 2)
    earned = (weights * np.nan_to_num(market.returns)).sum(axis=1)
    return Holding(np.log1p(earned) + np.log1p(-cost * moved), float(moved.sum()))


def _daily(rows: Table, days: Ints) -> Floats:
    origins, logs = rows["origin"], np.log(rows["last"])
    growth = np.interp(days + DAY, origins, logs) - np.interp(days, origins, logs)
    newest = np.searchsorted(origins, days, side="right") - 1
    present = (newest >= 0) & (days - origins[newest] < 2 * DAY) & (days + DAY <= origins[-1])
    values = [np.expm1(growth), rows["forecast"][newest], rows["previous"][newest]]
    return np.where(present, values, np.nan)
