"""From a file or a frame to observations."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from app.errors import Invalid
from app.forecasting.series import Ints, Kind
from app.sources.files import names
from app.sources.files.formats import open_table
from app.sources.files.formats.columnar import frame_table
from app.sources.files.numbers import find_decimal
from app.sources.files.observations import observe, split_series
from app.sources.files.options import HowRead, ReadOptions
from app.sources.files.roles import Roles, find_roles
from app.sources.files.table import NO_ROWS, Column, Table
from app.sources.files.times import opening_times, parse_times
from app.sources.files.units import RAW_PRICE, read_extras, read_prices


@dataclass(frozen=True, eq=False)
class Reading:
    frames: dict[str, pd.DataFrame]
    """Observations by series label; the one label is "" when no column names the series."""
    skipped: dict[str, int]
    """By the same labels, how many rows had no reading."""
    how: HowRead
    simulated: bool
    """Whether the file says so of itself, as our own downloads do."""
    denominations: dict[str, str]
    """By the same labels, in upper case, for each series whose file gives it one."""


def read_file(data: bytes, kind: Kind, options: ReadOptions) -> Reading:
    """Read CSV, JSON, Parquet or Excel, whichever the content is."""
    with _refusing_damage():
        return _read(open_table(data, options), kind, options)


def read_frame(frame: pd.DataFrame, kind: Kind, options: ReadOptions) -> Reading:
    """Read a frame by the rules for files. Its index counts as a column."""
    with _refusing_damage():
        return _read(frame_table(frame), kind, options)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    """Cells are decoded only when they are needed, so damage can come to light at any step."""
    try:
        yield
    except UnicodeError as error:
        raise Invalid(
            "The file is not UTF-8 text, Parquet or an .xlsx workbook. "
            "Unpack it if it is compressed, or save it as CSV in UTF-8."
        ) from error
    except pa.ArrowException as error:
        raise Invalid("The file is damaged or cut short. Export it again.") from error


def _read(table: Table, kind: Kind, options: ReadOptions) -> Reading:
    if not table.columns or not len(table.columns[0].cells):
        raise Invalid(NO_ROWS)
    roles = find_roles(table, kind, options)
    rows = _data_rows(roles)
    time, value = _time_column(roles).take(rows), roles.value.take(rows)
    optional = {name: column.take(rows) for name, column in roles.extras.items()}

    times, date_order = parse_times(time, options.date_order)
    # Semicolons go with decimal commas, where a coin at 43.210 may be worth thousands.
    doubt = kind == "coin" and table.separator == ";"
    mark = options.decimal or find_decimal([value, *optional.values()], roles.others, doubt)
    values, scale = read_prices(value, kind, mark, options)
    extras, notes = read_extras(optional, kind, mark, raw_prices=scale >= RAW_PRICE)
    if any(names.is_called(column.name, names.OPEN) for column in roles.others):
        stamped, times = times, opening_times(times)
        if times[0] != stamped[0]:
            notes.append("Candles were moved from their closing time to their opening time.")

    frames, skipped, denominations = {}, {}, {}
    units = [each for each in roles.others if names.is_called(each.name, names.DENOMINATION)]
    labels = roles.series.take(rows) if roles.series else None
    for label, members in split_series(labels, len(rows)).items():
        frames[label], skipped[label] = observe(members, times, values, extras, value)
        stated = [each for each in table.stated if each.name == "denomination"]
        if unit := _denomination([each.take(rows[members]) for each in units] + stated):
            denominations[label] = unit
    left_out = [column for name, column in roles.extras.items() if name not in extras]
    how = HowRead(
        format=table.format,
        time_column=time.name,
        value_column=value.name,
        series_column=labels.name if labels else None,
        extra_columns={name: optional[name].name for name in extras},
        ignored_columns=[column.name for column in roles.others + left_out if column.name],
        date_order=date_order,
        decimal=mark,
        scale=scale,
        separator=table.separator,
        sheet=table.sheet,
        notes=notes,
    )
    marks = [c for c in roles.others + table.stated if names.is_called(c.name, names.SIMULATED)]
    simulated = any(each.matches(r"true|yes|1(\.0*)?").any() for each in marks)
    return Reading(frames, skipped, how, simulated, denominations)


def _denomination(columns: list[Column]) -> str | None:
    """The one that all of a series' filled cells agree on."""
    found = {cell for each in columns for cell in pc.unique(each.text).to_pylist()}
    units = {cell.upper() for cell in found if re.fullmatch("[A-Za-z0-9]{1,12}", cell)}
    return units.pop() if len(units) == 1 else None


def _data_rows(roles: Roles) -> Ints:
    """All but the blank rows, and a row of totals at the foot."""
    rows = np.flatnonzero(~(roles.time.blank & roles.value.blank))
    if roles.time.take(rows[-1:]).matches("(grand )?totals?:?|sum").any():
        rows = rows[:-1]
    if not len(rows):
        raise Invalid(NO_ROWS)
    return rows


def _time_column(roles: Roles) -> Column:
    if roles.clock is None:
        return roles.time
    joined = pc.binary_join_element_wise(roles.time.text, roles.clock.text, " ")
    return replace(roles.time, name=f"{roles.time.name} + {roles.clock.name}", cells=joined)
