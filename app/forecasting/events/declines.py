"""Money that leaves a pool fast, and a yield that has fallen and stays low."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from app.forecasting.arrays import Floats, Ints, Mask, known_sum, ratio
from app.forecasting.data.holdings import Holdings
from app.forecasting.data.series import QUOTES, Series, apy_pct
from app.forecasting.events.episodes import Episode, confirmed, merged, spells
from app.forecasting.events.history import History
from app.forecasting.events.losses_and_jumps import MONTH
from app.forecasting.events.normal import NORMAL_DAYS, normal
from app.forecasting.events.pairs import sound_balances
from app.forecasting.events.runs import nearly_empty
from app.forecasting.total_yield.index import YieldIndex
from app.times import DAY, YEAR, iso_date

RECENT_DAYS = 7
OUTFLOW, TVL_FALL = 0.25, 0.4  # TVL must fall further, since it moves with the coins' prices too.
YIELD_FALL = 0.6  # A share of the normal. Fees often halve in a quiet week.
SMALLEST_YIELD_FALL = 0.01  # A yearly rate.
FEWEST_YIELD_DAYS = 21


class _Size(NamedTuple):
    """One measure of how much a pool holds."""

    name: str
    values: Floats
    fall: Floats
    """As a share of the last week's level."""
    threshold: float


def outflows(history: History) -> list[Episode]:
    """Each row is judged by the best measure that it has."""
    series, holdings = history.series, Holdings.of(history.series)
    unjudged, found = ~nearly_empty(series, holdings), list[Episode]()
    for size in _sizes(series, holdings):
        found += _outflows(series.times, size, unjudged)
        unjudged &= np.isnan(size.fall)
    return merged(found)


def _sizes(series: Series, holdings: Holdings) -> Iterator[_Size]:
    """Those counted in tokens come first, since a fall in their price is no outflow."""

    def fall(values: Floats) -> Floats:
        return 1 - ratio(values, normal(series.times, values, RECENT_DAYS))

    if holdings.coins:
        balances = sound_balances(holdings)
        # Swaps keep the sum of pegged coins' balances, and the geometric mean of other coins'.
        total, mean = balances.sum(axis=0), np.exp(np.log(balances).mean(axis=0))
        yield _Size("balances were", total, np.minimum(fall(total), fall(mean)), OUTFLOW)
    for column, name, threshold in (("supply", "LP supply", OUTFLOW), ("tvl", "TVL", TVL_FALL)):
        if (values := series.readings.get(column)) is not None:
            yield _Size(f"{name} was", values, fall(values), threshold)


def _outflows(times: Ints, size: _Size, judged: Mask) -> Iterator[Episode]:
    if not (fallen := judged & (size.fall >= size.threshold)).any():
        return
    # What left during a long gap may have left slowly.
    compared_at = normal(times, np.where(np.isnan(size.values), np.nan, times), RECENT_DAYS)
    raised = confirmed(times, size.values, fallen & (times - compared_at <= MONTH))
    for row, end in spells(times, raised, back=~fallen):
        message = (
            f"On {iso_date(times[row])} the pool's {size.name} {size.fall[row]:.0%} below the "
            "level of the week before."
        )
        yield Episode(int(times[row]), end, message)


def yield_drops(history: History) -> Iterator[Episode]:
    """Medians of daily yields, so that neither a burst nor a stray zero counts."""
    series = history.series
    if not isinstance(series, YieldIndex) and any(each in series.extras for each in QUOTES):
        return  # Its virtual price is only a part of its yield.
    times, parts = series.times, _parts(series)

    def median(days: int, fewest: int) -> Floats:
        """Of the parts that are still known, since one that is no longer quoted has not fallen."""
        return known_sum(
            [np.where(np.isnan(each), np.nan, normal(times, each, days, fewest)) for each in parts]
        )

    recent, usual = median(RECENT_DAYS, RECENT_DAYS), median(NORMAL_DAYS, FEWEST_YIELD_DAYS)
    fall, threshold = usual - recent, np.maximum(YIELD_FALL * usual, SMALLEST_YIELD_FALL)
    raised = (fall >= threshold) & (usual > 0) & ~history.noisy(times)
    for row, end in spells(times, raised, back=fall < threshold / 2):
        now, before = apy_pct(np.array([recent[row], usual[row]]), YEAR)
        message = (
            f"In the week to {iso_date(times[row])} the pool's yield fell to {now:.2f}% a year, "
            f"from a usual {before:.2f}%."
        )
        yield Episode(int(times[row]), end, message)


def _parts(series: Series) -> list[Floats]:
    """Each source of yield, as a yearly rate at each row."""
    if isinstance(series, YieldIndex):
        return [*series.today(series.times).values()]
    return [series.growth(series.times, DAY) * (YEAR / DAY)]
