"""Money that leaves a pool fast, and a yield that has fallen and stays low."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from app.forecasting.arrays import Floats, ratio
from app.forecasting.data.holdings import Holdings
from app.forecasting.data.series import QUOTES, Series, apy_pct
from app.forecasting.events.episodes import Episode, confirmed, spells
from app.forecasting.events.history import History
from app.forecasting.events.losses_and_jumps import MONTH
from app.forecasting.events.normal import first_of_each_day, normal
from app.forecasting.events.pairs import sound_balances
from app.forecasting.events.runs import nearly_empty
from app.forecasting.total_yield.index import YieldIndex
from app.times import YEAR, iso_date

RECENT_DAYS = 7
OUTFLOW, TVL_FALL = 0.25, 0.4  # TVL must fall further, since it moves with the coins' prices too.
YIELD_FALL, SMALLEST_YIELD_FALL = 0.5, 0.01  # A share of the normal yield, and a yearly rate.
FEWEST_YIELD_DAYS = 21


class _Size(NamedTuple):
    name: str
    values: Floats
    left: Floats
    """The share of the last week's level."""
    threshold: float


def outflows(history: History) -> Iterator[Episode]:
    series, holdings = history.series, Holdings.of(history.series)
    if (size := _size(series, holdings)) is None:
        return
    times, fall = series.times, 1 - size.left
    if not (fallen := fall >= size.threshold).any():
        return
    # What left during a long gap may have left slowly.
    compared_at = normal(times, np.where(np.isnan(size.values), np.nan, times), RECENT_DAYS)
    raised = confirmed(times, size.values, fallen & (times - compared_at <= MONTH))
    for row, end in spells(times, raised & ~nearly_empty(series, holdings), ~fallen):
        message = (
            f"On {iso_date(times[row])} the pool's {size.name} {fall[row]:.0%} below the "
            "level of the week before."
        )
        yield Episode(int(times[row]), end, message)


def _size(series: Series, holdings: Holdings) -> _Size | None:
    """Counted in tokens where it can be, since a fall in their price is no outflow."""

    def left(values: Floats) -> Floats:
        return ratio(values, normal(series.times, values, RECENT_DAYS))

    if not np.isnan(holdings.balances).all():
        balances = sound_balances(holdings)
        # Swaps keep the sum of pegged coins' balances, and the geometric mean of other coins'.
        total, mean = balances.sum(axis=0), np.exp(np.log(balances).mean(axis=0))
        return _Size("holdings were", total, np.maximum(left(total), left(mean)), OUTFLOW)
    for column, name, threshold in (("supply", "LP supply", OUTFLOW), ("tvl", "TVL", TVL_FALL)):
        if (values := series.readings.get(column)) is not None:
            return _Size(f"{name} was", values, left(values), threshold)
    return None


def yield_drops(history: History) -> Iterator[Episode]:
    """Medians of daily yields, so that neither a burst nor a stray zero counts."""
    series = history.series
    if not isinstance(series, YieldIndex) and any(each in series.extras for each in QUOTES):
        return  # Its virtual price is only a part of its yield.
    times, rates = series.times, _daily_rates(series)
    recent = normal(times, rates, RECENT_DAYS, fewest=RECENT_DAYS)
    usual = normal(times, rates, fewest=FEWEST_YIELD_DAYS)
    fall, threshold = usual - recent, np.maximum(YIELD_FALL * usual, SMALLEST_YIELD_FALL)
    for row, end in spells(times, (fall >= threshold) & (usual > 0), fall < threshold / 2):
        now, before = apy_pct(np.array([recent[row], usual[row]]), YEAR)
        message = (
            f"In the week to {iso_date(times[row])} the pool's yield fell to {now:.2f}% a year, "
            f"from a usual {before:.2f}%."
        )
        yield Episode(int(times[row]), end, message)


def _daily_rates(series: Series) -> Floats:
    """At each day's first row, the yearly rate since the last such row. Elsewhere NaN."""
    times, rates = series.times, np.full(len(series.times), np.nan)
    rows = first_of_each_day(times, series.values)
    rates[rows[1:]] = np.diff(series.logs[rows]) / np.diff(times[rows]) * YEAR
    if isinstance(series, YieldIndex):  # A part that is no longer quoted has not fallen.
        parts = np.sum(~np.isnan([*series.rates.values()]), axis=0, dtype=np.float64)
        rates[parts < normal(times, parts)] = np.nan
    return rates
