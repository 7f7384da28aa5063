"""Parquet files and Excel workbooks, which `decoder.py` decodes in a process of its own."""

import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

import pyarrow as pa

from app.errors import Invalid, TooLarge
from app.sources.files import limits, names
from app.sources.files.formats import decoder
from app.sources.files.formats.header import grid_header, grid_table
from app.sources.files.formats.typed import typed_table
from app.sources.files.options import ReadOptions
from app.sources.files.table import NO_ROWS, Table, listing, pick

# Arrow's own allocator, and OpenBLAS's threads, reserve far more than they use.
_LEAN = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}


def parquet_table(data: bytes, options: ReadOptions, share: float) -> Table:
    with _decoding(data, "Parquet file", limits.MAX_PARQUET_BYTES, share) as decode:
        rows, every = decode(decoder.parquet_layout)
        limits.check_shape(0, len(every))
        needed = _needed(every, options)
        limits.check_shape(rows, len(needed), share=share)
        columns = decode(decoder.parquet_columns, needed)
    rows = max(map(len, columns.values()), default=0)  # The footer may have understated it.
    limits.check_shape(rows, len(needed), share=share)
    blank = pa.chunked_array([pa.nulls(rows)])
    return typed_table("parquet", [(name, columns.get(name, blank)) for name in every])


def _needed(every: list[str], options: ReadOptions) -> list[str]:
    """Where names show the time and the price, only the columns whose names give them a role."""
    if names.known_roles(every, options) < 2:
        return every
    given = (options.time_column, options.value_column, options.series_column)
    chosen = [every[pick(name, every, "column")] for name in given if name]
    return [name for name in every if name in chosen or names.has_role(name)]


def excel_table(data: bytes, options: ReadOptions, share: float) -> Table:
    with _decoding(data, "workbook", limits.MAX_EXCEL_BYTES, share) as decode:
        visible = decode(decoder.sheets_visible)
        wanted = [name for name in visible if visible[name]]
        if options.sheet:
            wanted = [list(visible)[pick(options.sheet, list(visible), "sheet")]]
        sheets = {name: decode(decoder.sheet_rows, name) for name in wanted}
    headers = {name: grid_header(rows, options, share) for name, rows in sheets.items()}
    if not headers:
        raise Invalid(NO_ROWS)
    best = max(header.score for header in headers.values())
    name, *rivals = (name for name, header in headers.items() if header.score == best)
    if rivals and best:
        raise Invalid(f"Sheets {listing([name, *rivals])} all hold prices. Choose one with sheet.")
    return replace(grid_table("excel", sheets[name], headers[name]), sheet=name)


@contextmanager
def _decoding(data: bytes, what: str, output: int, share: float) -> Iterator[Callable[..., Any]]:
    """Gives a way to call the decoder's functions on `data`, within the file's limits."""
    budget = [str(int(limit * share)) for limit in (limits.MAX_DECODER_BYTES, output)]
    command = [sys.executable, "-P", decoder.__file__, *budget]

    def decode(function: Callable[..., Any], *arguments: object) -> Any:
        assert process.stdin and process.stdout
        reply: Any = MemoryError  # Rust aborts when it runs out.
        with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
            pickle.dump((function.__name__, (data, *arguments)), process.stdin)
            process.stdin.flush()
            reply = pickle.load(process.stdout)
        if reply is MemoryError:
            raise TooLarge(f"The {what} is too large once decompressed. {limits.SPLIT_IT}")
        if reply is ValueError:
            raise Invalid(f"The {what} is damaged or cut short. Export it again.")
        return reply

    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=os.environ | _LEAN) as process:
        yield decode
