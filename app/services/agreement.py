"""Whether two sets of rows can belong to one series.

Merged by time, the rows of two different series zigzag: the price steps away wherever one set takes
over from the other, and back where it ends. A loss or a jump is one step, and a bad reading is one
such detour, so neither counts as disagreement.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.forecasting.series import DAY, YEAR, Floats, Ints, Kind, Series, iso

MIN_ROWS = 3
"""Fewer rows could all be bad readings."""
WINDOW_RUNS = {"pool": 30, "coin": 365}  # Vendors of a coin's price can differ for months.
BLOCK_STEPS = 24
MIN_STEPS = 10
VENDOR_SPREAD = {"pool": 1e-7, "coin": 0.01}

PLAUSIBLE_FACTOR = 5
PLAUSIBLE_YEARLY_LOG_GROWTH = {"pool": 0.3, "coin": 3.0}
LARGEST_POOL_EVENT = 75
NEIGHBOURS = 3


@dataclass(frozen=True)
class Disagreement:
    """One example of it."""

    time: int
    stored: float
    given: float
    in_scale: bool

    def __str__(self) -> str:
        return f"{self.given:.9g} at {iso(self.time)}, where about {self.stored:.9g} is stored"


def disagreement(stored: pd.DataFrame, new: pd.DataFrame, kind: Kind) -> Disagreement | None:
    if stored.empty or new.empty:
        return None
    held, given = (Series.from_frame("", kind, each) for each in (stored, new))
    rescaled = _find_rescaling(held, given)
    time = _find_zigzag(held, given) if rescaled is None else rescaled
    if time is None:
        return None
    old, value = (each.values[np.abs(each.times - time).argmin()] for each in (held, given))
    return Disagreement(time, old, value, in_scale=rescaled is not None)


def _find_rescaling(held: Series, given: Series) -> int | None:
    """The new time nearest to the stored ones, if no two rows near it have the same scale."""
    nearest = np.searchsorted((held.times[1:] + held.times[:-1]) // 2, given.times)
    rows = np.argsort(np.abs(held.times[nearest] - given.times), kind="stable")[:NEIGHBOURS, None]
    around = (nearest[rows] + np.arange(1 - NEIGHBOURS, NEIGHBOURS)).clip(0, len(held.times) - 1)
    apart = np.abs(np.log(given.values[rows]) - np.log(held.values[around]))
    years = np.abs(given.times[rows] - held.times[around]) / YEAR
    growth = PLAUSIBLE_YEARLY_LOG_GROWTH[held.kind] * years
    rescaled = apart > np.log(PLAUSIBLE_FACTOR) + growth
    if held.kind == "pool":  # A pool can collapse, but hardly by just a power of ten.
        from_power = np.abs(apart - np.log(10) * np.round(apart / np.log(10)))
        rescaled &= (from_power < 0.1 + growth) | (apart > np.log(LARGEST_POOL_EVENT))
    return int(given.times[rows[0, 0]]) if rescaled.all() else None


def _find_zigzag(held: Series, given: Series) -> int | None:
    """A new time amid runs that are mostly detours. A run is consecutive rows of one set."""
    if min(len(held.times), len(given.times)) < MIN_ROWS:
        return None
    held, given = _around(held, given), _around(given, held)
    times = np.concatenate([held.times, given.times])
    order = np.argsort(times, kind="stable")
    switches = np.flatnonzero(np.diff(order >= len(held.times)))
    steps = np.diff(np.concatenate([held.logs, given.logs])[order])[switches]
    sizes = _detours(steps)  # One for each run that has the other set on both sides.
    if not sizes.any():
        return None

    times = times[order]
    waits = times[switches + 1] - times[switches]
    waits = np.maximum(waits[:-1], waits[1:])
    window = min(len(sizes), WINDOW_RUNS[held.kind])
    caution = 1 + 6 / window  # The fewer the runs, the more each must stand out.
    detours = sizes > caution * _tolerance(held, given, times[switches[1:]], waits)
    if window == 1:
        # It could be a bad reading or, with rows missing beside it, a loss and a recovery.
        flush = waits[0] <= max(DAY, 3 * min(held.spacing, given.spacing))
        detours &= flush and switches[1] - switches[0] >= MIN_ROWS
    counts = np.convolve(detours, np.ones(window), "valid")
    if counts.max() <= window / 2:
        return None
    start = int(counts.argmax())
    switch = switches[start + detours[start:].argmax()]
    return int(times[switch + (order[switch] < len(held.times))])


def _around(series: Series, other: Series) -> Series:
    """The rows within the other's period, and enough beside it to show how they move."""
    first, last = np.searchsorted(series.times, other.times[[0, -1]])
    rows = slice(max(first - 2 * BLOCK_STEPS, 0), last + 2 * BLOCK_STEPS)
    return Series("", series.kind, series.times[rows], series.values[rows])


def _detours(steps: Floats) -> Floats:
    """For each two steps in a row, how far the price goes and about comes back, or else 0."""
    smaller = np.minimum(np.abs(steps[:-1]), np.abs(steps[1:]))
    return np.where(np.abs(steps[:-1] + steps[1:]) < smaller, smaller, 0)


def _tolerance(held: Series, given: Series, times: Ints, waits: Ints) -> Floats:
    """How large a detour one series could make at each time, judged by the calmer set."""
    both = (held, given)
    # A daily file may stamp a value at either end of its day.
    span = min(DAY, max(each.spacing for each in both))
    usual = [
        _usual_move(each, span, times) * np.sqrt(np.maximum(waits / max(span, each.spacing), 1))
        for each in both
        if len(each.times) > MIN_STEPS
    ]
    largest = max(np.abs(np.diff(each.logs)).max() for each in both)
    moves = np.min(usual, axis=0) if usual else np.full(len(times), 2 * largest)
    return moves + VENDOR_SPREAD[held.kind] + max(map(_rounding, both))


def _usual_move(series: Series, span: int, times: Ints) -> Floats:
    """Near each time, a large step of the series' own, with more for one that goes both ways."""
    lag = min(max(round(span / series.spacing), 1), len(series.times) // MIN_STEPS)
    steps = np.diff(series.logs[::lag])
    reversals = np.where(steps[:-1] * steps[1:] < 0, np.abs(steps[1:]), 0)
    size = min(BLOCK_STEPS, len(reversals))
    starts = np.append(np.arange(0, len(reversals) - size, size), len(reversals) - size)
    blocks = starts[:, None] + np.arange(size)
    step, reversal = (np.quantile(np.abs(x)[blocks], 0.75, axis=1) for x in (steps, reversals))
    block = np.searchsorted(series.times[::lag][starts], times, side="right") - 1
    return (step + 2 * reversal)[np.maximum(block, 0)]


def _rounding(series: Series) -> float:
    """The relative error of values that were saved with few decimals."""
    sample = series.values[:: len(series.values) // 100 + 1]
    for decimals in range(3, 8):
        if np.allclose(sample.round(decimals), sample, rtol=1e-12, atol=0):
            return 10.0**-decimals / float(np.median(sample))
    return 0
