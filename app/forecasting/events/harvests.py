"""Yield that is paid in steps as large as a jump, but regularly."""

import numpy as np

from app.forecasting.series import DAY, YEAR, Floats, Ints

LOOK_BACK = 100 * DAY
SIZE_FACTOR = 2.5  # How far one harvest's size may be from another's.
RATE_FACTOR = 1.5  # How far its rate may exceed the upper quartile of the others'.
WAIT_FACTOR = 2.2  # How far the wait for it may exceed the usual one.
HIGHEST_RATE = np.log(2) / YEAR  # Steps that pay more than 100% a year are never harvests.


def harvests(times: Ints, earlier_steps: Floats, size: float) -> list[int]:
    """The rows of the regular run that ends with a rise of `size` at the last of `times`.

    Empty if there is no such run. It takes three rises, or two with a flat price between them.
    """
    newest = len(times) - 1
    first = int(np.searchsorted(times, times[-1] - LOOK_BACK))
    steps = earlier_steps[first:]
    alike = np.flatnonzero((steps > size / SIZE_FACTOR) & (steps < size * SIZE_FACTOR))
    rows, sizes = np.append(first + 1 + alike, newest), np.append(steps[alike], size)
    if len(rows) < 2:
        return []

    waits = np.diff(times[rows])
    quartile = np.quantile(sizes[1:] / waits, 0.75, method="lower")
    highest = min(RATE_FACTOR * quartile, HIGHEST_RATE)
    run = [int(rows[0])]
    for row, each in zip(rows[1:].tolist(), sizes[1:], strict=True):
        if each <= highest * (times[row] - times[run[-1]]):
            run.append(row)

    between = earlier_steps[run[0] :]
    enough = len(run) > 2 or (len(between) > 0 and not between.any())
    on_time = waits[-1] <= WAIT_FACTOR * np.quantile(waits, 0.5, method="lower")
    return run if run[-1] == newest and enough and on_time else []
