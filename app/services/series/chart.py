"""A series' price, yield and coins, thinned for drawing."""

import numpy as np

from app.forecasting.arrays import Floats, Ints, known_sum
from app.forecasting.data.holdings import Holdings
from app.forecasting.data.series import apy_parts_pct, apy_pct, percent
from app.forecasting.data.summary import thinned
from app.forecasting.events.history import History
from app.forecasting.targets import Kind, default_target
from app.forecasting.total_yield.index import YieldIndex, to_series
from app.schemas.series import Chart, ChartQuery, CoinLines, Line
from app.services.runtime import Runtime
from app.services.series.lookup import require, target_or_own
from app.store import series
from app.times import DAY, YEAR


def chart(runtime: Runtime, kind: Kind, name: str, query: ChartQuery) -> Chart:
    with runtime.database.read() as session:
        record = require(session, kind, name)
        frame = series.observations(session, record.id)
    target = target_or_own(record, query.target)
    since = record.extent(target).last - query.days * DAY if query.days else 0
    price = to_series(name, default_target(kind), frame)
    shown = slice(np.searchsorted(price.times, since), None)
    chosen = to_series(name, target, frame) if target.has_parts and len(frame) else price
    drawn = Chart(
        simulated=record.simulated,
        target=target.name,
        price=_line(price.times[shown], price.values[shown], query.points),
        daily=Line(times=[], values=[]),
        coins=_coins(Holdings.of(chosen), since, query.points),
    )
    if not (record.observations and record.has(target)):
        return drawn
    history = History.of(chosen)
    times = history.series.times[history.series.times >= since]
    times = times[~history.noisy(times)]
    if isinstance(index := history.cleaned, YieldIndex):
        today = index.today(times)
        total, gaps = known_sum([*today.values()]), index.times[index.after_gap]
        drawn.daily = _line(times, apy_pct(total, YEAR), query.points, gaps)
        drawn.parts = {
            part: _line(times, apy_parts_pct(rates, total, YEAR), query.points, gaps)
            for part, rates in today.items()
            if not np.isnan(rates).all()
        }
    else:
        growth = history.cleaned.growth(times, DAY)
        daily = apy_pct(growth, DAY) if target.is_yield else percent(growth)
        drawn.daily = _line(times, daily, query.points)
    return drawn


def _coins(holdings: Holdings, since: int, points: int) -> list[CoinLines]:
    shown = holdings.times >= since
    times = holdings.times[shown]
    return [
        CoinLines(
            name=name,
            share=_line(times, 100 * shares[shown], points),
            price=_line(times, prices[shown], points),
        )
        for name, shares, prices in zip(
            holdings.coins, holdings.shares, holdings.prices, strict=True
        )
    ]


def _line(times: Ints, values: Floats, points: int, gap_ends: Ints | None = None) -> Line:
    known = np.flatnonzero(np.isfinite(values))
    kept = known[thinned(values[known], points)]
    drawn = dict[int, float | None](zip(times[kept].tolist(), values[kept].tolist(), strict=True))
    if gap_ends is not None and len(kept):  # A null breaks the line.
        inside = gap_ends[(gap_ends > times[kept[0]]) & (gap_ends <= times[kept[-1]])]
        unknown_from = times[known[:-1][np.diff(known) > 1] + 1]
        breaks = np.append(inside - DAY, unknown_from)
        drawn = dict(sorted((dict.fromkeys(breaks.tolist()) | drawn).items()))
    return Line(times=[*drawn], values=[*drawn.values()])
