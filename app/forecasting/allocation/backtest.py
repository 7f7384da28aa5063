"""What holding the best-ranked pools would have earned, on out-of-sample forecasts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from app.forecasting.arrays import Floats, Ints, Mask
from app.forecasting.data.predictions import Predictions, expected_or_median
from app.forecasting.events.losses_and_jumps import SMALLEST_JUMP
from app.times import DAY

FRESH_FOR = 2 * DAY


@dataclass(frozen=True, eq=False)
class Market:
    """(days, pools) arrays for each midnight. A pool that may not be bought has NaN forecasts."""

    days: Ints
    returns: Floats
    """What holders really earned, losses included."""
    expected: Floats
    trailing: Floats
    in_gap: Mask
    """With no recent price, a pool is neither bought nor sold."""


@dataclass(frozen=True, eq=False)
class Holding:
    growth: Floats
    """Log growth on each day, after costs."""
    turnover: float
    """How many times the whole portfolio was moved."""


def overlapping(pools: Mapping[str, Predictions]) -> list[str]:
    """The most pools whose test rows share a whole day; of several such sets, the latest."""
    spans = {name: _span(rows) for name, rows in pools.items()}
    days = sorted({first for first, _ in spans.values()}, reverse=True)
    sets = ([name for name, (first, end) in spans.items() if first <= day < end] for day in days)
    return max(sets, key=len, default=[])


def daily_market(pools: Sequence[Predictions], erratic: Sequence[bool] | bool = False) -> Market:
    """From the test rows of `overlapping` pools, over the days that two or more of them cover.

    Nobody could have cashed in an `erratic` pool's jumps, or a doubling in a day. Leaving such a
    pool out would hide its losses.
    """
    firsts, ends = np.sort([_span(rows) for rows in pools], axis=0).T
    days = DAY * np.arange(firsts[:2].max(), ends[-2:].min())
    returns, expected, trailing, in_gap = np.stack([_daily(rows, days) for rows in pools], axis=2)
    returns[returns > np.where(erratic, SMALLEST_JUMP, 1)] = 0
    return Market(days, returns, expected, trailing, in_gap > 0)


def hold_top(market: Market, ranking: Floats, count: int, cost: float) -> Holding:
    """Equal weights in the `count` best pools; `cost` is the share lost on money that moves."""
    weights = np.zeros((len(market.days) + 1, ranking.shape[1]))
    for day, (scores, in_gap) in enumerate(zip(ranking, market.in_gap, strict=True), 1):
        weights[day] = kept = weights[day - 1] * in_gap
        open_pools = np.flatnonzero(~in_gap & ~np.isnan(scores))
        places = count - np.count_nonzero(kept)
        best = open_pools[np.argsort(-scores[open_pools], kind="stable")[:places]]
        weights[day, best] = (1 - kept.sum()) / max(len(best), 1)
    with_cash = np.column_stack([weights, 1 - weights.sum(axis=1)])[1:]
    moved = np.append(0, np.abs(np.diff(with_cash, axis=0)).sum(axis=1) / 2)
    earned = (weights[1:] * market.returns).sum(axis=1)
    return Holding(np.log1p(earned) + np.log1p(-cost * moved), float(moved.sum()))


def _span(rows: Predictions) -> tuple[int, int]:
    """The numbers of the first whole day that the rows cover, and of the day after the last."""
    return -(-int(rows["origin"][0]) // DAY), int(rows["origin"][-1]) // DAY


def _daily(rows: Predictions, days: Ints) -> Floats:
    """Each day uses the newest forecast made by its midnight, and the prices that followed."""
    origins, logs = rows["origin"], np.log(rows["price"])
    growth = np.interp(days + DAY, origins, logs) - np.interp(days, origins, logs)
    newest = rows[np.searchsorted(origins, days, side="right") - 1]
    covered = (days >= origins[0]) & (days + DAY <= origins[-1])
    expected = expected_or_median(newest)
    forecasts = np.where(covered & ~newest["unranked"], [expected, newest["previous"]], np.nan)
    in_gap = covered & (days - newest["origin"] >= FRESH_FOR)
    return np.array([np.expm1(growth), *forecasts, in_gap])
