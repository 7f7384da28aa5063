"""Parsed rows become observations: one frame a series, in time order, each time once."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from app.errors import Invalid
from app.forecasting.series import Floats, Ints, iso
from app.sources.files.limits import MAX_SERIES, at_most
from app.sources.files.table import Column, quote
from app.sources.files.units import NO_READING


def split_series(labels: Column | None, count: int) -> dict[str, Ints]:
    """The rows of each series. Labels ignore letter case, and keep their first spelling."""
    if labels is None:
        return {"": np.arange(count)}
    encoded = pc.utf8_lower(labels.text).combine_chunks().dictionary_encode()
    at_most(MAX_SERIES, len(encoded.dictionary), "series")
    if len(encoded.dictionary) - labels.blank.any() <= 1:
        return {labels.text[int(labels.blank.argmin())].as_py(): np.arange(count)}
    labels.refuse(labels.blank, "leaves the row without a series. Fill it in.")
    codes = encoded.indices.to_numpy()
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return {labels.text[int(rows[0])].as_py(): rows for rows in groups}


def observe(
    rows: Ints, times: Ints, values: Floats, extras: Mapping[str, Floats], source: Column
) -> tuple[pd.DataFrame, int]:
    """One series' frame, and how many of its rows were skipped for having no reading."""
    ordered = rows[np.argsort(times[rows], kind="stable")]
    kept = _with_readings(ordered, times, values, source)
    repeats = np.diff(times[kept]) == 0
    for at in np.flatnonzero(repeats & (np.diff(values[kept]) != 0))[:1]:
        first, second = kept[at], kept[at + 1]
        raise Invalid(
            f"There are two values for {iso(times[first])}: {values[first]} at "
            f"{source.place(first)} and {values[second]} at {source.place(second)}. "
            "Remove one or, if the file holds several series, set series_column."
        )
    columns = {"time": times, "value": values, **extras}
    frame = pd.DataFrame({name: cells[kept] for name, cells in columns.items()}, copy=False)
    if repeats.any():
        # The larger figure, so that row order does not matter and a blank never wins.
        frame = frame.groupby("time", as_index=False).max()
    return frame, len(rows) - len(kept)


def _with_readings(ordered: Ints, times: Ints, values: Floats, source: Column) -> Ints:
    priced = values[ordered] > 0
    if not priced.any():
        raise Invalid(
            f"Column {quote(source.name)} has no price above 0 for the series that starts at "
            f"{source.place(ordered[0])}. Remove its rows, or set value_column."
        )
    late = ordered[~priced & (times[ordered] >= times[ordered[priced.argmax()]])]
    if len(late):
        gaps = source.take(np.sort(late))
        gaps.refuse(
            ~gaps.matches(NO_READING),
            "is not a price: only readings before a series' first price may be 0 or blank. "
            "Correct or remove the row.",
        )
    return ordered[priced]
