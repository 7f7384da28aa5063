"""The table in which forecasts are kept beside what happened."""

import io
from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.design import Design, Fold
from app.forecasting.data.series import Series, Table

COLUMNS = np.dtype(
    [
        ("origin", "<i8"),
        ("known_at", "<i8"),  # When the last observation behind `actual` was made.
        ("fold", "<i2"),
        ("tested", "?"),  # False for a validation row.
        ("last", "<f8"),  # The price at the origin.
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
    ]
)


def tabulate(design: Design, at: Ints, forecast: Floats) -> Table:
    table, origins = np.zeros(len(at), COLUMNS), design.origins[at]
    table["origin"], table["known_at"] = origins, design.known_at[at]
    table["last"], table["scale"] = design.last[at], design.scale[at]
    table["previous"] = design.look_back(partial(Series.growth, span=design.horizon), origins)
    table["actual"], table["forecast"] = design.growth[at], forecast
    return table


def tabulate_fold(design: Design, fold: Fold, at: Ints, forecast: Floats) -> Table:
    table = tabulate(design, at, forecast)
    table["fold"], table["tested"] = fold.number, table["origin"] >= fold.start
    table["low"], table["high"] = fold.price_range
    return table


def join_folds(folds: Sequence[Table]) -> Table:
    """One out-of-sample row per origin: the first fold's validation, then every test row."""
    return np.concatenate([folds[0], *(each[each["tested"]] for each in folds[1:])])


def tested(table: Table) -> Table:
    """The rows that are scored."""
    return table[table["tested"] & ~table["misread"]]


def aligned(tables: Sequence[Table]) -> list[Table]:
    """Several models' predictions for one series, cut to the origins that all of them have."""
    shared = reduce(np.intersect1d, (table["origin"] for table in tables))
    return [table[np.searchsorted(table["origin"], shared)] for table in tables]


def average(weights: Floats, growths: Floats) -> Floats:
    """The log growth of the weighted mean price. `growths` has one row per model."""
    return np.log1p(weights @ np.expm1(growths))


def averaged(weights: Floats, tables: Sequence[Table]) -> Table:
    """The predictions that the weighted mean of these models would have made."""
    members = aligned(tables)
    mixed = members[0].copy()
    mixed["forecast"] = average(weights, np.array([each["forecast"] for each in members]))
    return mixed


def to_bytes(table: Table) -> bytes:
    np.save(buffer := io.BytesIO(), table, allow_pickle=False)
    return buffer.getvalue()


def from_bytes(data: bytes) -> Table:
    """Columns that an earlier release did not store are 0, and its means are unknown."""
    stored = np.load(io.BytesIO(data), allow_pickle=False)
    table = np.zeros(len(stored), COLUMNS)
    table["expected"] = np.nan
    table[list(stored.dtype.names)] = stored
    return table
