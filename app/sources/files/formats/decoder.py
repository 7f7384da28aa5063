"""A program that decodes Parquet and Excel under a memory limit, for `binary.py`.

A few bytes of either format can stand for gigabytes, whatever sizes the file claims, and the
libraries cannot be stopped midway. It imports nothing of ours, so that it starts quickly.
"""

import io
import pickle
import re
import resource
import sys
from typing import Any

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineWorkbook, SheetVisibleEnum

CPU_SECONDS = 120


def is_flat(kind: pa.DataType) -> bool:
    """Whether a column of this type can hold a time, a number or a label."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    is_text = kind in (pa.string(), pa.large_string(), pa.string_view())
    return is_text or pa.types.is_primitive(kind) or pa.types.is_decimal(kind)


def parquet_layout(data: bytes) -> tuple[int, list[str]]:
    file = pq.ParquetFile(pa.py_buffer(data))
    return file.metadata.num_rows, [each.name for each in file.schema_arrow if is_flat(each.type)]


def parquet_columns(data: bytes, names: list[str]) -> dict[str, pa.ChunkedArray]:
    table = pq.ParquetFile(pa.py_buffer(data), pre_buffer=False).read(names, use_threads=False)
    table.validate(full=True)
    # Dictionaries are expanded here, where the limit holds.
    types = {each.name: getattr(each.type, "value_type", None) for each in table.schema}
    return {name: table[name].cast(types[name]) if types[name] else table[name] for name in names}


def sheets_visible(data: bytes) -> dict[str, bool]:
    sheets = CalamineWorkbook.from_filelike(io.BytesIO(data)).sheets_metadata
    return {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}


def sheet_rows(data: bytes, name: str) -> list[list[Any]]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    # Leading empty rows are kept so that row numbers are the sheet's own.
    rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
        skip_empty_area=False, preserve_errors=True, empty_as_none=True
    )
    return [[_plain(cell) for cell in row] for row in rows]


def _plain(cell: Any) -> Any:
    """An error cell as its text, and a whole number without the ".0" that Excel never shows."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return getattr(cell, "value", cell)


def _serve(memory: int, output: int) -> None:
    """Answer calls with a result, or with the class of what went wrong."""
    memory += psutil.Process().memory_info().vms
    limits = {resource.RLIMIT_AS: memory, resource.RLIMIT_CPU: CPU_SECONDS, resource.RLIMIT_CORE: 0}
    for kind, limit in limits.items():
        inherited, _ = resource.getrlimit(kind)
        if inherited == resource.RLIM_INFINITY or limit < inherited:
            resource.setrlimit(kind, (limit, limit))
    while True:
        try:
            name, arguments = pickle.load(sys.stdin.buffer)
            reply = pickle.dumps(globals()[name](*arguments), pickle.HIGHEST_PROTOCOL)
            if (output := output - len(reply)) < 0:
                raise MemoryError
        except EOFError:
            return
        except BaseException as error:  # A panic in the Rust parser is not an Exception.
            no_room = re.search("memory|alloc|pointer is null", repr(error), re.IGNORECASE)
            reply = pickle.dumps(MemoryError if no_room else ValueError)
        sys.stdout.buffer.write(reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(*map(int, sys.argv[1:]))
