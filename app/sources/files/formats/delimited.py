"""CSV with any usual separator. Arrow parses it; the csv module finds lines for messages."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.csv as arrow_csv

from app.errors import Invalid
from app.sources.files.formats.header import HEAD_ROWS, Header, find_header
from app.sources.files.limits import MAX_LINE_BYTES, at_most, check_shape
from app.sources.files.options import ReadOptions
from app.sources.files.table import NO_ROWS, Column, Table

# The comma is last: where another separator fits as well, commas are decimal marks.
SEPARATORS = ("\t", ";", "|", ",")
_FILLER = re.compile(r'[\s,;|"]*|(#|```).*')


def csv_table(data: bytes, options: ReadOptions, share: float) -> Table:
    lines = max(data.count(b"\n"), data.count(b"\r"))
    head = data[: 4 * MAX_LINE_BYTES].splitlines(keepends=True)[:HEAD_ROWS]
    at_most(MAX_LINE_BYTES, max(map(len, head)), "bytes in one line")
    data.decode()  # Refuses anything that is not UTF-8.

    separator, header, rows = _layout([line.decode(errors="ignore") for line in head], options)
    filled = [row for row in rows[header.start :] if any(row)]
    if not filled and lines <= HEAD_ROWS:
        raise Invalid(NO_ROWS)
    width = _width([name for name, _ in header.headings], filled)
    check_shape(lines - header.start, width, share=share)
    text = data[sum(map(len, head[: header.start])) :]
    text = text.replace(f'{separator} "'.encode(), f'{separator}"'.encode())  # As Arrow needs.
    body, columns = _Body(text, separator, width, header.start), []
    for position, cells in enumerate(body.parse().columns):
        name, label = header.heading(position)
        columns.append(Column(name, cells, body.place, label))
    last = cells[-1].as_py().encode() if len(cells) else b""
    open_end = columns[-1] if last and data.endswith(last) and not last[-1:].isspace() else None
    return Table("csv", columns, bool(header.headings), separator, open_end=open_end)


def _layout(head: list[str], options: ReadOptions) -> tuple[str, Header, list[list[str]]]:
    """The separator under which the first lines look most like a table of prices."""
    layouts = []
    for separator in SEPARATORS:
        rows = [_split(line, separator) for line in head]
        check_shape(0, widest := max(map(len, rows)))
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


def _width(names: list[str], rows: list[list[str]]) -> int:
    """The number of fields in a row: the header's, give or take trailing separators."""
    widths = [len(row) for row in rows]
    usual = max(widths, key=widths.count, default=len(names))
    overflows = any(cell.strip() for row in rows for cell in row[len(names) :])
    return len(names) if names and (overflows or any(names[usual:])) else max(1, usual)


@dataclass(frozen=True)
class _Body:
    """The lines below the header."""

    data: bytes
    separator: str
    width: int
    lines_above: int

    def parse(self) -> pa.Table:
        if self.data.count(b'"') % 2:  # An open quote would swallow the rows below it.
            self._check()
        types = {str(position): pa.string() for position in range(self.width)}
        read = arrow_csv.ReadOptions(use_threads=False, block_size=2 * MAX_LINE_BYTES)
        read.column_names = list(types)
        parse = arrow_csv.ParseOptions(delimiter=self.separator, newlines_in_values=True)
        parse.invalid_row_handler = lambda row: "skip" if _FILLER.fullmatch(row.text) else "error"
        convert = arrow_csv.ConvertOptions(column_types=types)
        try:
            return arrow_csv.read_csv(pa.BufferReader(self.data), read, parse, convert)
        except pa.ArrowInvalid:
            self._check()
            raise

    def place(self, row: int) -> str:
        lines = (line for line, fields in self._records() if len(fields) == self.width)
        return f"line {next(islice(lines, row, None), self.lines_above + row + 1)}"

    def _check(self) -> None:
        longest = max(map(len, io.BytesIO(self.data.replace(b"\r", b"\n"))), default=0)
        at_most(MAX_LINE_BYTES, longest, "bytes in one line")
        for line, fields in self._records(strict=True):
            if len(fields) != self.width and not _FILLER.fullmatch(self.separator.join(fields)):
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
