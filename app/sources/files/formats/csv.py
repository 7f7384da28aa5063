"""CSV with any usual separator."""

import csv
import io
import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from app.errors import Invalid
from app.sources.files.formats.header import HEAD_ROWS, Header, find_header
from app.sources.files.limits import MAX_LINE_BYTES, check_limit, check_shape
from app.sources.files.raw_table import NO_ROWS, Column, RawTable
from app.sources.files.read_options import ReadOptions

# The comma is last: where another separator fits as well, commas are decimal marks.
SEPARATORS = ("\t", ";", "|", ",")
_MAX_FIELD = csv.field_size_limit()
_FILLER = re.compile(r'[\s,;|"]*|(#|```).*')


def csv_table(data: bytes, options: ReadOptions, fraction: float) -> RawTable:
    lines = max(data.count(b"\n"), data.count(b"\r"))
    head = data[: 4 * MAX_LINE_BYTES].splitlines(keepends=True)[:HEAD_ROWS]
    check_limit(MAX_LINE_BYTES, max(map(len, head)), "bytes in one line")
    data.decode()  # Refuses anything that is not UTF-8.
    sample = [line[:_MAX_FIELD].decode(errors="ignore") for line in head]
    separator, header, rows = _detect_separator(sample, options)
    filled = [row for row in rows[header.start :] if any(row)]
    if not filled and lines <= HEAD_ROWS:
        raise Invalid(NO_ROWS)
    width = _width([name for name, _ in header.headings], filled)
    check_shape(lines - header.start, width, fraction=fraction)
    offset = sum(map(len, head[: header.start]))
    cells, locate = _parse(data[offset:], separator, width, header.start)
    columns = [Column(*header.heading(at), each, locate) for at, each in enumerate(cells.columns)]
    tail = cells[-1][-1].as_py().encode() if len(cells) else b""
    unterminated = columns[-1] if tail[-1:].strip() and data.endswith(tail) else None
    return RawTable("csv", columns, bool(header.headings), separator, unterminated=unterminated)


def _detect_separator(head: list[str], options: ReadOptions) -> tuple[str, Header, list[list[str]]]:
    """The separator under which the first lines look most like a table of prices."""
    candidates = []
    for sep in SEPARATORS:
        rows = [next(csv.reader([line], delimiter=sep, skipinitialspace=True)) for line in head]
        check_shape(0, widest := max(map(len, rows)))
        if widest > 1:
            candidates.append((sep, find_header(rows, options), rows))
    if not candidates:
        remedy = "It needs times and prices, separated by commas, semicolons, tabs or bars."
        raise Invalid(f"The file has only one column. {remedy}")
    return max(candidates, key=lambda each: each[1].score)


def _width(names: list[str], rows: list[list[str]]) -> int:
    """The number of fields in a row: the header's, allowing for trailing separators."""
    widths = [len(row) for row in rows]
    usual = max(widths, key=widths.count, default=len(names))
    overflows = any(cell.strip() for row in rows for cell in row[len(names) :])
    return len(names) if names and (overflows or any(names[usual:])) else max(1, usual)


def _parse(body: bytes, sep: str, width: int, above: int) -> tuple[pa.Table, Callable[[int], str]]:
    """The lines below the header, and a function that names the line of a row."""
    ragged: dict[int, int] = {}  # Field count by record; 0 for a blank or comment line.

    def skip(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number - 1] = 0 if _FILLER.fullmatch(row.text) else row.actual_columns
        return "skip"

    def line(record: int) -> str:
        rows = cells[: record - sum(each < record for each in ragged)]
        breaks = sum(pc.sum(pc.count_substring(each, "\n")).as_py() or 0 for each in rows.columns)
        return f"line {above + record + breaks + 1}"

    body = body.replace(f'{sep} "'.encode(), f'{sep}"'.encode())  # Arrow needs the quote first.
    types = {str(position): pa.string() for position in range(width)}
    read = arrow_csv.ReadOptions(column_names=[*types], use_threads=False, block_size=2**21)
    parse = arrow_csv.ParseOptions(delimiter=sep, newlines_in_values=True, ignore_empty_lines=False)
    parse.invalid_row_handler, convert = skip, arrow_csv.ConvertOptions(column_types=types)
    try:
        cells = arrow_csv.read_csv(pa.BufferReader(body), read, parse, convert)
    except pa.ArrowInvalid as error:  # A record is longer than a block.
        check_limit(MAX_LINE_BYTES, max(map(len, io.BytesIO(body)), default=0), "bytes in one line")
        raise Invalid("A quote is never closed. Correct the row that opens it.") from error
    for record in filter(ragged.get, ragged):
        raise Invalid(
            f"At {line(record)}, the row has {ragged[record]} fields where the table has {width}. "
            f"Correct it, close its quotes, and quote any cell that holds {sep!r}."
        )
    records = np.delete(np.arange(len(cells) + len(ragged)), [*ragged])
    if body.count(b'"') % 2:  # An open quote swallows the lines below it, or means truncation.
        swallowed = pc.match_substring_regex(cells[-1], r"[\r\n]").to_numpy()
        swallowed[-1:] |= body.endswith(f'{sep}"{cells[-1][-1]}'.encode()) if len(cells) else False
        for record in records[swallowed][:1]:
            raise Invalid(f"At {line(record)}, a quote is never closed. Correct the row.")
    return cells, lambda row: line(records[row])
