"""Array types, and arithmetic in which NaN is a blank."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def finite(value: Floats | float) -> float | None:
    return float(value) if math.isfinite(value) else None


def ratio(top: Floats | float, bottom: Floats | Ints | float) -> Floats:
    """NaN where `bottom` is zero."""
    return top / np.where(bottom == 0, np.nan, bottom)


def known_sum(terms: Sequence[Floats]) -> Floats:
    """NaN only where every term is."""
    return np.where(np.isnan(terms).all(axis=0), np.nan, np.nansum(terms, axis=0))


def known_mean(table: Floats, weights: Floats | None = None) -> Floats:
    """The weighted mean of each row's known entries."""
    known = ~np.isnan(table)
    weights = np.ones(table.shape[1]) if weights is None else weights
    return ratio(
        np.einsum("ij,j->i", np.where(known, table, 0), weights),
        np.einsum("ij,j->i", known.astype(np.float64), weights),
    )


def known_median(table: Floats | Ints) -> Floats:
    """The median of each row's known entries. np.nanmedian is several times slower."""
    ordered, rows = np.sort(table, axis=1), np.arange(len(table))
    count = (~np.isnan(table)).sum(axis=1)
    return (ordered[rows, (count - 1) // 2] + ordered[rows, count // 2]) / 2


def trimmed_mean(table: Floats, weights: Floats, trim: float) -> Floats:
    """The weighted mean of each row's known entries, less `trim` of the weight at either end."""
    order = np.argsort(table, axis=1)
    passed = np.take_along_axis(weights * ~np.isnan(table), order, axis=1).cumsum(axis=1)
    kept = np.diff(np.clip(ratio(passed, passed[:, -1:]), trim, 1 - trim), axis=1, prepend=trim)
    return np.nansum(kept * np.take_along_axis(table, order, axis=1), axis=1) / (1 - 2 * trim)
