"""From a file or a frame to observations."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from app.errors import Invalid
from app.forecasting.arrays import Ints, Mask
from app.forecasting.targets import Kind
from app.sources.files import doubts, limits, names, numbers, units, zones
from app.sources.files.formats import open_table
from app.sources.files.formats.typed import frame_table
from app.sources.files.options import HowRead, ReadOptions
from app.sources.files.roles import Roles, find_roles
from app.sources.files.table import NO_ROWS, Column, Table, listing, quote
from app.sources.files.times import opening_times, parse_times
from app.times import iso


@dataclass(frozen=True, eq=False)
class Reading:
    frames: dict[str, pd.DataFrame]
    """Observations by series label; the one label is "" when nothing names the series."""
    skipped: dict[str, int]
    """By the same labels, how many rows had no reading."""
    how: HowRead
    simulated: bool
    """Whether the file says so of itself, as our own downloads do."""
    denominations: dict[str, str]
    """By the same labels, in upper case, for each series whose file gives it one."""


def read_file(data: bytes, kind: Kind, options: ReadOptions) -> Reading:
    """Read CSV, JSON, Parquet or Excel, plain, zipped or gzipped, whichever the content is."""
    return _read(lambda: open_table(data, options), kind, options)


def read_frame(frame: pd.DataFrame, kind: Kind, options: ReadOptions) -> Reading:
    """Read a frame by the rules for files. Its index counts as a column."""
    return _read(lambda: frame_table(frame), kind, options)


def _read(opened: Callable[[], Table], kind: Kind, options: ReadOptions) -> Reading:
    try:  # Cells are decoded only when they are needed, so damage can come to light at any step.
        return _Reader(opened(), kind, options).read()
    except UnicodeError as error:
        cause = "The file is not UTF-8 text, Parquet or an .xlsx workbook, plain, .zip or .gz."
        raise Invalid(f"{cause} Save it as CSV in UTF-8.") from error
    except pa.ArrowException as error:
        raise Invalid("The file is damaged or cut short. Export it again.") from error
    finally:
        pa.default_memory_pool().release_unused()


class _Reader:
    """Reads what all series share, and then each column of prices."""

    def __init__(self, table: Table, kind: Kind, options: ReadOptions) -> None:
        if not table.columns or not len(table.columns[0].cells):
            raise Invalid(NO_ROWS)
        self.table, self.kind, self.options = table, kind, options
        self.roles = roles = find_roles(table, kind, options)
        self.rows, self.time = _timed_rows(roles)
        self.times, self.local, date_order = parse_times(self.time, options.date_order)
        self.zone = zones.find_zone(self.time, options.timezone)
        used = [c for price, extras in roles.prices.items() for c in (price, *extras.values())]
        taken = {roles.time, roles.clock, roles.series, *used}
        others = [column for column in table.columns if column not in taken]
        # Semicolons go with decimal commas, where a coin at 43.210 may be worth thousands.
        doubt = kind == "coin" and table.separator == ";"
        how = HowRead(
            format=table.format,
            time_column=self.time.name,
            value_column=", ".join(dict.fromkeys(price.name for price in roles.prices)),
            series_column=roles.series.name if roles.series else None,
            ignored_columns=[*dict.fromkeys(each.name for each in others if each.name)],
            date_order=date_order,
            timezone=str(self.zone or "UTC"),
            decimal=options.decimal or numbers.find_decimal(used, others, doubt),
            separator=table.separator,
            sheet=table.sheet,
        )
        if names.best(others, names.OPEN) and (opening := opening_times(self.times)) is not None:
            self.times = opening
            how.notes.append("Candles were moved from their closing time to their opening time.")
        if len(roles.prices) > 1 and how.ignored_columns:
            how.notes.append(f"Not read as series: {listing(how.ignored_columns)}.")
        self.units = names.best([*others, *table.stated], names.DENOMINATION)
        marks = names.best([*others, *table.stated], names.SIMULATED)
        simulated = any(each.matches(r"true|yes|1(\.0*)?").any() for each in marks)
        self.reading = Reading({}, {}, how, simulated, {})

    def read(self) -> Reading:
        for price, optional in self.roles.prices.items():
            self._add(price, optional)
        return self.reading

    def _add(self, whole: Column, optional: dict[str, Column]) -> None:
        roles, how, rows, kind = self.roles, self.reading.how, self.rows, self.kind
        price = whole.take(rows)
        optional = {name: column.take(rows) for name, column in optional.items()}
        blanks = units.BLANKS if roles.wide else units.NO_READING
        values, how.scale = units.read_prices(price, kind, how.decimal, self.options, blanks)
        columns = {"value": values, **units.read_extras(optional, kind, how)}
        only = price.label or (price.name if len(roles.prices) > 1 else "")
        groups = _split_series(roles.series.take(rows)) if roles.series else None
        for label, members in (groups or {only: np.arange(len(rows))}).items():
            if label in self.reading.frames:
                raise Invalid(f"Two columns are called {quote(label)}. Rename or remove one.")
            stamps, local = self.times[members], self.local[members]
            if self.zone:
                stamps = zones.to_utc(stamps, local, self.zone, self.time.take(members))
            cells = {"time": stamps} | {name: each[members] for name, each in columns.items()}
            frame = _observe(cells, price.take(members), blanks, local & (not self.zone))
            priced = members[values[members] > 0]
            if not self.options.value_column:
                if whole is self.table.open_end and rows[priced[-1]] == len(whole.cells) - 1:
                    doubts.refuse_cut(price.take(priced[-300:]), values[priced[-300:]])
                guessed = kind == "pool" and not names.is_called(price.name, names.VIRTUAL_PRICE)
                if guessed and doubts.moves_like_a_coin(frame["value"].to_numpy()):
                    raise doubts.coin_refusal(price, "it moves as a market or a rate does")
            self.reading.frames[label] = frame
            self.reading.skipped[label] = len(members) - len(priced)
            own = [c if c in self.table.stated else c.take(rows[members]) for c in self.units]
            found = {cell.upper() for c in own for cell in pc.unique(c.text).to_pylist() if cell}
            if len(found) == 1 and re.fullmatch("[A-Z0-9]{1,12}", unit := found.pop()):
                self.reading.denominations[label] = unit


def _timed_rows(roles: Roles) -> tuple[Ints, Column]:
    """All but the blank rows and a row of totals at the foot, and their times."""
    rows = np.flatnonzero(~np.all([each.blank for each in (roles.time, *roles.prices)], axis=0))
    if (time := roles.time).take(rows[-1:]).matches("(grand )?totals?:?|sum").any():
        rows = rows[:-1]
    if not len(rows):
        raise Invalid(NO_ROWS)
    if roles.clock:
        joined = pc.binary_join_element_wise(time.text, roles.clock.text, " ")
        time = replace(time, name=f"{time.name} + {roles.clock.name}", cells=joined)
    return rows, time.take(rows)


def _split_series(labels: Column) -> dict[str, Ints]:
    """The rows of each series. Labels ignore letter case, and keep their first spelling."""
    codes = pc.utf8_lower(labels.text).combine_chunks().dictionary_encode().indices.to_numpy()
    limits.at_most(limits.MAX_SERIES, codes.max() + 1, "series")
    if codes.max() <= labels.blank.any():
        return {labels.text[int(labels.blank.argmin())].as_py(): np.arange(len(codes))}
    labels.refuse(labels.blank, "leaves the row without a series. Fill it in.")
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return {labels.text[int(rows[0])].as_py(): rows for rows in groups}


def _observe(cells: dict[str, np.ndarray], price: Column, blanks: str, local: Mask) -> pd.DataFrame:
    """One series' frame, without the rows that have no reading, whose prices match `blanks`."""
    times, values = cells["time"], cells["value"]
    ordered = np.argsort(times, kind="stable")
    kept = ordered[values[ordered] > 0]
    if not len(kept):
        cause = f"has no price above 0 for the series that starts at {price.place(ordered[0])}"
        raise Invalid(f"Column {quote(price.name)} {cause}. Remove its rows, or set value_column.")
    why = "is not a price: only readings before a series' first price may be 0 or blank."
    price.refuse(~(values > 0) & (times >= times[kept[0]]), f"{why} Correct the row.", blanks)
    repeats = np.diff(times[kept]) == 0
    for at in np.flatnonzero(repeats & (np.diff(values[kept]) != 0))[:1]:
        first, second = kept[at], kept[at + 1]
        fix = "Remove one or, if the file holds several series, set series_column."
        if local[first] and zones.repeats_somewhere(times[first]):
            fix = (
                "A clock change repeats that hour, as clocks go back. If the times are local, "
                f"set timezone, as in timezone=Europe/Berlin. If not, {fix.lower()}"
            )
        raise Invalid(
            f"There are two values for {iso(times[first])}: {values[first]} at "
            f"{price.place(first)} and {values[second]} at {price.place(second)}. {fix}"
        )
    frame = pd.DataFrame({name: each[kept] for name, each in cells.items()}, copy=False)
    # The larger figure, so that row order does not matter and a blank never wins.
    return frame.groupby("time", as_index=False).max() if repeats.any() else frame
