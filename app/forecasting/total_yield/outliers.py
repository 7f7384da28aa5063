"""The highest rate that may be projected. Nearly empty pools quote thousands of percent."""

import numpy as np

from app.forecasting.arrays import Floats

LIMIT_FACTOR = 3
CREDIBLE_RATE = 0.5  # A year. Up to this, a quote needs no history to be believed.


def third_largest(days: Floats) -> Floats:
    """A size that one or two outliers cannot set. NaN with fewer than three known days."""
    return -np.sort(-np.abs(days), axis=1)[:, 2]


def rate_limit(days: Floats) -> Floats:
    """For a rate that may rightly leap from nothing, as rewards do."""
    return np.fmax(LIMIT_FACTOR * third_largest(days), CREDIBLE_RATE)


def burst_limit(days: Floats) -> Floats:
    """For fees, where a leap is a burst until it has been seen on three days."""
    return np.nan_to_num(LIMIT_FACTOR * third_largest(days), nan=CREDIBLE_RATE)


def discounted(rate: Floats, limit: Floats) -> Floats:
    """The further a quote is above the limit, the less of it is believed."""
    return rate * (limit / np.maximum(rate, limit)) ** 2


def without_bursts(days: Floats) -> Floats:
    """With too few days to show what is usual, one above the limit is likelier to be a fault."""
    limit, few = burst_limit(days)[:, None], np.isnan(third_largest(days))
    kept = days.copy()
    kept[few] = discounted(days[few], limit[few])
    return np.clip(kept, -limit, limit)
