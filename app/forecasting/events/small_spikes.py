"""Bad readings that are too small to pass for a loss or a jump, but are exactly undone."""

import numpy as np

from app.forecasting.arrays import Floats

SMALLEST_SPIKE = 0.0002
CALM_STEPS, STANDS_OUT = 24, 5  # A spike is 5 times the mean of the 24 steps before it.
LEFT_OVER = 0.25  # The share of a spike that the step back may leave.


def find_spikes(steps: Floats, longest: int, cap: float) -> dict[int, int]:
    """By the row that undoes each, the last sound row before it.

    A spike lasts at most `longest` rows. An earlier step counts as `cap` at most.
    """
    if not len(steps) or steps.min() > -SMALLEST_SPIKE * (1 - LEFT_OVER):
        return {}
    totals = np.append(0, np.minimum(np.abs(steps), cap).cumsum())
    rows = np.arange(len(steps))
    since = np.maximum(rows - CALM_STEPS, 0)
    usual = (totals[rows] - totals[since]) / np.maximum(rows - since, 1)
    large = np.abs(steps) > np.maximum(SMALLEST_SPIKE, STANDS_OUT * usual)
    spikes: dict[int, int] = {}
    for length in range(longest, 0, -1):
        away, back = steps[:-length], steps[length:]
        undone = large[:-length] & (np.abs(away + back) < LEFT_OVER * np.abs(away))
        spikes |= {start + length + 1: start for start in np.flatnonzero(undone).tolist()}
    return spikes
