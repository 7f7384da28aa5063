"""Parquet files and pandas frames, whose columns already have types."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from app.errors import Invalid
from app.sources.files.limits import MAX_PARQUET_BYTES, at_most, check_shape
from app.sources.files.table import Column, Table, arrow_column, is_flat, object_column, row_place


def parquet_table(data: bytes) -> Table:
    try:
        cells = _read_parquet(pa.py_buffer(data))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise Invalid("The Parquet file is damaged or cut short. Export it again.") from error
    # Text stays in dictionaries until its full size is known to be within the limit.
    size = sum(_text_bytes(chunk) for column in cells.columns for chunk in column.chunks)
    at_most(MAX_PARQUET_BYTES, size, "bytes once decompressed")
    named = zip(cells.column_names, cells.columns, strict=True)
    return Table("parquet", [arrow_column(name, column, row_place) for name, column in named])


def _read_parquet(buffer: pa.Buffer) -> pa.Table:
    file = pq.ParquetFile(buffer)
    groups = [file.metadata.row_group(at) for at in range(file.metadata.num_row_groups)]
    check_shape(sum(group.num_rows for group in groups), file.metadata.num_columns)
    size = sum(group.total_byte_size for group in groups)
    at_most(MAX_PARQUET_BYTES, size, "bytes once decompressed")
    flat = [field.name for field in file.schema_arrow if is_flat(field.type)]
    cells = pq.ParquetFile(buffer, read_dictionary=flat).read(flat, use_threads=False)
    cells.validate(full=True)
    return cells


def _text_bytes(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type):
        return 0
    lengths = pc.binary_length(chunk.dictionary.cast(pa.large_string()))
    return pc.sum(lengths.take(chunk.indices)).as_py() or 0


def frame_table(frame: pd.DataFrame) -> Table:
    check_shape(*frame.shape)
    named = [(_label(name), cells) for name, cells in frame.items()]
    if not isinstance(frame.index, pd.RangeIndex):
        for level, name in enumerate(frame.index.names):
            named.append((_label(name or "index"), frame.index.get_level_values(level).to_series()))
    return Table("frame", [_column(name, cells) for name, cells in named])


def _label(name: object) -> str:
    return str(name[0] if isinstance(name, tuple) else name)


def _column(name: str, cells: pd.Series) -> Column:
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.start_time
    try:
        typed = pa.table([pa.array(cells)], ["cells"]).column(0)
        if is_flat(typed.type):
            return arrow_column(name, typed, row_place)
    except (pa.ArrowException, OverflowError, TypeError):
        pass  # Mixed types, or integers past 64 bits.
    return object_column(name, cells.astype(object).where(cells.notna(), None).tolist(), row_place)
