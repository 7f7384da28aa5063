"""Formats whose cells have types: Parquet, Excel and pandas frames."""

import os
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

import pandas as pd
import pyarrow as pa

from app.errors import Invalid, TooLarge
from app.sources.files import column_names, limits
from app.sources.files.covariates import wanted_headers
from app.sources.files.formats import decoder_process
from app.sources.files.formats.header import grid_header, grid_table, split_levels
from app.sources.files.raw_table import Column, RawTable, find_index, object_column, quote_all
from app.sources.files.read_options import ReadOptions

_PAIR = re.compile(r"\('([^']*)', '([^']*)'\)")  # How pandas writes two levels of names.
# Arrow's own allocator, and OpenBLAS's threads, reserve far more than they use.
_ENV = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1", "RUST_BACKTRACE": "0"}


def frame_table(frame: pd.DataFrame) -> RawTable:
    limits.check_shape(*frame.shape)
    named = [(str(name), cells) for name, cells in frame.items()]
    if not isinstance(frame.index, pd.RangeIndex):
        for level, name in enumerate(frame.index.names):
            named.append((str(name or "index"), frame.index.get_level_values(level).to_series()))
    return RawTable("frame", _columns(named))


def parquet_table(data: bytes, options: ReadOptions, fraction: float) -> RawTable:
    with _decoder(data, "Parquet file", limits.MAX_PARQUET_BYTES, fraction) as decode:
        found, nested = decode(decoder_process.parquet_names)
        needed = found
        limits.check_shape(0, len(found) + len(nested))
        if column_names.count_required(found, options) == 2:  # Then none is chosen by content.
            given = (options.time_column, options.value_column, options.series_column)
            chosen = [found[find_index(name, found, "column")] for name in given if name]
            chosen += wanted_headers(found, options)
            needed = [name for name in found if name in chosen or column_names.is_recognised(name)]
        cells = decode(decoder_process.parquet_columns, needed)
    rows = max(map(len, cells.values()), default=0)
    limits.check_shape(rows, len(needed), fraction=fraction)
    blank = pa.chunked_array([pa.nulls(rows)])
    return RawTable(
        "parquet", _columns([(name, cells.get(name, blank)) for name in (*found, *nested)])
    )


def excel_table(data: bytes, options: ReadOptions, fraction: float) -> RawTable:
    with _decoder(data, "workbook", limits.MAX_EXCEL_BYTES, fraction) as decode:
        found, wanted = decode(decoder_process.sheet_names)
        wanted = [found[find_index(options.sheet, found, "sheet")]] if options.sheet else wanted
        sheets = {name: decode(decoder_process.sheet_rows, name) for name in wanted}
        percent_format = decode(decoder_process.has_percent_format)
    if not sheets:
        return RawTable("excel", [])
    headers = {name: grid_header(rows, options) for name, rows in sheets.items()}
    best = max(header.score for header in headers.values())
    name, *tied = (name for name, header in headers.items() if header.score == best)
    if tied and best:
        raise Invalid(f"Sheets {quote_all([name, *tied])} all hold prices. Choose one with sheet.")
    table = grid_table("excel", sheets[name], headers[name], fraction)
    return replace(table, sheet=name, percent_format=percent_format)


def _columns(named: list[tuple[str, Any]]) -> list[Column]:
    pairs = [pair.groups() if (pair := _PAIR.fullmatch(name)) else (name, "") for name, _ in named]
    headings = split_levels([upper for upper, _ in pairs], [lower for _, lower in pairs])
    return [_column(*heading, cells) for heading, (_, cells) in zip(headings, named, strict=True)]


def _column(name: str, label: str, cells: pa.ChunkedArray | pd.Series) -> Column:
    if isinstance(cells, pd.Series):
        series = cells.dt.start_time if isinstance(cells.dtype, pd.PeriodDtype) else cells
        with suppress(pa.ArrowException, OverflowError, TypeError):  # Mixed, or past 64 bits.
            cells = pa.table([pa.array(series)], ["cells"])[0]
        if isinstance(cells, pd.Series) or not decoder_process.is_flat(cells.type):
            return object_column(name, label, [*series.astype(object).where(series.notna(), None)])
    numeric = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return Column(name, label, cells, numeric=any(is_type(cells.type) for is_type in numeric))


@contextmanager
def _decoder(data: bytes, what: str, output: int, fraction: float) -> Iterator[Callable[..., Any]]:
    """Yield a function that runs a `decoder_process` function on `data` in the subprocess."""

    def decode(function: Callable[..., Any], *arguments: object) -> Any:
        assert process.stdin and process.stdout
        try:
            pickle.dump((function.__name__, (data, *arguments)), process.stdin)
            process.stdin.flush()
            reply = pickle.load(process.stdout)
        except (EOFError, pickle.UnpicklingError):
            if process.wait() >= 0:
                raise
            reply = MemoryError  # It ran out of time, or Rust aborted for lack of memory.
        if reply is MemoryError:
            raise TooLarge(f"The {what} is too large once decompressed. {limits.ADVICE}")
        if reply is ValueError:
            raise Invalid(f"The {what} is damaged or cut short. Export it again.")
        return reply

    budget = [str(int(limit * fraction)) for limit in (limits.MAX_DECODER_BYTES, output)]
    command = [sys.executable, "-P", decoder_process.__file__, *budget]
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=os.environ | _ENV) as process:
        yield decode
