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
from app.sources.files.table import Column, Table, object_column

_PAIR = re.compile(r"\('([^']*)', '([^']*)'\)")  # How pandas writes two levels of names.


def frame_table(frame: pd.DataFrame) -> Table:
    check_shape(*frame.shape)
    named = [(str(name), cells) for name, cells in frame.items()]
    if not isinstance(frame.index, pd.RangeIndex):
        for level, name in enumerate(frame.index.names):
            named.append((str(name or "index"), frame.index.get_level_values(level).to_series()))
    return typed_table("frame", named)


def typed_table(format: Format, named: list[tuple[str, Any]]) -> Table:
    pairs = [pair.groups() if (pair := _PAIR.fullmatch(name)) else (name, "") for name, _ in named]
    headings = split_levels([upper for upper, _ in pairs], [lower for _, lower in pairs])
    return Table(
        format, [_column(*h, cells) for h, (_, cells) in zip(headings, named, strict=True)]
    )


def _column(name: str, label: str, cells: pa.ChunkedArray | pd.Series) -> Column:
    if isinstance(cells, pd.Series):
        series = cells.dt.start_time if isinstance(cells.dtype, pd.PeriodDtype) else cells
        with suppress(pa.ArrowException, OverflowError, TypeError):  # Mixed, or past 64 bits.
            cells = pa.table([pa.array(series)], ["cells"])[0]
        if isinstance(cells, pd.Series) or not is_flat(cells.type):
            return object_column(name, label, [*series.astype(object).where(series.notna(), None)])
    numeric = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return Column(name, label, cells, native=any(is_type(cells.type) for is_type in numeric))
