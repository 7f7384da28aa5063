"""Conformal intervals from recent out-of-sample errors, scaled to the current regime."""

from bisect import bisect_left, insort
from math import log

import numpy as np

from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.series import Table
from app.forecasting.evaluation.metrics import ROUNDING

DEFAULT_LEVEL = 0.9
RECENT_ERRORS = 1_000
MIN_ERRORS = 4
LATELY = (2, 5, 14)  # Windows in horizons. All count, so the newest errors count three times.
USUALLY = 120


def bounds(history: Table, rows: Table, level: float = DEFAULT_LEVEL) -> tuple[Floats, Floats]:
    """Lower and upper log growth for `rows`, from the errors in `history` known at each origin.

    `history` is in order of `known_at`. Of `rows`, only origin, scale, previous and forecast count.
    """
    horizon, overlap = 0, 1
    if len(history):
        horizon = int(history["known_at"][0] - history["origin"][0])
        overlap = int(np.count_nonzero(history["origin"] < history["known_at"][0]))
    # Errors from inside a flat spell are all zero, and would promise too much once it ends.
    moved = np.abs(history["previous"]) + np.abs(history["actual"]) > ROUNDING
    history = history[moved & (history["scale"] > 0)]
    errors = history["actual"] - history["forecast"]
    misses = np.minimum(np.abs(errors) / _growth_size(history), 2)  # A burst is one bad day.

    def size_at(each: Table) -> Floats:
        """How large an error to expect, up to a factor."""
        unrest = _unrest(misses, history["known_at"], each["origin"], horizon, overlap)
        return _growth_size(each) * unrest**0.6

    known = np.searchsorted(history["known_at"], rows["origin"], side="right")
    # Targets that overlap share their errors: a horizon holds three independent ones at most.
    below, above = _quantiles(
        errors / size_at(history), known, (1 - level) / 2, max(overlap / 3, 1)
    )
    forecast, size = rows["forecast"], size_at(rows)
    return forecast + np.minimum(below, 0) * size, forecast + np.maximum(above, 0) * size


def _growth_size(rows: Table) -> Floats:
    """Busy days follow busy days."""
    return 0.5 * rows["scale"] + 0.4 * np.abs(rows["forecast"]) + 0.1 * np.abs(rows["previous"])


def _unrest(misses: Floats, known_at: Ints, origins: Ints, horizon: int, overlap: int) -> Floats:
    """The mean of the latest misses over the usual one. It is near 1 if there are few, or none."""
    totals = np.insert(misses.cumsum(), 0, 0)
    ages = horizon * np.array([0, USUALLY, *LATELY])[:, None]
    ends = np.searchsorted(known_at, origins - ages, side="right")
    sums, counts = totals[ends[0]] - totals[ends[1:]], ends[0] - ends[1:]
    usual = sums[0] / np.maximum(counts[0], 1) + 1e-6
    doubt = len(LATELY) * overlap  # As if each window held one more horizon of usual misses.
    return (sums[1:].sum(axis=0) / usual + doubt) / (counts[1:].sum(axis=0) + doubt)


def _quantiles(scores: Floats, known: Ints, tail: float, block: float) -> Floats:
    """Both tails' quantiles of the newest scores among the first `known`, for each of `known`."""
    counts, places = np.unique(known, return_inverse=True)
    values: list[float] = scores.tolist()
    seen = int(counts[0]) if len(counts) else 0
    ordered = sorted(values[max(seen - RECENT_ERRORS, 0) : seen])
    found = []
    for count in counts.tolist():
        for newest in range(seen, count):
            insort(ordered, values[newest])
            if newest >= RECENT_ERRORS:
                del ordered[bisect_left(ordered, values[newest - RECENT_ERRORS])]
        seen = count
        found.append(_tails(ordered, tail, block))
    return np.reshape(found, (-1, 2))[places].T


def _tails(ordered: list[float], tail: float, block: float) -> tuple[float, float]:
    """Every `block` scores count as one independent score."""
    count = len(ordered) / block
    if count < MIN_ERRORS:  # A wide guess: errors as large as growth itself, or as those seen.
        reach = max(map(abs, [1.0, *ordered[:1], *ordered[-1:]])) * -log(2 * tail)
        return -reach, reach
    # A new score falls below the k-th of n with probability k / (n + 1).
    rank = tail * (count + 1)
    if rank >= 1:
        place = (rank - 0.5) * block + 0.5
        inner, part = int(place), place % 1
        return (
            ordered[inner - 1] + part * (ordered[inner] - ordered[inner - 1]),
            ordered[-inner] + part * (ordered[-inner - 1] - ordered[-inner]),
        )
    # Too few scores to reach this level: go beyond the extremes, along a heavy tail.
    reach = (ordered[-1] - ordered[0]) / log(count + 1) * (rank**-0.5 - 1)
    return ordered[0] - reach, ordered[-1] + reach
