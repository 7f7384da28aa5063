"""Where the table starts in a grid of cells, below any titles, notes and units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, zip_longest

from app.sources.files import names
from app.sources.files.limits import MAX_OBJECT_CELLS, check_shape
from app.sources.files.numbers import ANY_NUMBER
from app.sources.files.options import Format, ReadOptions
from app.sources.files.table import Table, object_column, row_place
from app.sources.files.times import ANY_TIME

HEAD_ROWS = 100
_TIME = re.compile(ANY_TIME, re.IGNORECASE)
_NUMBER = re.compile(ANY_NUMBER, re.IGNORECASE)
Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    headings: list[tuple[str, str]]
    """Each column's name and series label. Empty when the table has no header."""
    start: int
    """The first row of data."""
    score: int
    """How much the grid looks like a table of prices; 0 for not at all."""

    def heading(self, position: int) -> tuple[str, str]:
        if position < len(self.headings):
            return self.headings[position]
        return "" if self.headings else f"column {position + 1}", ""


def find_header(head: Sequence[Row], options: ReadOptions) -> Header:
    rows = [[cell.strip()[:200] for cell in row] for row in head]
    first = next((at for at, row in enumerate(rows) if _is_data(row)), len(rows))
    has_data = first < len(rows)
    candidates = []
    for at, row in enumerate(rows[: first + 10]):
        known = 0 if _is_data(row) else names.known_roles(row, options)
        fits = at < first and _is_words(row) and (not has_data or len(row) >= len(rows[first]) - 1)
        filled = sum(map(bool, row))
        # A title can pass for data, so a row that names both columns counts wherever it is.
        if len(row) > 1 and (known == 2 or (fits and filled + known > 1)):
            candidates.append((known, filled, -abs(first * has_data - at), at))
    if not candidates:
        # Bad rows above the first good one are data too, to be refused rather than dropped.
        while has_data and first and len(rows[first - 1]) == len(rows[first]):
            if _is_words(rows[first - 1]):
                break
            first -= 1
        return Header([], first * has_data, int(has_data))
    known, _, _, at = max(candidates)
    start = at + 1
    while start < len(rows) and _is_subheading(rows[start]):
        start += 1
    return Header(_headings(rows[:start], at), start, known + has_data)


def _headings(rows: Sequence[Row], at: int) -> list[tuple[str, str]]:
    """A neighbouring row labels the series if it is headed `Ticker`, or if price names repeat."""
    for upper, lower in (rows[top : top + 2] for top in (at, at - 1) if 0 <= top < len(rows) - 1):
        if len(upper) == len(lower) and all(lower[1:]) and any(upper[1:]):
            filled: list[str] = [*accumulate(upper[1:], lambda left, cell: cell or left)]  # Merged.
            headings = split_levels(filled, lower[1:])
            prices = [each for each in headings if names.is_called(each[0], names.PRICE)]
            headed = any(names.is_called(row[0], names.SERIES) for row in (upper, lower))
            if len(dict(prices)) < len(set(prices)) or (headed and len(rows) > at + 1 and prices):
                return [(rows[-1][0] if any(rows[-1][:1]) else rows[at][0], ""), *headings]
    return [(name, "") for name in rows[at]]


def split_levels(upper: Row, lower: Row) -> list[tuple[str, str]]:
    """Each column's name and series label, from two levels of names in either order."""
    pairs = list(zip(upper, lower, strict=True))
    if any(names.is_called(cell, names.PRICE) for cell in lower):
        return [(below, above) if below else (above, "") for above, below in pairs]
    return pairs


def _is_data(row: Row) -> bool:
    figures = [cell for cell in row if _is_figure(cell)]
    return len(figures) > 1 and any(map(_TIME.fullmatch, figures))


def _is_figure(cell: str) -> bool:
    return len(cell) <= 64 and bool(_NUMBER.fullmatch(cell) or _TIME.fullmatch(cell))


def _is_words(row: Row) -> bool:
    return not any(map(_is_figure, row))


def _is_subheading(row: Row) -> bool:
    """A blank row, a row of units, or another level of names."""
    return _is_words(row) and any(
        not cell or cell[0] in "([" or names.is_called(cell, names.TIME + names.SERIES)
        for cell in row or [""]
    )


def grid_header(rows: Sequence[Sequence[object]], options: ReadOptions, share: float = 1) -> Header:
    check_shape(len(rows), max(map(len, rows), default=0), MAX_OBJECT_CELLS, share)
    head = [["" if cell is None else str(cell) for cell in row] for row in rows[:HEAD_ROWS]]
    return find_header(head, options)


def grid_table(format: Format, rows: Sequence[Sequence[object]], header: Header) -> Table:
    columns = []
    for position, cells in enumerate(zip_longest(*rows[header.start :])):
        name, label = header.heading(position)
        columns.append(object_column(name, cells, lambda row: row_place(row + header.start), label))
    return Table(format, columns, named=bool(header.headings))
