"""One detector for each kind of event: what happened, when it was known, and for how long."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from app.forecasting.arrays import Ints, Mask
from app.forecasting.data.series import Series
from app.forecasting.events.history import History
from app.forecasting.events.losses_and_jumps import MONTH, SUDDEN
from app.forecasting.total_yield.index import YieldIndex
from app.times import DAY, iso, iso_date

EventKind = Literal[
    "loss",
    "jump",
    "bad_reading",
    "erratic",
    "imbalance",
    "off_peg",
    "outflow",
    "yield_drop",
    "no_fees",
    "stale",
    "sync_failed",
]
UNRANKED: tuple[EventKind, ...] = ("erratic", "loss", "imbalance", "off_peg")
"""These keep a pool out of the ranking and the backtest."""

FLAGGED_FOR: dict[Literal["loss", "jump"], int] = {"loss": MONTH, "jump": 7 * DAY}
ERRATIC_DAYS = 4  # Days with a loss or a jump, within a month.
SLOW_LOSS = 0.005  # A gradual fall this far below the month's highest price is a loss.
IDLE = 10 * DAY


@dataclass(frozen=True)
class Event:
    kind: EventKind
    start: int
    """The first observation at which it could be known."""
    end: int | None
    """None while it is in force."""
    message: str


def events(history: History) -> list[Event]:
    """What the rows show, oldest first. Time is the series' own: it ends at the newest row."""
    series = history.series
    if not series.target.is_yield:
        return []
    newest, detectors = series.times[-1], DETECTORS if series.priced.any() else ()
    base = history.of_base
    found = [each for detect in detectors for each in detect(base)]
    if not series.priced[-1]:  # A price that is no longer read only looks flat.
        found = [each for each in found if each.kind != "no_fees"]
    found += quote_events(series)
    return [
        replace(each, end=None) if each.end is not None and each.end > newest else each
        for each in sorted(found, key=lambda each: each.start)
    ]


def quote_events(series: Series) -> Iterator[Event]:
    for column, start, end in series.bad_quotes if isinstance(series, YieldIndex) else ():
        message = (
            f"The {column} quoted on {iso_date(start)} is too high to be real, and is not used."
        )
        yield Event("bad_reading", start, end, message)


def flags(found: Iterable[Event]) -> dict[EventKind, str]:
    """The newest message of each kind that is in force."""
    return {each.kind: each.message for each in found if each.end is None}


def kinds_since(history: History, time: int) -> list[EventKind]:
    """The kinds that were in force at any moment from `time` on."""
    return sorted({each.kind for each in events(history) if each.end is None or each.end >= time})


def unranked_at(history: History, times: Ints) -> Mask:
    """Whether an event kept the pool unranked at each of the rising `times`, as known by then."""
    mask = np.zeros(len(times), dtype=bool)
    for known, stretch in history.as_known(times):
        for each in events(known):
            if each.kind in UNRANKED:
                over = each.end is not None and times[stretch] >= each.end
                mask[stretch] |= (times[stretch] >= each.start) & np.logical_not(over)
    return mask


def _sudden_moves(history: History) -> Iterator[Event]:
    times = history.series.times
    for kind, duration in FLAGGED_FOR.items():
        moves = history.moves_of(kind)
        ends = times[[each.end for each in moves]]
        for first, last in _runs(ends, SUDDEN):
            change = _change(history.series, moves[first].start, moves[last].end)
            message = f"The virtual price {change} on {iso_date(ends[first])}: a {kind}, not yield."
            yield Event(kind, int(ends[first]), int(ends[last]) + duration, message)


def _slow_losses(history: History) -> Iterator[Event]:
    times, logs = history.series.times, history.cleaned.logs
    if (np.maximum.accumulate(logs) - logs).max() <= SLOW_LOSS:
        return
    highest = pd.Series(logs, times.astype("datetime64[us]")).rolling("30D").max().to_numpy()
    falling = (highest - logs > SLOW_LOSS) & (np.diff(logs, prepend=logs[0]) < 0)
    for each in history.moves_of("noise"):
        falling[each.start : each.calm] = False
    rows = np.flatnonzero(falling)
    for first, last in _runs(times[rows], MONTH):
        depth = -np.expm1((logs - highest)[rows[first : last + 1]].min())
        start, end = times[rows[[first, last]]].tolist()
        message = f"The virtual price slid {depth:.2%} within a month, to {iso_date(end)}."
        yield Event("loss", start, end + MONTH, message)


def _bad_readings(history: History) -> Iterator[Event]:
    series = history.series
    for each in history.moves_of("bad_reading"):
        first, known = each.start + 1, int(series.times[each.found])
        message = (
            f"The reading of {series.values[first]:.7g} at {iso(series.times[first])} was "
            f"undone by {iso(known)}. Nothing between the two is used."
        )
        yield Event("bad_reading", known, known, message)


def _erratic_spells(history: History) -> Iterator[Event]:
    times = history.series.times
    for each in history.moves_of("noise"):
        end = int(times[each.calm]) if each.calm < len(times) else None
        message = (
            f"The virtual price is erratic: from {iso_date(times[each.start])} it swings up and "
            "down, as a real pool's does not. Check where the data came from."
        )
        yield Event("erratic", int(times[each.found]), end, message)

    moved = times[[each.end for each in history.current_moves if each.kind in FLAGGED_FOR]]
    moved = moved[np.unique(moved // DAY, return_index=True)[1]]
    later, earlier = moved[ERRATIC_DAYS - 1 :], moved[: 1 - ERRATIC_DAYS]
    crowded = later[later - earlier <= MONTH]
    for first, last in _runs(crowded, MONTH):
        message = (
            f"The virtual price is erratic: by {iso_date(crowded[first])} it had jumped or "
            f"fallen on {ERRATIC_DAYS} days within a month, as it does in a nearly empty pool."
        )
        yield Event("erratic", int(crowded[first]), int(crowded[last]) + MONTH, message)


def _no_fees(history: History) -> Iterator[Event]:
    """Only a current flat spell counts: one that ended was a wait for a harvest."""
    times = history.series.times
    updates = times[np.diff(history.cleaned.logs, prepend=np.nan) != 0]
    wait = max(IDLE, 2 * min(np.diff(updates[-3:]), default=0))
    if (row := np.searchsorted(times, updates[-1] + wait)) < len(times):
        message = f"The virtual price has earned nothing since {iso_date(updates[-1])}."
        yield Event("no_fees", int(times[row]), None, message)


DETECTORS: tuple[Callable[[History], Iterator[Event]], ...] = (
    _sudden_moves,
    _slow_losses,
    _bad_readings,
    _erratic_spells,
    _no_fees,
)


def _runs(times: Ints, gap: int) -> Iterator[tuple[int, int]]:
    """The first and last position of each run of times that are at most `gap` apart."""
    if len(times):
        breaks = np.flatnonzero(np.diff(times) > gap)
        yield from zip([0, *breaks + 1], [*breaks, len(times) - 1], strict=True)


def _change(series: Series, start: int, end: int) -> str:
    before, after = series.values[[start, end]].tolist()
    if after > 10 * before:
        return f"rose {after / before:.3g}-fold"
    return f"{'rose' if after > before else 'fell'} {abs(after / before - 1):.2%}"
