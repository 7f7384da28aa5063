"""Choose a table's rows of data, share them among its series, and put each series in order."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from app.errors import Invalid
from app.forecasting.arrays import Floats, Ints, Mask
from app.forecasting.data.series import QUOTES
from app.remedies import set_option
from app.sources.files import limits, timezones
from app.sources.files.column_mapping import ColumnMapping
from app.sources.files.raw_table import NO_ROWS, Column, quote
from app.times import iso


def data_rows(mapping: ColumnMapping) -> tuple[Ints, Column]:
    """The rows that are neither blank nor a final totals row, and their time column."""
    rates = (rate.column for rate in mapping.rates if rate.has_stored_name or not mapping.priced)
    readings = (*mapping.prices, *rates)
    rows = np.flatnonzero(~np.all([each.blank for each in (mapping.time, *readings)], axis=0))
    if (time := mapping.time).take(rows[-1:]).matches("((grand )?totals?|sum|average):?").any():
        rows = rows[:-1]
    if not len(rows):
        raise Invalid(NO_ROWS)
    if mapping.clock:
        joined = pc.binary_join_element_wise(time.text, mapping.clock.text, " ")
        time = replace(time, name=f"{time.name} + {mapping.clock.name}", cells=joined)
    return rows, time.take(rows)


def split_series(labels: Column) -> dict[str, Ints]:
    """The rows of each series. Labels ignore letter case, and keep their first spelling."""
    codes = pc.utf8_lower(labels.text).combine_chunks().dictionary_encode().indices.to_numpy()
    limits.check_limit(limits.MAX_SERIES, codes.max() + 1, "series")
    if codes.max() <= labels.blank.any():
        return {labels.text[int(labels.blank.argmin())].as_py(): np.arange(len(codes))}
    labels.refuse(labels.blank, "leaves the row without a series. Fill it in.")
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return {labels.text[int(rows[0])].as_py(): rows for rows in groups}


def series_frame(
    cells: Mapping[str, np.ndarray], price: Column, blanks: str, local: Mask, fix: str
) -> tuple[pd.DataFrame, int]:
    """One series' frame, sorted by time, and how many rows had neither a price nor a quote.

    A missing price that does not match `blanks` is refused, with `fix` as the remedy.
    """
    times, priced = cells["time"], cells["value"] > 0
    quotes = [name for name in cells if name in QUOTES]
    readings = {"value": np.where(priced, cells["value"], np.nan)} | {n: cells[n] for n in quotes}
    ordered = np.argsort(times, kind="stable")
    kept = ordered[~np.all([np.isnan(each) for each in readings.values()], axis=0)[ordered]]
    if not len(kept):
        series = f"the series that starts at {price.locate(ordered[0])}"
        if quotes:
            raise Invalid(f"There is no rate or price for {series}. Fill in or remove its rows.")
        cause = f"Column {quote(price.name)} has no price above 0 for {series}"
        raise Invalid(
            f"{cause}. Remove its rows, or choose another column.", set_option("value_column")
        )
    if priced.any():
        why = "is not a price: only readings before a series' first price may be 0 or blank."
        price.refuse(~priced & (times >= times[priced].min()), f"{why} {fix}", blanks)
    frame = pd.DataFrame({n: each[kept] for n, each in {**cells, **readings}.items()}, copy=False)
    if (np.diff(times[kept]) == 0).any():
        for name, values in readings.items():
            _refuse_conflict(name, values, times, kept[~np.isnan(values[kept])], price, local)
        # Keep the larger value, so that row order does not matter and a blank never wins.
        frame = frame.groupby("time", as_index=False).max()
    return frame, len(times) - len(kept)


def _refuse_conflict(
    name: str, values: Floats, times: Ints, rows: Ints, column: Column, local: Mask
) -> None:
    """Refuse two readings for one time among `rows`, which are in order of time."""
    for at in np.flatnonzero((np.diff(times[rows]) == 0) & (np.diff(values[rows]) != 0))[:1]:
        first, second = rows[at], rows[at + 1]
        fix = "Remove one or, if the file holds several series, say which column names them."
        option = "series_column"
        if local[first] and timezones.is_ambiguous_in_any_zone(times[first]):
            fix = (
                "A clock change repeats that hour, as clocks go back. If the times are local, "
                "give their zone, as in Europe/Berlin. If not, remove one of the rows."
            )
            option = "timezone"
        what = "values" if name == "value" else f"values of {name}"
        raise Invalid(
            f"There are two {what} for {iso(times[first])}: {values[first]} at "
            f"{column.locate(first)} and {values[second]} at {column.locate(second)}. {fix}",
            set_option(option),
        )
