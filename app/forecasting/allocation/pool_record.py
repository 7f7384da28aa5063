"""One pool's part in a replay: what was known at each rebalancing, and what each day then paid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.forecasting.allocation.liquidity import reserves_at, tvl_at
from app.forecasting.allocation.stableswap import Reserves
from app.forecasting.arrays import Floats, Ints, Mask
from app.forecasting.data.design import Design
from app.forecasting.data.predictions import Predictions, expected_or_median
from app.forecasting.data.series import Series
from app.forecasting.events.detectors import NO_NEW_MONEY, UNRANKED, flagged_at
from app.forecasting.events.losses_and_jumps import SMALLEST_JUMP
from app.forecasting.forecast import expected_means
from app.forecasting.models.registry import BASELINES, find
from app.forecasting.total_yield.index import YieldIndex
from app.forecasting.total_yield.rule import YieldRule
from app.forecasting.training.fitted import Fitted
from app.times import DAY, YEAR


@dataclass(frozen=True, eq=False)
class Known:
    """At each rebalancing date. Growth is over the horizon, and NaN before the first forecast."""

    as_of: Ints
    """The newest observation."""
    expected: Floats
    staking: Floats
    today: Floats
    tvl: Floats
    flagged: Mask
    closed: Mask
    """To new money."""
    reserves: Sequence[Reserves | None]


@dataclass(frozen=True, eq=False)
class Paid:
    """On each day, to the depositors who were really there."""

    growth: Floats
    staking: Floats
    tvl: Floats
    one_off: Floats
    """The log change that losses and jumps made to the deposit itself."""


def known(design: Design, model: str, tested: Predictions, dates: Ints, horizon: int) -> Known:
    """Each rate is taken to hold over `horizon`.

    A model that learns nothing forecasts afresh, as when it is served. A trained one has only its
    `tested` rows, which stop a horizon before a gap or the end, so its last forecast carries on.
    """
    series, training = design.series, entry.training if (entry := find(model)) else None
    afresh = training == "rule" or (training == "blend" and design.spec.target.fixed_blend)
    warm = series.times[series.times >= series.times[0] + design.spec.warm_up]
    rows = np.searchsorted(warm, dates, side="right") - 1
    newest = design.at(warm[np.maximum(rows, 0)])
    expected = _forecast(newest, model) if afresh else _newest_tested(tested, dates)
    if design.spec.target.has_parts:
        today = newest.yield_columns["today"]
        staking = YieldRule.of(series, newest.origins, design.horizon).means["staking"]
    else:
        today = newest.look_back(lambda cleaned, at: cleaned.growth(at, DAY), newest.origins)
        today, staking = today * (design.horizon / DAY), np.zeros(len(dates))
    growths = np.array([expected, staking, today], dtype=float) * (horizon / design.horizon)
    expected, staking, today = np.where(rows >= 0, growths, np.nan)
    times = np.clip(dates, *series.times[[0, -1]])
    flagged, closed = (flagged_at(design.history, times, each) for each in (UNRANKED, NO_NEW_MONEY))
    tvl, reserves = tvl_at(series, dates), reserves_at(series, dates)
    return Known(newest.origins, expected, staking, today, tvl, flagged, closed, reserves)


def paid(design: Design, edges: Ints, erratic: bool) -> Paid:
    """For the days between `edges`. Nobody could cash in an erratic pool's jumps, or a doubling.

    A loss or a jump falls whole on the day when its step began, so a gap gives no time to escape.
    """
    history, series = design.history, design.series
    real, cleaned = (np.diff(each.logs) for each in (history.real, history.cleaned))
    cashable = real <= (SMALLEST_JUMP if erratic else np.log(2))
    earned = np.maximum(cleaned, 0) * cashable
    growth = np.diff(np.interp(edges, series.times, np.append(0, earned.cumsum())))
    totals = np.append(0, (real * cashable - earned).cumsum())
    one_off = np.diff(totals[np.searchsorted(series.times[:-1], edges)])
    tvl = series.last_known(series.extra("tvl"), edges[1:])
    return Paid(growth, _staking(series, edges), tvl, one_off)


def _newest_tested(tested: Predictions, dates: Ints) -> Floats:
    rows = np.searchsorted(tested["origin"], dates, side="right") - 1
    return np.where(rows >= 0, expected_or_median(tested[rows]), np.nan)


def _forecast(design: Design, rule: str) -> Floats:
    medians = Fitted.train(rule, {}, []).growth((design, np.arange(len(design.origins))))
    return (
        medians if rule in BASELINES else expected_means(design, design.origins, medians[None])[0]
    )


def _staking(series: Series, edges: Ints) -> Floats:
    if not isinstance(series, YieldIndex):
        return np.zeros(len(edges) - 1)
    return series.rates["staking"][series.rows_at(edges[1:])] * (DAY / YEAR)
