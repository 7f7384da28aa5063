"""Whether two sets of rows can belong to one series.

Merged by time, the rows of two different series zigzag: the price steps away wherever one set takes
over from the other, and back where it ends. A loss or a jump is one step, and a bad reading is one
such detour, so neither counts as disagreement.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.series import Series
from app.forecasting.targets import Kind, Target
from app.times import DAY, YEAR, iso

MIN_ROWS = 3
"""Fewer rows could all be bad readings."""
MAX_ROWS = 100_000
"""Longer sets are thinned, to bound the memory."""
WINDOW_RUNS = {"pool": 30, "coin": 365}  # Vendors of a coin's price can differ for months.
BLOCK_STEPS = 24
MIN_STEPS = 10
FEWEST_DECIMALS = {"pool": 3, "coin": 1}
VENDOR_SPREAD = {"pool": 1e-7, "coin": 0.01}

PLAUSIBLE_FACTOR = 5
PLAUSIBLE_YEARLY_LOG_MOVE = {"pool": 0.3, "coin": 6.0}
LARGEST_POOL_EVENT = 75
NEIGHBOURS = 3

QUOTE_TOLERANCES = {"tvl": (1.5, 0), "base_apy_pct": (2, 0.25), "reward_apr_pct": (3, 1)}
"""A factor and a margin. They are wide, since vendors sample and count these differently."""
MIN_SHARED_DAYS = 7


@dataclass(frozen=True)
class Disagreement:
    """One time at which the two sets disagree."""

    time: int
    stored: float
    given: float
    in_scale: bool

    def __str__(self) -> str:
        return f"{self.given:.9g} at {iso(self.time)}, where about {self.stored:.9g} is stored"


def disagreement(stored: pd.DataFrame, new: pd.DataFrame, target: Target) -> Disagreement | None:
    old, given = (Series.from_frame("", target, each) for each in (stored, new))
    if not (len(old.times) and len(given.times)):
        return None
    rescaled = _find_rescaling(old, given)
    time = _find_zigzag(old, given) if rescaled is None else rescaled
    if time is None:
        return None
    before, value = (each.values[np.abs(each.times - time).argmin()] for each in (old, given))
    return Disagreement(time, before, value, in_scale=rescaled is not None)


def differing_quotes(stored: pd.DataFrame, new: pd.DataFrame) -> str | None:
    """For yields with no price: a figure whose usual size differs on the days that both have."""
    if stored.empty or not new["value"].hasnans:
        return None
    for name, (factor, margin) in QUOTE_TOLERANCES.items():
        if name not in stored or name not in new:
            continue
        daily = [each[name].groupby(each["time"] // DAY).last() for each in (stored, new)]
        shared = pd.concat(daily, axis="columns").dropna()
        held, given = shared.median()
        if len(shared) >= MIN_SHARED_DAYS and max(held, given) > factor * min(held, given) + margin:
            return f"the file's usual {name} is {given:.4g} on days when {held:.4g} is stored"
    return None


def _find_rescaling(old: Series, given: Series) -> int | None:
    """The new time nearest to the stored ones, if no two rows near it have the same scale."""
    nearest = np.searchsorted((old.times[1:] + old.times[:-1]) // 2, given.times)
    rows = np.argsort(np.abs(old.times[nearest] - given.times), kind="stable")[:NEIGHBOURS, None]
    around = (nearest[rows] + np.arange(1 - NEIGHBOURS, NEIGHBOURS)).clip(0, len(old.times) - 1)
    apart = np.abs(np.log(given.values[rows]) - np.log(old.values[around]))
    years = np.abs(given.times[rows] - old.times[around]) / YEAR
    growth = PLAUSIBLE_YEARLY_LOG_MOVE[old.target.kind] * np.sqrt(years)
    rescaled = apart > np.log(PLAUSIBLE_FACTOR) + growth
    if old.target.is_yield:  # A pool can collapse, but hardly by just a power of ten.
        from_power = np.abs(apart - np.log(10) * np.round(apart / np.log(10)))
        rescaled &= (from_power < 0.1 + growth) | (apart > np.log(LARGEST_POOL_EVENT))
    return int(given.times[rows[0, 0]]) if rescaled.all() else None


def _find_zigzag(old: Series, given: Series) -> int | None:
    """A new time amid runs that are mostly detours. A run is consecutive rows of one set."""
    if min(len(old.times), len(given.times)) < MIN_ROWS:
        return None
    old, given = _around(old, given), _around(given, old)
    times = np.concatenate([old.times, given.times])
    order = np.argsort(times, kind="stable")
    switches = np.flatnonzero(np.diff(order >= len(old.times)))
    edges = order[np.stack([switches, switches + 1])]  # The rows on both sides of each switch.
    values = np.concatenate([old.values, given.values])[edges]
    sizes = _detours(np.log(values[1]) - np.log(values[0]))  # One for each enclosed run.
    if not sizes.any():
        return None

    times = times[edges]
    waits, rounding = times[1] - times[0], _rounding(values, old.target.kind).max(axis=0)
    waits, rounding = (np.maximum(each[:-1], each[1:]) for each in (waits, rounding))
    window = min(len(sizes), WINDOW_RUNS[old.target.kind])
    margin = 1 + 6 / window  # The fewer the runs, the more each must stand out.
    detours = sizes > margin * (_tolerance(old, given, times[0, 1:], waits) + rounding)
    if window == 1:
        # It could be a bad reading or, with rows missing beside it, a loss and a recovery.
        contiguous = waits[0] <= max(DAY, 3 * min(old.spacing, given.spacing))
        detours &= contiguous and switches[1] - switches[0] >= MIN_ROWS
    counts = np.convolve(detours, np.ones(window), "valid")
    if counts.max() <= window / 2:
        return None
    start = int(counts.argmax())
    switch = start + detours[start:].argmax()
    return int(times[edges[:, switch].argmax(), switch])


def _around(series: Series, other: Series) -> Series:
    """The rows within the other's period, and enough beside it to show how they move."""
    first, last = np.searchsorted(series.times, other.times[[0, -1]])
    stride = (last - first) // MAX_ROWS + 1
    rows = slice(max(first - 2 * BLOCK_STEPS, 0), last + 2 * BLOCK_STEPS, stride)
    return Series("", series.target, series.times[rows], series.values[rows])


