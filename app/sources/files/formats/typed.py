"""Columns that already have types: those of pandas frames and of Parquet files."""

import re
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa

from app.sources.files.formats.decoder import is_flat
from app.sources.files.formats.header import split_levels
from app.sources.files.limits import check_shape
from app.sources.files.options import Format
from app.sources.files.table import Column, Table, object_column, row_place

_PAIR = re.compile(r"\('([^']*)', '([^']*)'\)")  # How pandas writes two levels of names.


def frame_table(frame: pd.DataFrame) -> Table:
    check_shape(*frame.shape)
    named = [(str(name), cells) for name, cells in frame.items()]
    if not isinstance(frame.index, pd.RangeIndex):
        for level, name in enumerate(frame.index.names):
            named.append((str(name or "index"), frame.index.get_level_values(level).to_series()))
    return typed_table("frame", [(name, _arrow(cells)) for name, cells in named])


def _arrow(cells: pd.Series) -> pa.ChunkedArray | list[object]:
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.start_time
    with suppress(pa.ArrowException, OverflowError, TypeError):  # Mixed types, or past 64 bits.
        if is_flat((typed := pa.table([pa.array(cells)], ["cells"])[0]).type):
            return typed
    return cells.astype(object).where(cells.notna(), None).tolist()


def typed_table(format: Format, named: list[tuple[str, Any]]) -> Table:
    pairs = [pair.groups() if (pair := _PAIR.fullmatch(name)) else (name, "") for name, _ in named]
    headings = split_levels([upper for upper, _ in pairs], [lower for _, lower in pairs])
    columns = []
    for (name, label), (_, cells) in zip(headings, named, strict=True):
        if isinstance(cells, list):
            columns.append(object_column(name, cells, row_place, label))
        else:
            numeric = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
            native = any(is_type(cells.type) for is_type in numeric)
            columns.append(Column(name, cells, row_place, label, native))
    return Table(format, columns)
