"""CSV with any usual separator. Arrow parses it; the csv module finds lines for messages."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import pyarrow as pa
import pyarrow.csv as arrow_csv

from app.errors import Invalid
from app.sources.files.formats.header import HEAD_ROWS, Header, find_header
from app.sources.files.limits import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_LINE_BYTES,
    MAX_ROWS,
    at_most,
)
from app.sources.files.options import ReadOptions
from app.sources.files.table import NO_ROWS, Column, Table

# The comma is last: where another separator fits as well, commas are decimal marks.
SEPARATORS = ("\t", ";", "|", ",")
_FILLER = re.compile(r'[\s,;|"]*|(#|```).*')


def csv_table(data: bytes, options: ReadOptions) -> Table:
    lines = max(data.count(b"\n"), data.count(b"\r"))
    at_most(MAX_ROWS, lines - HEAD_ROWS, "rows")
    head = data[: 4 * MAX_LINE_BYTES].splitlines(keepends=True)[:HEAD_ROWS]
    at_most(MAX_LINE_BYTES, max(map(len, head)), "bytes in one line")
    data.decode()  # Refuses anything that is not UTF-8.

    separator, header, rows = _layout([line.decode(errors="ignore") for line in head], options)
    filled = [row for row in rows[header.start :] if any(row)]
    if not filled and lines <= HEAD_ROWS:
        raise Invalid(NO_ROWS)
    width = _width(header, filled)
    at_most(MAX_CELLS, lines * width, "cells")
    body = data[sum(map(len, head[: header.start])) :]
    if f'{separator} "'.encode() in body:  # Arrow sees a quote only at the start of a field.
        body = body.replace(f'{separator} "'.encode(), f'{separator}"'.encode())
    text = _Body(body, separator, width, header.start)
    columns = [
        Column(header.name(position), cells, text.place)
        for position, cells in enumerate(text.parse().columns)
    ]
    return Table("csv", columns, named=bool(header.names), separator=separator)


def _layout(head: list[str], options: ReadOptions) -> tuple[str, Header, list[list[str]]]:
    """The separator under which the first lines look most like a table of prices."""
    layouts = []
    for separator in SEPARATORS:
        rows = [_split(line, separator) for line in head]
        widest = max(map(len, rows))
        at_most(MAX_COLUMNS, widest, "columns")
        if widest > 1:
            layouts.append((separator, find_header(rows, options), rows))
    if not layouts:
        raise Invalid(
            "The file has only one column. It needs times and prices, "
            "separated by commas, semicolons, tabs or bars."
        )
    return max(layouts, key=lambda layout: layout[1].score)


def _split(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [line]


def _width(header: Header, rows: list[list[str]]) -> int:
    """The number of fields in a row: the header's, give or take trailing separators."""
    widths = [len(row) for row in rows]
    usual = max(widths, key=widths.count, default=len(header.names))
    overflows = any(cell.strip() for row in rows for cell in row[len(header.names) :])
    if header.names and (overflows or any(header.names[usual:])):
        return len(header.names)
    return max(1, usual)


class _Body:
    """The lines below the header."""

    def __init__(self, data: bytes, separator: str, width: int, lines_above: int) -> None:
        self.data, self.separator, self.width = data, separator, width
        self.lines_above = lines_above

    def parse(self) -> pa.Table:
        if self.data.count(b'"') % 2:  # An open quote would swallow the rows below it.
            self._check()
        names = [str(position) for position in range(self.width)]
        try:
            return arrow_csv.read_csv(
                pa.BufferReader(self.data),
                arrow_csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=2 * MAX_LINE_BYTES
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.separator,
                    newlines_in_values=True,
                    invalid_row_handler=lambda row: "skip" if _is_filler(row.text) else "error",
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid:
            at_most(
                MAX_LINE_BYTES, max(map(len, io.BytesIO(self.data)), default=0), "bytes in one line"
            )
            self._check()
            raise

    def place(self, row: int) -> str:
        lines = (line for line, fields in self._records() if len(fields) == self.width)
        return f"line {next(islice(lines, row, None), self.lines_above + row + 1)}"

    def _check(self) -> None:
        for line, fields in self._records(strict=True):
            if len(fields) != self.width and not _is_filler(self.separator.join(fields)):
                raise Invalid(
                    f"At line {line}, the row has {len(fields)} fields where the table has "
                    f"{self.width}. Correct it, and quote any cell that holds {self.separator!r}."
                )

    def _records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each record's first line, and its fields."""
        text = io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")
        reader = csv.reader(text, delimiter=self.separator, strict=strict)
        line = self.lines_above + 1
        try:
            for fields in reader:
                yield line, fields
                line = self.lines_above + reader.line_num + 1
        except csv.Error as error:
            raise Invalid(
                f"At line {line}, a quote is unbalanced or a cell is far too long. Correct the row."
            ) from error


def _is_filler(line: str) -> bool:
    return bool(_FILLER.fullmatch(line))
