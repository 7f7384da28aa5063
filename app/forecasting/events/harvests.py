"""Yield that is paid in steps as large as a jump, but regularly."""

import numpy as np

from app.forecasting.arrays import Floats, Ints
from app.times import DAY, YEAR

LOOK_BACK = 100 * DAY
SIZE_FACTOR = 2.5  # How far one harvest's size may be from another's.
RATE_FACTOR = 1.5  # How far its rate may exceed the upper quartile of the others'.
RATE_SPREAD, WAIT_SPREAD = 2, 3  # How far each upper quartile may exceed the lower.
HIGHEST_RATE = np.log(2) / YEAR  # Steps that pay more than 100% a year are never harvests.
MIN_HARVESTS = 4  # One fewer will do if the series begins with them, and they are frequent.
FREQUENT = 10 * DAY


def harvests(times: Ints, earlier_steps: Floats, size: float) -> list[int]:
    """The rows of the regular run that a rise of `size` ends at the last of `times`, if any.

    A harvest's rate is its size over the wait since the one before.
    """
    newest = len(times) - 1
    first = int(np.searchsorted(times, times[-1] - LOOK_BACK))
    steps = earlier_steps[first:]
    alike = np.flatnonzero((steps > size / SIZE_FACTOR) & (steps < size * SIZE_FACTOR))
    rows, sizes = np.append(first + 1 + alike, newest), np.append(steps[alike], size)
    waits = np.diff(times[rows])
    if len(waits) < MIN_HARVESTS - 2:
        return []
    (low, high), (short, long) = _quartiles(sizes[1:] / waits), _quartiles(waits)
    if high > RATE_SPREAD * low or long > WAIT_SPREAD * short:
        return []

    run, limit = [int(rows[0])], min(RATE_FACTOR * high, HIGHEST_RATE)
    for row, each in zip(rows[1:].tolist(), sizes[1:], strict=True):
        if each <= limit * (times[row] - times[run[-1]]):
            run.append(row)
    from_the_start = np.diff(times[[0, *run]]).max() <= FREQUENT
    return run if run[-1] == newest and len(run) >= MIN_HARVESTS - from_the_start else []


def _quartiles(values: Floats | Ints) -> Floats:
    """With fewer than five values, the extremes."""
    inner = (len(values) - 1) // 4
    return np.sort(values)[[inner, -1 - inner]].astype(np.float64)
