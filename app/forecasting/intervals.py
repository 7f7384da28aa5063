"""Prediction intervals: rolling quantiles of past out-of-sample errors, scaled by volatility.

This is normalised conformal prediction on a moving window. Time series are not exchangeable, so
coverage holds on average and is not guaranteed.
"""

from bisect import bisect_left, insort
from math import log

import numpy as np

from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.predictions import Predictions
from app.forecasting.evaluation.metrics import ROUNDING
from app.forecasting.total_yield.distribution import Distribution

DEFAULT_LEVEL = 0.9
MAX_ERRORS = 1_000
MIN_ERRORS = 4
INDEPENDENT_ERRORS_PER_HORIZON = 3  # At most, however many targets overlap.
# The expected size of growth, as weights on three columns of a prediction.
SIZE_WEIGHTS = {"scale": 0.5, "forecast": 0.4, "previous": 0.1}
# Volatility is the recent mean error over the long-run one. Windows are in horizons.
RECENT_WINDOWS = (2, 5, 14)  # They overlap, so the newest errors count three times.
LONG_WINDOW = 120
MAX_RELATIVE_ERROR = 2  # So that one burst does not set the volatility.
VOLATILITY_EXPONENT = 0.6


def bounds(
    past: Predictions, rows: Predictions, level: float = DEFAULT_LEVEL
) -> tuple[Floats, Floats]:
    """Lower and upper log growth for `rows`, from the errors in `past` known at each origin.

    `past` is in order of `known_at`. Of `rows`, only origin, scale, previous and forecast count,
    or for total yield, which has a distribution of its own, origin, forecast, spread and may_lose.
    """
    if rows["spread"].any():
        own, tail = Distribution.of(past, rows), (1 - level) / 2
        return own.quantile(tail), own.quantile(1 - tail)
    horizon, overlap = 0, 1
    if len(past):
        horizon = int(past["known_at"][0] - past["origin"][0])
        overlap = int(np.count_nonzero(past["origin"] < past["known_at"][0]))
    # Errors from inside a flat spell are all zero, and would make later intervals too narrow.
    moved = np.abs(past["previous"]) + np.abs(past["actual"]) > ROUNDING
    past = past[moved & (past["scale"] > 0)]
    errors = past["actual"] - past["forecast"]
    relative = np.minimum(np.abs(errors) / _growth_size(past), MAX_RELATIVE_ERROR)

    def error_size(each: Predictions) -> Floats:
        volatility = _volatility(relative, past["known_at"], each["origin"], horizon, overlap)
        return _growth_size(each) * volatility**VOLATILITY_EXPONENT

    known = np.searchsorted(past["known_at"], rows["origin"], side="right")
    block = max(overlap / INDEPENDENT_ERRORS_PER_HORIZON, 1)
    below, above = _quantiles(errors / error_size(past), known, (1 - level) / 2, block)
    forecast, size = rows["forecast"], error_size(rows)
    return forecast + np.minimum(below, 0) * size, forecast + np.maximum(above, 0) * size


def _growth_size(rows: Predictions) -> Floats:
    return np.sum([weight * np.abs(rows[name]) for name, weight in SIZE_WEIGHTS.items()], axis=0)


def _volatility(
    errors: Floats, known_at: Ints, origins: Ints, horizon: int, overlap: int
) -> Floats:
    """Shrunk towards 1, as if each recent window held one more horizon of usual errors."""
    totals = np.insert(errors.cumsum(), 0, 0)
    ages = horizon * np.array([0, LONG_WINDOW, *RECENT_WINDOWS])[:, None]
    ends = np.searchsorted(known_at, origins - ages, side="right")
    sums, counts = totals[ends[0]] - totals[ends[1:]], ends[0] - ends[1:]
    usual = sums[0] / np.maximum(counts[0], 1) + 1e-6
    prior_count = len(RECENT_WINDOWS) * overlap
    return (sums[1:].sum(axis=0) / usual + prior_count) / (counts[1:].sum(axis=0) + prior_count)


def _quantiles(scores: Floats, known: Ints, tail: float, block: float) -> Floats:
    """Both tails' quantiles of the newest scores among the first `known`, for each of `known`."""
    counts, places = np.unique(known, return_inverse=True)
    values: list[float] = scores.tolist()
    seen = int(counts[0]) if len(counts) else 0
    ordered = sorted(values[max(seen - MAX_ERRORS, 0) : seen])
    found = []
    for count in counts.tolist():
        for newest in range(seen, count):
            insort(ordered, values[newest])
            if newest >= MAX_ERRORS:
                del ordered[bisect_left(ordered, values[newest - MAX_ERRORS])]
        seen = count
        found.append(_tails(ordered, tail, block))
    return np.reshape(found, (-1, 2))[places].T


def _tails(ordered: list[float], tail: float, block: float) -> tuple[float, float]:
    """Every `block` scores count as one independent score."""
    count = len(ordered) / block
    if count < MIN_ERRORS:  # A wide guess: errors as large as growth itself, or as those seen.
        margin = max(map(abs, [1.0, *ordered[:1], *ordered[-1:]])) * -log(2 * tail)
        return -margin, margin
    # A new score falls below the k-th of n with probability k / (n + 1).
    rank = tail * (count + 1)
    if rank >= 1:
        place = (rank - 0.5) * block + 0.5
        inner, part = int(place), place % 1
        return (
            ordered[inner - 1] + part * (ordered[inner] - ordered[inner - 1]),
            ordered[-inner] + part * (ordered[-inner - 1] - ordered[-inner]),
        )
    # Too few scores for this level: go beyond the extremes, along a heavy tail.
    margin = (ordered[-1] - ordered[0]) / log(count + 1) * (rank**-0.5 - 1)
    return ordered[0] - margin, ordered[-1] + margin
