"""From a file or a frame to observations."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from app.errors import Invalid
from app.forecasting.series import Ints, Kind
from app.sources.files import doubts, names
from app.sources.files.formats import open_table
from app.sources.files.formats.typed import frame_table
from app.sources.files.numbers import find_decimal
from app.sources.files.observations import observe, split_series
from app.sources.files.options import HowRead, ReadOptions
from app.sources.files.roles import Roles, find_roles
from app.sources.files.table import NO_ROWS, Column, Table, listing, quote
from app.sources.files.times import opening_times, parse_times
from app.sources.files.units import BLANKS, NO_READING, RAW_PRICE, read_extras, read_prices
from app.sources.files.zones import find_zone, to_utc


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
    """Read CSV, JSON, Parquet or Excel, plain, zipped or gzipped, whichever the content is."""
    return _refusing_damage(lambda: _Reader(open_table(data, options), kind, options).read())


def read_frame(frame: pd.DataFrame, kind: Kind, options: ReadOptions) -> Reading:
    """Read a frame by the rules for files. Its index counts as a column."""
    return _refusing_damage(lambda: _Reader(frame_table(frame), kind, options).read())


def _refusing_damage(read: Callable[[], Reading]) -> Reading:
    """Cells are decoded only when they are needed, so damage can come to light at any step."""
    try:
        return read()
    except UnicodeError as error:
        raise Invalid(
            "The file is not UTF-8 text, Parquet or an .xlsx workbook, nor a .zip or .gz of one. "
            "Save it as CSV in UTF-8."
        ) from error
    except pa.ArrowException as error:
        raise Invalid("The file is damaged or cut short. Export it again.") from error


class _Reader:
    """Reads the times, which all series share, and then each column of prices."""

    def __init__(self, table: Table, kind: Kind, options: ReadOptions) -> None:
        if not table.columns or not len(table.columns[0].cells):
            raise Invalid(NO_ROWS)
        self.table, self.kind, self.options = table, kind, options
        self.roles = roles = find_roles(table, kind, options)
        self.rows = _data_rows(roles)
        self.time = _time_column(roles).take(self.rows)
        self.times, self.local, date_order = parse_times(self.time, options.date_order)
        self.zone = find_zone(self.time, options.timezone)
        used = [c for price, extras in roles.prices.items() for c in (price, *extras.values())]
        taken = {roles.time, roles.clock, roles.series, *used}
        self.others = [column for column in table.columns if column not in taken]
        # Semicolons go with decimal commas, where a coin at 43.210 may be worth thousands.
        doubt = kind == "coin" and table.separator == ";"
        how = HowRead(
            format=table.format,
            time_column=self.time.name,
            value_column=", ".join(dict.fromkeys(price.name for price in roles.prices)),
            series_column=roles.series.name if roles.series else None,
            ignored_columns=[*dict.fromkeys(each.name for each in self.others if each.name)],
            date_order=date_order,
            timezone=str(self.zone or "UTC"),
            decimal=options.decimal or find_decimal(used, self.others, doubt),
            separator=table.separator,
            sheet=table.sheet,
        )
        marks = _called(self.others + table.stated, names.SIMULATED)
        simulated = any(each.matches(r"true|yes|1(\.0*)?").any() for each in marks)
        self.reading = Reading({}, {}, how, simulated, {})

    def read(self) -> Reading:
        how = self.reading.how
        if _called(self.others, names.OPEN):
            stamped, self.times = self.times, opening_times(self.times)
            if self.times[0] != stamped[0]:
                how.notes.append(
                    "Candles were moved from their closing time to their opening time."
                )
        for price, optional in self.roles.prices.items():
            self._read_column(price, optional)
        if len(self.roles.prices) > 1 and how.ignored_columns:
            how.notes.append(f"Not read as series: {listing(how.ignored_columns)}.")
        return self.reading

    def _read_column(self, whole: Column, optional: dict[str, Column]) -> None:
        roles, how, rows = self.roles, self.reading.how, self.rows
        price = replace(whole).take(rows)  # A copy, so that its text is freed before the next.
        optional = {name: replace(column).take(rows) for name, column in optional.items()}
        blanks = BLANKS if roles.wide else NO_READING
        values, how.scale = read_prices(price, self.kind, how.decimal, self.options, blanks)
        extras, notes = read_extras(optional, self.kind, how.decimal, how.scale >= RAW_PRICE)
        how.notes += notes
        how.extra_columns |= {name: optional[name].name for name in extras}
        how.ignored_columns += [each.name for name, each in optional.items() if name not in extras]

        only = price.label or (price.name if len(roles.prices) > 1 else "")
        groups = split_series(roles.series.take(rows)) if roles.series else {}
        for label, members in (groups or {only: np.arange(len(rows))}).items():
            if label in self.reading.frames:
                raise Invalid(f"Two columns are called {quote(label)}. Rename or remove one.")
            priced = members[values[members] > 0]
            if not self.options.value_column and len(priced):
                if whole is self.table.open_end and rows[priced[-1]] == len(whole.cells) - 1:
                    doubts.refuse_cut(price.take(priced[-300:]), values[priced[-300:]])
                if self.kind == "pool":
                    doubts.refuse_coin(price, values[priced[self.times[priced].argsort()]])
            times, local = self.times[members], self.local[members]
            if self.zone:
                times = to_utc(times, local, self.zone, self.time.take(members))
            columns = {name: each[members] for name, each in {"value": values, **extras}.items()}
            is_local = bool(local.any()) and not self.zone
            frame = observe(times, columns, price.take(members), blanks, is_local)
            self.reading.frames[label] = frame
            self.reading.skipped[label] = len(members) - len(priced)
            if unit := self._denomination(rows[members]):
                self.reading.denominations[label] = unit

    def _denomination(self, rows: Ints) -> str | None:
        """The one that all of a series' filled cells agree on."""
        columns = [each.take(rows) for each in _called(self.others, names.DENOMINATION)]
        columns += _called(self.table.stated, names.DENOMINATION)
        found = (cell for each in columns for cell in pc.unique(each.text).to_pylist())
        units = {cell.upper() for cell in found if re.fullmatch("[A-Za-z0-9]{1,12}", cell)}
        return units.pop() if len(units) == 1 else None


def _called(columns: list[Column], patterns: tuple[str, ...]) -> list[Column]:
    return [column for column in columns if names.is_called(column.name, patterns)]


def _data_rows(roles: Roles) -> Ints:
    """All but the blank rows, and a row of totals at the foot."""
    rows = np.flatnonzero(~np.all([each.blank for each in (roles.time, *roles.prices)], axis=0))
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
