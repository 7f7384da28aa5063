"""Find the header and the first data row in a grid of cells, below any titles and notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from app.sources.files import column_names as names
from app.sources.files.limits import MAX_COLUMNS, MAX_OBJECT_CELLS, check_shape
from app.sources.files.numbers import ANY_NUMBER
from app.sources.files.raw_table import RawTable, object_column
from app.sources.files.read_options import Format, ReadOptions
from app.sources.files.times import ANY_TIME

HEAD_ROWS = 100
_TIME = re.compile(ANY_TIME, re.IGNORECASE)
_NUMBER = re.compile(ANY_NUMBER, re.IGNORECASE)
Row = Sequence[str]
Grid = Sequence[Sequence[object]]


@dataclass(frozen=True)
class Header:
    headings: list[tuple[str, str]]
    """Each column's name and series label. Empty when the table has no header."""
    start: int
    """The first row of data."""
    score: int
    """How much the grid looks like a table of prices; 0 for not at all."""

    def heading(self, position: int) -> tuple[str, str]:
        unnamed = "" if self.headings else f"column {position + 1}"
        return self.headings[position] if position < len(self.headings) else (unnamed, "")


def find_header(head: Sequence[Row], options: ReadOptions) -> Header:
    rows = [[cell.strip()[:200] for cell in row] for row in head]
    first = next((at for at, row in enumerate(rows) if _is_data(row)), len(rows))
    width = len(rows[first]) if (has_data := first < len(rows)) else 0
    candidates = []
    for at, row in enumerate(rows[: first + 10]):
        known = (
            0 if _is_data(row) else names.count_required(row, options, names.PRICE + names.YIELD)
        )
        fits = at < first and _is_text(row) and len(row) >= width - 1
        filled = sum(map(bool, row))
        # A title can pass for data, so a row that names both columns counts wherever it is.
        if len(row) > 1 and (known == 2 or (fits and filled + known > 1)):
            candidates.append((known, filled, -abs(first * has_data - at), at))
    if not candidates:
        # Bad rows above the first good one are data too, to be refused rather than dropped.
        while first and len(rows[first - 1]) == width and not _is_text(rows[first - 1]):
            first -= 1
        return Header([], first * has_data, int(has_data))
    known, _, _, at = max(candidates)
    start = at + 1
    while start < len(rows) and _is_subheading(rows[start]):
        start += 1
    return Header(_headings(rows[:start], at), start, known + has_data)


def _headings(rows: Sequence[Row], at: int) -> list[tuple[str, str]]:
    """An adjacent row names the series if it starts with `Ticker`, or price names repeat."""
    for upper, lower in (rows[top : top + 2] for top in (at, at - 1) if 0 <= top < len(rows) - 1):
        if len(upper) == len(lower) and all(lower[1:-1]) and any(upper[1:]):
            merged = [next(filter(None, upper[end:0:-1]), "") for end in range(1, len(upper))]
            headings = split_levels(merged, lower[1:])
            prices = [name for name, _ in sorted({*headings}) if names.matches(name, names.PRICE)]
            headed = names.matches((lower if upper is rows[at] else upper)[0], names.SERIES)
            if prices and (headed or prices.count(prices[0]) > 1 or prices[0] not in rows[at]):
                return [("".join(rows[-1][:1]) or rows[at][0], ""), *headings]
    return [(name, "") for name in rows[at]]


def split_levels(upper: Row, lower: Row) -> list[tuple[str, str]]:
    """Each column's name and series label, from two levels of names in either order."""
    swap = any(names.matches(cell, names.PRICE) for cell in lower)
    return [(b, a) if swap and b else (a, b) for a, b in zip(upper, lower, strict=True)]


def _is_data(row: Row) -> bool:
    values = [cell for cell in row if _is_value(cell)]
    return len(values) > 1 and any(map(_TIME.fullmatch, values))


def _is_value(cell: str) -> bool:
    return len(cell) <= 64 and bool(_NUMBER.fullmatch(cell) or _TIME.fullmatch(cell))


def _is_text(row: Row) -> bool:
    return not any(map(_is_value, row))


def _is_subheading(row: Row) -> bool:
    """A blank row, a row of units, or another level of names."""
    return _is_text(row) and any(
        not cell or cell[0] in "([" or names.matches(cell, names.TIME + names.SERIES)
        for cell in row or [""]
    )


def grid_header(rows: Grid, options: ReadOptions) -> Header:
    head = [["" if c is None else str(c) for c in row[:MAX_COLUMNS]] for row in rows[:HEAD_ROWS]]
    return find_header(head, options)


def grid_table(format: Format, rows: Grid, header: Header, fraction: float = 1) -> RawTable:
    check_shape(len(rows), max(map(len, rows), default=0), MAX_OBJECT_CELLS, fraction)
    cells = enumerate(zip_longest(*rows[header.start :]))
    columns = [object_column(*header.heading(at), each) for at, each in cells]
    placed = [replace(c, locate=lambda row: f"row {header.start + row + 1}") for c in columns]
    return RawTable(format, placed, named=bool(header.headings))
