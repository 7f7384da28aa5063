"""Faults in a virtual price or a quote: losses, jumps, bad readings, noise and standstills."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from app.forecasting.data.series import Series
from app.forecasting.events.episodes import Episode, clusters
from app.forecasting.events.history import History
from app.forecasting.events.losses_and_jumps import MONTH, SUDDEN, MoveKind
from app.forecasting.total_yield.index import YieldIndex
from app.times import DAY, iso, iso_date

FLAGGED_FOR: dict[MoveKind, int] = {"loss": MONTH, "jump": 7 * DAY}
ERRATIC_DAYS = 4  # Days with a loss or a jump, within a month.
SLOW_LOSS = 0.005  # A gradual fall this far below the month's highest price is a loss.
IDLE = 10 * DAY


def losses(history: History) -> list[Episode]:
    return [*_sudden_moves(history, "loss"), *_slow_losses(history)]


def jumps(history: History) -> Iterator[Episode]:
    return _sudden_moves(history, "jump")


def _sudden_moves(history: History, kind: MoveKind) -> Iterator[Episode]:
    moves = history.moves_of(kind)
    ends = history.series.times[[each.end for each in moves]]
    for first, last in clusters(ends, SUDDEN):
        change = _change(history.series, moves[first].start, moves[last].end)
        message = f"The virtual price {change} on {iso_date(ends[first])}: a {kind}, not yield."
        yield Episode(int(ends[first]), int(ends[last]) + FLAGGED_FOR[kind], message)


def _slow_losses(history: History) -> Iterator[Episode]:
    times, logs = history.series.times, history.cleaned.logs
    if (np.maximum.accumulate(logs) - logs).max() <= SLOW_LOSS:
        return
    highest = pd.Series(logs, times.astype("datetime64[us]")).rolling("30D").max().to_numpy()
    falling = (highest - logs > SLOW_LOSS) & (np.diff(logs, prepend=logs[0]) < 0)
    for each in history.moves_of("noise"):
        falling[each.start : each.calm] = False
    rows = np.flatnonzero(falling)
    for first, last in clusters(times[rows], MONTH):
        depth = -np.expm1((logs - highest)[rows[first : last + 1]].min())
        start, end = times[rows[[first, last]]].tolist()
        message = f"The virtual price slid {depth:.2%} within a month, to {iso_date(end)}."
        yield Episode(start, end + MONTH, message)


def bad_readings(history: History) -> Iterator[Episode]:
    series = history.series
    for each in history.moves_of("bad_reading"):
        first, known = each.start + 1, int(series.times[each.found])
        message = (
            f"The reading of {series.values[first]:.7g} at {iso(series.times[first])} was "
            f"undone by {iso(known)}. Nothing between the two is used."
        )
        yield Episode(known, known, message)


def bad_quotes(history: History) -> Iterator[Episode]:
    series = history.series
    for column, start, end in series.bad_quotes if isinstance(series, YieldIndex) else ():
        message = (
            f"The {column} quoted on {iso_date(start)} is too high to be real, and is not used."
        )
        yield Episode(start, end, message)


def erratic_spells(history: History) -> Iterator[Episode]:
    times = history.series.times
    for each in history.moves_of("noise"):
        end = int(times[each.calm]) if each.calm < len(times) else None
        message = (
            f"The virtual price is erratic: from {iso_date(times[each.start])} it swings up and "
            "down, as a real pool's does not. Check where the data came from."
        )
        yield Episode(int(times[each.found]), end, message)

    moved = times[[each.end for each in history.current_moves if each.kind in FLAGGED_FOR]]
    moved = moved[np.unique(moved // DAY, return_index=True)[1]]
    later, earlier = moved[ERRATIC_DAYS - 1 :], moved[: 1 - ERRATIC_DAYS]
    crowded = later[later - earlier <= MONTH]
    for first, last in clusters(crowded, MONTH):
        message = (
            f"The virtual price is erratic: by {iso_date(crowded[first])} it had jumped or "
            f"fallen on {ERRATIC_DAYS} days within a month, as it does in a nearly empty pool."
        )
        yield Episode(int(crowded[first]), int(crowded[last]) + MONTH, message)


def no_fees(history: History) -> Iterator[Episode]:
    """Only a current flat spell counts: one that ended was a wait for a harvest."""
    times = history.series.times
    updates = times[np.diff(history.cleaned.logs, prepend=np.nan) != 0]
    wait = max(IDLE, 2 * min(np.diff(updates[-3:]), default=0))
    if (row := np.searchsorted(times, updates[-1] + wait)) < len(times):
        message = f"The virtual price has earned nothing since {iso_date(updates[-1])}."
        yield Episode(int(times[row]), None, message)


def _change(series: Series, start: int, end: int) -> str:
    before, after = series.values[[start, end]].tolist()
    if after > 10 * before:
        return f"rose {after / before:.3g}-fold"
    return f"{'rose' if after > before else 'fell'} {abs(after / before - 1):.2%}"
