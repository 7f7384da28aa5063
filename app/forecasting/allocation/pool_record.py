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
from app.forecasting.events.detectors import unranked_at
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
    expected: Floats
    staking: Floats
    today: Floats
    tvl: Floats
    flagged: Mask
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

    A trained model has only its `tested` rows. One that learns nothing forecasts afresh, as when
    it is served: test rows are missing before a gap, which nobody could have known then.
    """
    series, training = design.series, entry.training if (entry := find(model)) else None
    afresh = training == "rule" or (training == "blend" and design.spec.target.fixed_blend)
    made_at = _warm_times(design) if afresh else tested["origin"]
    rows = np.searchsorted(made_at, dates, side="right") - 1
    newest = design.at(made_at[np.maximum(rows, 0)])
    expected = _forecast(newest, model) if afresh else expected_or_median(tested[rows])
    if design.spec.target.has_parts:
        today = newest.yield_columns["today"]
        staking = YieldRule.of(series, newest.origins, design.horizon).means["staking"]
    else:
        today = newest.look_back(lambda cleaned, at: cleaned.growth(at, DAY), newest.origins)
        today, staking = today * (design.horizon / DAY), np.zeros(len(dates))
    growths = np.array([expected, staking, today], dtype=float) * (horizon / design.horizon)
    expected, staking, today = np.where(rows >= 0, growths, np.nan)
    flagged = unranked_at(design.history, np.clip(dates, *series.times[[0, -1]]))
    tvl, reserves = tvl_at(series, dates), reserves_at(series, dates)
    return Known(newest.origins, expected, staking, today, tvl, flagged, reserves)


def paid(design: Design, edges: Ints, erratic: bool) -> Paid:
    """For the days between `edges`. Nobody could cash in an erratic pool's jumps, or a doubling."""
    history, series = design.history, design.series
    times = np.maximum(edges, series.times[0])
    real, cleaned = (np.diff(each.log_at(times)) for each in (history.real, history.cleaned))
    real[real > (SMALLEST_JUMP if erratic else np.log(2))] = 0
    growth = np.clip(cleaned, 0, np.maximum(real, 0))
    return Paid(growth, _staking(series, times), tvl_at(series, times[1:]), real - growth)


def _forecast(design: Design, rule: str) -> Floats:
    medians = Fitted.train(rule, {}, []).growth((design, np.arange(len(design.origins))))
    return (
        medians if rule in BASELINES else expected_means(design, design.origins, medians[None])[0]
    )


def _warm_times(design: Design) -> Ints:
    times = design.series.times
    return times[times >= times[0] + design.spec.warm_up]


def _staking(series: Series, edges: Ints) -> Floats:
    if not isinstance(series, YieldIndex):
        return np.zeros(len(edges) - 1)
    return series.rates["staking"][series.rows_at(edges[1:])] * (DAY / YEAR)
