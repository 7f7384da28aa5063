"""Turn a file or a frame into observations. Start here: this module calls the others in order."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from app.errors import Invalid
from app.forecasting.targets import Kind
from app.sources.files import column_names as names
from app.sources.files import numbers, plausibility, timezones, units
from app.sources.files.column_mapping import map_columns
from app.sources.files.covariates import read_covariates
from app.sources.files.formats import open_table
from app.sources.files.formats.parquet_excel_pandas import frame_table
from app.sources.files.raw_table import NO_ROWS, Column, RawTable, quote, quote_all
from app.sources.files.read_options import ReadOptions, ReadReport
from app.sources.files.rows import data_rows, series_frame, split_series
from app.sources.files.times import opening_times, parse_times
from app.sources.files.yields import read_quotes


@dataclass(frozen=True, eq=False)
class ParsedFile:
    frames: dict[str, pd.DataFrame]
    """Observations by series label; the one label is "" when nothing names the series."""
    skipped: dict[str, int]
    """By the same labels, how many rows had no reading."""
    how: ReadReport
    simulated: bool
    """Whether the file is marked as simulated, as Curvecast's own exports can be."""
    denominations: dict[str, str]
    """By the same labels, in upper case, for each series whose file gives it one."""


def read_file(data: bytes, kind: Kind, options: ReadOptions) -> ParsedFile:
    """Read CSV, JSON, Parquet or Excel, plain, zipped or gzipped, whichever the content is."""
    return _read(lambda: open_table(data, options), kind, options)


def read_frame(frame: pd.DataFrame, kind: Kind, options: ReadOptions) -> ParsedFile:
    """Read a frame by the rules for files. Its index counts as a column."""
    return _read(lambda: frame_table(frame), kind, options)


def _read(load: Callable[[], RawTable], kind: Kind, options: ReadOptions) -> ParsedFile:
    with explaining_damage():
        return _Reader(load(), kind, options).read()


@contextmanager
def explaining_damage() -> Iterator[None]:
    """Cells are decoded only when they are needed, so any step can find damage."""
    try:
        yield
    except UnicodeError as error:
        cause = "The file is not UTF-8 text, Parquet or an .xlsx workbook, plain, .zip or .gz."
        raise Invalid(f"{cause} Save it as CSV in UTF-8.") from error
    except pa.ArrowException as error:
        raise Invalid("The file is damaged or cut short. Export it again.") from error
    finally:
        pa.default_memory_pool().release_unused()


def _ignored(table: RawTable, used: set[Column | None]) -> list[str]:
    """A column with no name is given by its position, unless it is empty or the rows' numbers."""
    unused = ((at, each) for at, each in enumerate(table.columns, 1) if each not in used)
    listed = ((at, c) for at, c in unused if c.name or (at > 1 and not c.blank.all()))
    return [*dict.fromkeys(each.name or f"column {at}" for at, each in listed)]


