"""A series at a glance: its gaps, jumps and recent yield, and the points to chart."""

from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from app.forecasting.allocation.liquidity import reserves_at, tvl_at
from app.forecasting.arrays import Floats, Ints, finite, known_mean, known_sum
from app.forecasting.data.holdings import Holdings
from app.forecasting.data.series import Series, apy_pct, percent
from app.forecasting.events.detectors import events, flags
from app.forecasting.events.history import History
from app.forecasting.total_yield.index import PARTS, YieldIndex
from app.times import DAY, HOUR, WEEK, YEAR, iso

LISTED = 10
SPARKLINE_DAYS = 30
SMALLEST_COIN_JUMP = 0.2
JUMP_FACTOR = 20
RECENT = 14 * DAY  # An event stays in the summary for this long after its end.


class Extent(NamedTuple):
    first: int
    last: int
    spacing: int

    @classmethod
    def of(cls, series: Series) -> "Extent":
        return cls(int(series.times[0]), int(series.times[-1]), series.spacing)

    @property
    def span(self) -> int:
        return self.last - self.first


def summarise(history: History) -> dict[str, Any]:
    series, found = history.series, events(history)
    newest = series.times[-1:]
    shares = Holdings.of(series).shares
    spreads = np.ptp(shares, axis=0) if len(shares) else np.full(len(series.times), np.nan)
    summary: dict[str, Any] = {
        "last_value": None if series.target.has_parts else float(series.values[-1]),
        "tvl": finite(series.last_known(series.extra("tvl"), newest)[0]),
        "previous_tvl": finite(series.last_known(series.extra("tvl"), newest - WEEK)[0]),
        "sound_tvl": finite(tvl_at(series, newest)[0]),
        "imbalance": finite(series.last_known(spreads, newest)[0]),
        "reserves": reserves_at(series, newest)[0],
        "columns": list(series.extras),
        "events": [asdict(e) for e in found if e.end is None or e.end >= newest[0] - RECENT],
        **_gaps(series),
        **_jumps(history.of_base),
    }
    if not series.target.is_yield:
        days = np.exp(series.log_at(newest - DAY * np.arange(SPARKLINE_DAYS)[::-1]))
    elif "erratic" in flags(found):
        days = np.empty(0)
    elif isinstance(index := history.cleaned, YieldIndex):
        today = index.today(newest)
        # Only the days with all of today's parts: one that becomes known is no rise in yield.
        summary["known_parts"] = [part for part in PARTS if not np.isnan(today[part][0])]
        parts = summary["known_parts"] or PARTS
        daily = np.sum([index.daily_rates(each, newest, SPARKLINE_DAYS)[0] for each in parts], 0)
        days = apy_pct(daily, YEAR)
        summary["trailing_apy_pct"] = finite(apy_pct(known_sum([*today.values()])[0], YEAR))
        summary |= _weeks(apy_pct(known_mean(daily[-14:].reshape(2, 7)), YEAR))
    else:
        days = apy_pct(history.cleaned.past_growth(newest, DAY, SPARKLINE_DAYS)[0], DAY)
        summary["trailing_apy_pct"] = finite(days[-1])
        summary |= _weeks(apy_pct(history.cleaned.past_growth(newest, WEEK, 2)[0], WEEK))
    return summary | {"sparkline": [float(f"{day:.4g}") for day in days[np.isfinite(days)]]}


def thinned(values: Floats, points: int) -> Ints:
    """About `points` positions that keep both ends, and each stretch's lowest and highest value."""
    if len(values) <= points:
        return np.arange(len(values))
    width = -(-len(values) // (points // 2))
    stretches = np.pad(values, (0, -len(values) % width), mode="edge").reshape(-1, width)
    starts = width * np.arange(len(stretches))
    extremes = [starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)]
    return np.unique(np.concatenate([[0, len(values) - 1], *extremes]))


def _weeks(apys: Floats) -> dict[str, float | None]:
    return {"previous_7d_apy_pct": finite(apys[0]), "trailing_7d_apy_pct": finite(apys[1])}


def _gaps(series: Series) -> dict[str, Any]:
    steps, times = np.diff(series.times), series.times
    longer = np.flatnonzero(steps > 2 * steps.min(initial=DAY))  # A cheap first filter.
    found = longer[steps[longer] > 2 * series.spacing_at(times[longer + 1])]
    listed = [
        {"start": iso(times[at]), "end": iso(times[at + 1]), "hours": float(steps[at] / HOUR)}
        for at in _largest(found, steps)
    ]
    return {"gap_count": len(found), "gaps": listed}


def _jumps(history: History) -> dict[str, Any]:
    series = history.series
    changes = np.diff(series.logs)
    if series.target.is_yield:
        sizes = np.abs(changes)
        starts = {each.start for each in history.current_moves if each.kind != "gap"}
        found = np.array(sorted(starts), dtype=np.int64)
    else:
        # A gap gathers many steps into one change, and that is no jump.
        sizes = np.abs(changes) / np.maximum(np.diff(series.times) / series.spacing, 1)
        usual = np.median(sizes) if len(sizes) else 0
        found = np.flatnonzero(sizes > max(SMALLEST_COIN_JUMP, JUMP_FACTOR * usual))
    listed = [
        {"time": iso(series.times[at + 1]), "change_pct": finite(percent(changes[at]))}
        for at in _largest(found, sizes)
    ]
    return {"jump_count": len(found), "jumps": listed}


def _largest(positions: Ints, sizes: Floats | Ints) -> Ints:
    return np.sort(positions[np.argsort(-sizes[positions], kind="stable")[:LISTED]])
