"""The table in which forecasts are kept beside what happened."""

import io
from collections.abc import Sequence
from functools import reduce

import numpy as np

from app.forecasting.design import Design, Fold
from app.forecasting.series import Floats, Ints, Table

COLUMNS = np.dtype(
    [
        ("origin", "<i8"),
        ("known_at", "<i8"),  # When the last observation behind `actual` was made.
        ("fold", "<i2"),
        ("tested", "?"),  # False for a validation row.
        ("last", "<f8"),  # The price at the origin.
        ("low", "<f8"),  # The price's range before the test period.
        ("high", "<f8"),
        ("scale", "<f8"),  # This and the rest are log growth over one horizon.
        ("previous", "<f8"),
        ("actual", "<f8"),
        ("forecast", "<f8"),
    ]
)


def tabulate(design: Design, fold: Fold, at: Ints, forecast: Floats) -> Table:
    table = np.empty(len(at), COLUMNS)
    table["origin"], table["known_at"] = design.origins[at], design.known_at[at]
    table["fold"], table["tested"] = fold.number, design.origins[at] >= fold.start
    table["last"], table["scale"] = design.last[at], design.scale[at]
    table["low"], table["high"] = fold.price_range
    table["previous"] = design.series.growth(design.origins[at], design.horizon)
    table["actual"], table["forecast"] = design.growth[at], forecast
    return table


def join_folds(folds: Sequence[Table]) -> Table:
    """One out-of-sample row per origin: the first fold's validation, then every test row."""
    return np.concatenate([folds[0], *(each[each["tested"]] for each in folds[1:])])


def tested(table: Table) -> Table:
    return table[table["tested"]]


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
    return np.load(io.BytesIO(data), allow_pickle=False)
