"""Parsed rows become observations: one frame a series, in time order, each time once."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from app.errors import Invalid
from app.forecasting.series import Ints, iso
from app.sources.files.limits import MAX_SERIES, at_most
from app.sources.files.table import Column, Mask, quote
from app.sources.files.zones import repeats_somewhere


def split_series(labels: Column) -> dict[str, Ints]:
    """The rows of each series. Labels ignore letter case, and keep their first spelling."""
    codes = pc.utf8_lower(labels.text).combine_chunks().dictionary_encode().indices.to_numpy()
    at_most(MAX_SERIES, codes.max() + 1, "series")
    if codes.max() <= labels.blank.any():
        return {labels.text[int(labels.blank.argmin())].as_py(): np.arange(len(codes))}
    labels.refuse(labels.blank, "leaves the row without a series. Fill it in.")
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return {labels.text[int(rows[0])].as_py(): rows for rows in groups}


def observe(cells: dict[str, Any], source: Column, blanks: str, local: Mask) -> pd.DataFrame:
    """One series' frame, without the rows that have no reading, whose prices match `blanks`."""
    times, values = cells["time"], cells["value"]
    ordered = np.argsort(times, kind="stable")
    kept = ordered[values[ordered] > 0]
    if not len(kept):
        raise Invalid(
            f"Column {quote(source.name)} has no price above 0 for the series that starts at "
            f"{source.place(ordered[0])}. Remove its rows, or set value_column."
        )
    gaps = source.take(np.flatnonzero(~(values > 0) & (times >= times[kept[0]])))
    gaps.refuse(
        ~gaps.matches(blanks),
        "is not a price: only readings before a series' first price may be 0 or blank. "
        "Correct or remove the row.",
    )
    repeats = np.diff(times[kept]) == 0
    for at in np.flatnonzero(repeats & (np.diff(values[kept]) != 0))[:1]:
        first, second = kept[at], kept[at + 1]
        fix = "Remove one or, if the file holds several series, set series_column."
        if local[first] and repeats_somewhere(times[first]):
            fix = (
                "A clock change repeats that hour, as clocks go back. If the times are local, "
                f"set timezone, as in timezone=Europe/Berlin. If not, {fix.lower()}"
            )
        raise Invalid(
            f"There are two values for {iso(times[first])}: {values[first]} at "
            f"{source.place(first)} and {values[second]} at {source.place(second)}. {fix}"
        )
    frame = pd.DataFrame({name: each[kept] for name, each in cells.items()}, copy=False)
    # The larger figure, so that row order does not matter and a blank never wins.
    return frame.groupby("time", as_index=False).max() if repeats.any() else frame