def _detours(steps: Floats) -> Floats:
    """For each two steps in a row, how far the price goes and about comes back, or else 0."""
    smaller = np.minimum(np.abs(steps[:-1]), np.abs(steps[1:]))
    # Over one long run, two series may drift a good way further apart.
    leeway = 10 if len(smaller) == 1 else 1
    opposite = steps[:-1] * steps[1:] < 0
    return np.where(opposite & (np.abs(steps[:-1] + steps[1:]) < leeway * smaller), smaller, 0)


def _tolerance(old: Series, given: Series, times: Ints, waits: Ints) -> Floats:
    """How large a detour one series could make at each time, judged by the calmer set."""
    both = (old, given)
    # A daily file may stamp a value at either end of its day.
    span = min(DAY, max(each.spacing for each in both))
    usual = [
        _usual_move(each, span, times) * np.sqrt(np.maximum(waits / max(span, each.spacing), 1))
        for each in both
        if len(each.times) > MIN_STEPS
    ]
    largest = max(np.abs(np.diff(each.logs)).max() for each in both)
    moves = np.min(usual, axis=0) if usual else np.full(len(times), 2 * largest)
    if len(times) < MIN_STEPS:  # So few runs may be just an erratic spell in one of the sets.
        moves = np.maximum(moves, max(np.median(_reversals(np.diff(s.logs))) for s in both))
    return moves + VENDOR_SPREAD[old.target.kind]


def _usual_move(series: Series, span: int, times: Ints) -> Floats:
    """Near each time, a large step of the series' own, with more for one that goes both ways."""
    lag = min(max(round(span / series.spacing), 1), len(series.times) // MIN_STEPS)
    steps = np.diff(series.logs[::lag])
    reversals = _reversals(steps)
    size = min(BLOCK_STEPS, len(reversals))
    starts = np.append(np.arange(0, len(reversals) - size, size), len(reversals) - size)
    blocks = starts[:, None] + np.arange(size)
    step, reversal = (np.quantile(np.abs(x)[blocks], 0.75, axis=1) for x in (steps, reversals))
    block = np.searchsorted(series.times[::lag][starts], times, side="right") - 1
    return (step + 2 * reversal)[np.maximum(block, 0)]


def _reversals(steps: Floats) -> Floats:
    return np.where(steps[:-1] * steps[1:] < 0, np.abs(steps[1:]), 0)


def _rounding(values: Floats, kind: Kind) -> Floats:
    """Each value's relative error, if it was saved with few decimals."""
    errors = np.zeros(values.shape)
    for decimals in range(7, FEWEST_DECIMALS[kind] - 1, -1):
        errors[np.isclose(values.round(decimals), values, rtol=1e-12, atol=0)] = 10.0**-decimals
    return errors / values
