"""The table in which forecasts are kept beside what happened."""

import io
from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from app.forecasting.arrays import Floats, Ints

if TYPE_CHECKING:
    from app.forecasting.data.design import Design
    from app.forecasting.data.folds import Fold

Predictions = NDArray[Any]
"""A structured array of `COLUMNS`, which has a fraction of a DataFrame's overhead."""
COLUMNS = np.dtype(
    [
        ("origin", "<i8"),
        ("known_at", "<i8"),  # When the last observation behind `actual` was made.
        ("fold", "<i2"),
        ("tested", "?"),  # False for a validation row.
        ("price", "<f8"),  # At the origin.
        ("low", "<f8"),  # The price's range before the test period.
        ("high", "<f8"),
        ("misread", "?"),  # The origin or the target turned out to be a bad reading.
        ("unranked", "?"),  # An event kept the pool out of the ranking at the origin.
        ("scale", "<f8"),  # This and the rest are log growth over one horizon.
        ("previous", "<f8"),
        ("actual", "<f8"),  # Without losses and jumps, which add up to `one_off`.
        ("one_off", "<f8"),
        ("forecast", "<f8"),  # The median, and then the mean.
        ("expected", "<f8"),
        ("today", "<f8"),  # For total yield only: its growth if today's rates held,
        ("fall_chance", "<f8"),  # and the chance that it comes out well below that.
        ("spread", "<f8"),  # The usual size of its error, which is 0 for any other target.
        ("may_lose", "?"),  # Whether it can be negative.
        ("lower", "<f8"),  # An outside model's own interval. Ours are computed from past errors.
        ("upper", "<f8"),
    ]
)
OPTIONAL = ["expected", "today", "fall_chance", "lower", "upper"]


def tabulate(
    design: "Design", at: Ints, forecast: Floats, fold: "Fold | None" = None
) -> Predictions:
    table, origins = np.zeros(len(at), COLUMNS), design.origins[at]
    table["origin"], table["known_at"] = origins, design.known_at[at]
    table["price"], table["scale"] = design.prices[at], design.scale[at]
    table["previous"], table["actual"] = design.previous[at], design.growth[at]
    table["forecast"], table[OPTIONAL] = forecast, np.nan
    for name, column in design.yield_columns.items():
        table[name] = column[at]
    if fold:
        table["fold"], table["tested"] = fold.number, origins >= fold.start
        table["low"], table["high"] = fold.price_range
    return table


def join_folds(folds: Sequence[Predictions]) -> Predictions:
    """One out-of-sample row per origin: the first fold's validation, then every test row."""
    return np.concatenate([folds[0], *(each[each["tested"]] for each in folds[1:])])


def scored_rows(table: Predictions) -> Predictions:
    return table[table["tested"] & ~table["misread"]]


def expected_or_median(rows: Predictions) -> Floats:
    """Release 0.1.0 stored only the median."""
    return np.where(np.isnan(rows["expected"]), rows["forecast"], rows["expected"])


def given_or(rows: Predictions, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """The rows' own interval if they have one, or else this."""
    return (lower, upper) if np.isnan(rows["lower"]).all() else (rows["lower"], rows["upper"])


def aligned(tables: Sequence[Predictions]) -> list[Predictions]:
    """Several models' predictions for one series, cut to the origins that all of them have."""
    shared = reduce(np.intersect1d, (table["origin"] for table in tables))
    return [table[np.searchsorted(table["origin"], shared)] for table in tables]


def average(weights: Floats | Sequence[float], growths: Floats) -> Floats:
    """The log growth of the weighted mean price. `growths` has one row per model."""
    return np.log1p(np.asarray(weights) @ np.expm1(growths))


def averaged(weights: Sequence[float], tables: Sequence[Predictions]) -> Predictions:
    """The predictions that the weighted mean of these models would have made."""
    first, *_ = tables = aligned(tables)
    blended = first.copy()
    blended["forecast"] = average(weights, np.array([each["forecast"] for each in tables]))
    return blended


def to_bytes(table: Predictions) -> bytes:
    np.save(buffer := io.BytesIO(), table, allow_pickle=False)
    return buffer.getvalue()


def from_bytes(data: bytes) -> Predictions:
    """Release 0.1.0 stored `price` as `last`, and no means. Its other missing columns are 0."""
    stored = np.load(io.BytesIO(data), allow_pickle=False)
    if stored.dtype == COLUMNS:
        return stored
    table = np.zeros(len(stored), COLUMNS)
    table[OPTIONAL] = np.nan
    table[["price" if name == "last" else name for name in stored.dtype.names]] = stored
    return table