class _Reader:
    """Reads the times and settings that all series share, and then each column of prices."""

    def __init__(self, table: RawTable, kind: Kind, options: ReadOptions) -> None:
        if not table.columns or not len(table.columns[0].cells):
            raise Invalid(NO_ROWS)
        self.table, self.kind, self.options = table, kind, options
        self.mapping = mapping = map_columns(table, kind, options)
        self.rows, self.time = data_rows(mapping)
        self.times, self.local, date_order = parse_times(self.time, options.date_order)
        self.zone = timezones.find_zone(self.time, options.timezone)
        used = [c for price, extras in mapping.prices.items() for c in (price, *extras.values())]
        used += [rate.column for rate in mapping.rates] + [*mapping.covariates]
        taken = {mapping.time, mapping.clock, mapping.series, *used}
        others = [column for column in table.columns if column not in taken]
        self.denominations = names.best([*others, *table.metadata], names.DENOMINATION)
        flags = names.best([*others, *table.metadata], names.SIMULATED)
        # Semicolons go with decimal commas, where a coin at 43.210 may be worth thousands.
        strict = kind == "coin" and table.separator == ";"
        how = ReadReport(
            format=table.format,
            time_column=self.time.name,
            value_column=", ".join(dict.fromkeys(price.name for price in mapping.prices)) or None,
            series_column=mapping.series.name if mapping.series else None,
            ignored_columns=_ignored(table, {*taken, *self.denominations, *flags}),
            candles=mapping.candles,
            date_order=date_order,
            timezone=str(self.zone or "UTC"),
            decimal=options.decimal or numbers.find_decimal(used, others, strict),
            separator=table.separator,
            sheet=table.sheet,
        )
        has_open = names.best([*others, *mapping.covariates], names.OPEN)
        if has_open and (opening := opening_times(self.times)) is not None:
            self.times = opening
            how.notes.append("Candles were moved from their closing time to their opening time.")
        if len(mapping.prices) > 1 and how.ignored_columns:
            how.notes.append(f"Not read as series: {quote_all(how.ignored_columns)}.")
        simulated = any(each.matches(r"true|yes|1(\.0*)?").any() for each in flags)
        self.parsed = ParsedFile({}, {}, how, simulated, {})

    def read(self) -> ParsedFile:
        for price, extras in self.mapping.prices.items():
            self._add_series(price, extras)
        how = self.parsed.how  # A rate that is no quote may still be kept, as `apy`.
        how.ignored_columns = [n for n in how.ignored_columns if n != how.extra_columns.get("apy")]
        return self.parsed

    def _add_series(self, source: Column, extras: dict[str, Column]) -> None:
        mapping, how, rows, kind = self.mapping, self.parsed.how, self.rows, self.kind
        price, metadata = source.take(rows), self.table.metadata
        rates = [replace(rate, column=rate.column.take(rows)) for rate in mapping.rates]
        quotes = read_quotes(rates, mapping.priced, self.table, self.options, how) if rates else {}
        blanks = units.BLANKS if mapping.wide or quotes else units.NO_READING
        values, how.scale = units.read_prices(price, kind, how.decimal, self.options, blanks)
        optional = units.read_extras({n: c.take(rows) for n, c in extras.items()}, kind, how)
        optional |= {name: each.values for name, each in quotes.items()}
        order = {column.name: at for at, column in enumerate(self.table.columns)}
        in_order = sorted(optional, key=lambda name: order[how.extra_columns[name]])
        columns = {"value": values} | {name: optional[name] for name in in_order}
        its_own = (each for each in mapping.covariates if each.label in ("", source.label))
        covariates = read_covariates({mapping.covariates[c]: c.take(rows) for c in its_own}, how)
        columns |= covariates

        hint = (
            " or, if it holds only yields, give the unit of its rates"
            if rates and not quotes
            else ""
        )
        fix = f"Correct the row{hint}."
        only = price.label or (price.name if len(mapping.prices) > 1 else "")
        groups = split_series(mapping.series.take(rows)) if mapping.series else None
        for label, own_rows in (groups or {only: np.arange(len(rows))}).items():
            if label in self.parsed.frames:
                raise Invalid(f"Two columns are called {quote(label)}. Rename or remove one.")
            stamps, local = self.times[own_rows], self.local[own_rows]
            if self.zone:
                stamps = timezones.to_utc(stamps, local, self.zone, self.time.take(own_rows))
            cells = {"time": stamps} | {name: each[own_rows] for name, each in columns.items()}
            frame, self.parsed.skipped[label] = series_frame(
                cells, price.take(own_rows), blanks, local & (not self.zone), fix
            )
            if not self.options.value_column and len(priced := own_rows[values[own_rows] > 0]):
                if source is self.table.unterminated and rows[priced[-1]] == len(source.cells) - 1:
                    plausibility.refuse_truncated(price.take(priced[-300:]), values[priced[-300:]])
                unsure = plausibility.may_be_coin(price, kind)
                if unsure and plausibility.moves_like_a_coin(frame["value"].dropna().to_numpy()):
                    reason = "it moves as a market or a rate does"
                    raise plausibility.kind_error(price, "coin", reason, beside_rates=bool(rates))
            # A series does not have a quote that is always blank, unless its download says so.
            optional_quotes = [n for n in quotes if groups or not quotes[n].rate.has_stored_name]
            empty = [name for name in (*optional_quotes, *covariates) if frame[name].isna().all()]
            self.parsed.frames[label] = frame.drop(columns=empty) if empty else frame
            own = [c if c in metadata else c.take(rows[own_rows]) for c in self.denominations]
            found = {cell.upper() for c in own for cell in pc.unique(c.text).to_pylist() if cell}
            if len(found) == 1 and re.fullmatch("[A-Z0-9]{1,12}", denomination := found.pop()):
                self.parsed.denominations[label] = denomination
