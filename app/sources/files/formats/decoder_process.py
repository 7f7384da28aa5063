"""A subprocess that decodes Parquet and Excel under memory and time limits.

A few bytes of either format can expand to gigabytes, whatever sizes the file claims, and the
libraries cannot be stopped midway. It imports nothing from `app`, so that it starts quickly.
"""

import io
import pickle
import re
import signal
import sys
import zipfile
from contextlib import suppress
from typing import Any

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineWorkbook, SheetVisibleEnum

MAX_SECONDS = 120
_OUT_OF_MEMORY = re.compile("memory|alloc|pointer is null|cell limit", re.IGNORECASE)


def is_flat(dtype: pa.DataType) -> bool:
    """Whether a column of this type can hold a time, a number or a label."""
    dtype = dtype.value_type if pa.types.is_dictionary(dtype) else dtype
    is_text = dtype in (pa.string(), pa.large_string(), pa.string_view())
    return is_text or pa.types.is_primitive(dtype) or pa.types.is_decimal(dtype)


def parquet_names(data: bytes) -> tuple[list[str], list[str]]:
    """Of the flat columns, and of the others."""
    fields = pq.read_schema(pa.py_buffer(data))
    flat = [each.name for each in fields if is_flat(each.type)]
    return flat, [each.name for each in fields if not is_flat(each.type)]


def parquet_columns(data: bytes, names: list[str]) -> dict[str, pa.ChunkedArray]:
    table = pq.ParquetFile(pa.py_buffer(data), pre_buffer=False).read(names, use_threads=False)
    table.validate(full=True)
    # Dictionaries are expanded here, where the limit holds.
    types = {each.name: getattr(each.type, "value_type", None) for each in table.schema}
    return {name: table[name].cast(types[name]) if types[name] else table[name] for name in names}


def sheet_names(data: bytes) -> tuple[list[str], list[str]]:
    """All of them, and the visible ones."""
    sheets = CalamineWorkbook.from_filelike(io.BytesIO(data)).sheets_metadata
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    return [sheet.name for sheet in sheets], visible


def sheet_rows(data: bytes, name: str) -> list[list[Any]]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    # Leading empty rows are kept so that row numbers are the sheet's own.
    rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
        skip_empty_area=False, preserve_errors=True, empty_as_none=True
    )
    # A stray space far to the right would make every row as wide.
    width = max({0} | {n for r in rows for n, c in enumerate(r, 1) if c not in (None, "", " ")})
    return [[_plain(cell) for cell in row[:width]] for row in rows]


def has_percent_format(data: bytes) -> bool:
    """Whether any cell has one. The library gives a cell's number, and not how it is shown."""
    styles = zipfile.Path(io.BytesIO(data), "xl/styles.xml")
    text = styles.read_bytes() if styles.exists() else b""
    in_use = text.partition(b"cellXfs")[2]
    return bool(re.search(rb'formatCode="[^"]*%', text) or re.search(rb'FmtId="(9|10)"', in_use))


def _plain(cell: Any) -> Any:
    """An error cell as its text, and a whole number without the ".0" that Excel never shows."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return getattr(cell, "value", cell)


def _serve(memory: int, output: int) -> None:
    """Answer each call with its result, or with an exception class."""
    if sys.platform != "win32":  # Windows has none of these limits.
        import resource

        signal.alarm(MAX_SECONDS)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        limit = psutil.Process().memory_info().vms + memory
        with suppress(ValueError):  # A lower limit is in force already.
            resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        try:
            name, arguments = pickle.load(sys.stdin.buffer)
            reply = pickle.dumps(globals()[name](*arguments), pickle.HIGHEST_PROTOCOL)
        except BaseException as error:  # A panic in the Rust parser is not an Exception.
            reply = pickle.dumps(MemoryError if _OUT_OF_MEMORY.search(repr(error)) else ValueError)
        output -= len(reply)
        sys.stdout.buffer.write(reply if output >= 0 else pickle.dumps(MemoryError))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(*map(int, sys.argv[1:]))
