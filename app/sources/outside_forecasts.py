"""Read a table of someone else's forecasts, and match it row for row to a benchmark's origins."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from app.errors import Invalid
from app.forecasting.arrays import Floats, Ints
from app.sources.files import column_names, numbers
from app.sources.files.formats import open_table
from app.sources.files.raw_table import Column, RawTable, quote_all
from app.sources.files.read_options import ReadOptions
from app.sources.files.reader import explaining_damage
from app.sources.files.times import parse_times
from app.sources.names import stored_name
from app.times import iso

NAMES = {
    "series": ("series", "uniqueid|itemid|pool|coin"),
    "origin": ("origin", "cutoff"),
    "forecast": ("forecast", "predictions?|yhat"),
    "expected": ("expected",),
    "lower": ("lower",),
    "upper": ("upper",),
}
LAYOUT = "Send the columns series, origin and forecast, and optionally lower and upper."


def read_forecasts(
    data: bytes, origins: Mapping[str, Ints], options: ReadOptions
) -> dict[str, dict[str, Floats]]:
    """By series, each column of prices in the order of its `origins`, which must all be there."""
    named = options.model_copy(update={"time_column": "origin", "value_column": "forecast"})
    with explaining_damage():
        columns = _columns(open_table(data, named), several=len(origins) > 1)
        rows = _matched(columns.pop("series", None), columns.pop("origin"), origins, options)
        mark = options.decimal or numbers.find_decimal([*columns.values()], [], strict=False)
        prices = {name: numbers.parse_numbers(each, mark) for name, each in columns.items()}
        for name, values in prices.items():
            is_price = np.isfinite(values) & (values > 0)
            columns[name].refuse(~is_price, "is not a finite price above 0. Correct the row.")
        if "lower" in prices:
            columns["lower"].refuse(prices["lower"] > prices["upper"], "is above upper. Swap them.")
    ends = np.cumsum([len(each) for each in origins.values()])
    return {
        series: {name: values[own] for name, values in prices.items()}
        for series, own in zip(origins, np.split(rows, ends[:-1]), strict=True)
    }


def _columns(table: RawTable, several: bool) -> dict[str, Column]:
    """By role, without the blank rows and any interval that is blank throughout."""
    found = {}
    for role, patterns in NAMES.items():
        best = [each for each in column_names.best(table.columns, patterns) if not each.blank.all()]
        if len(best) > 1:
            raise Invalid(f"Columns {quote_all([c.name for c in best])} are both the {role}.")
        if best:
            found[role] = best[0]
    needed = ["series"] * several + ["origin", "forecast"]
    needed += ["lower", "upper"] * bool(found.keys() & {"lower", "upper"})
    if missing := [role for role in needed if role not in found]:
        names = quote_all([each.name for each in table.columns])
        raise Invalid(f"No filled column {missing[0]!r} was found among {names}. {LAYOUT}")
    rows = np.flatnonzero(~np.all([each.blank for each in found.values()], axis=0))
    return {role: each.take(rows) for role, each in found.items()}


def _matched(
    series: Column | None, origin: Column, origins: Mapping[str, Ints], options: ReadOptions
) -> Ints:
    """The table's row for each of the origins, series after series."""
    times = parse_times(origin, options.date_order)[0]
    labels = pd.Series(series.text.to_numpy() if series else [*origins] * len(times))
    # A download puts a quote before a name that a spreadsheet would run.
    spelt = {each: stored_name(each) for each in labels.unique()}
    spelt = {k: name if name in origins else name.removeprefix("'") for k, name in spelt.items()}
    given = pd.MultiIndex.from_arrays([labels.map(spelt), times])
    if series:
        unknown = ~given.get_level_values(0).isin([*origins])
        series.refuse(unknown, "is not a series that this benchmark tested. Remove its rows.")
    names = np.repeat([*origins], [len(each) for each in origins.values()])
    wanted_times = np.concatenate([*origins.values()])
    wanted = pd.MultiIndex.from_arrays([names, wanted_times])
    origin.refuse(~given.isin(wanted), "is not a test origin of its series. Remove the row.")
    origin.refuse(given.duplicated(), "is there twice for its series. Send one model at a time.")
    rows = given.get_indexer(wanted)
    if missing := np.flatnonzero(rows < 0).tolist():
        name, time = names[missing[0]], wanted_times[missing[0]]
        before = rows[missing[0] - 1] if missing[0] else None
        place = (
            "the first of them all" if before is None else f"the next after {origin.locate(before)}"
        )
        raise Invalid(
            f"There is no forecast for {name} at {iso(time)}, {place}. {len(missing):,} of the "
            f"{len(rows):,} test origins are missing. Forecast every one."
        )
    return rows
