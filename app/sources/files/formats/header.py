"""Where the table starts in a grid of cells, below any titles, notes and units."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from app.sources.files import names
from app.sources.files.limits import MAX_OBJECT_CELLS, check_shape
from app.sources.files.numbers import ANY_NUMBER
from app.sources.files.options import Format, ReadOptions
from app.sources.files.table import Table, cell_text, object_column
from app.sources.files.times import ANY_TIME

HEAD_ROWS = 100
_TIME = re.compile(ANY_TIME, re.IGNORECASE)
_NUMBER = re.compile(ANY_NUMBER, re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    names: list[str]
    """Empty when the table has no header."""
    start: int
    """The first row of data."""
    score: int
    """How much the grid looks like a table of prices; 0 for not at all."""

    def name(self, position: int) -> str:
        if not self.names:
            return f"column {position + 1}"
        return self.names[position] if position < len(self.names) else ""


def find_header(head: Sequence[Sequence[str]], options: ReadOptions) -> Header:
    rows = [[cell.strip()[:200] for cell in row] for row in head]
    first = next((at for at, row in enumerate(rows) if _is_data(row)), len(rows))
    has_data = first < len(rows)
    candidates = []
    for at, row in enumerate(rows[: first + 10]):
        known = 0 if _is_data(row) else _known_roles(row, options)
        fits = at < first and _is_words(row) and (not has_data or len(row) >= len(rows[first]) - 1)
        filled = sum(map(bool, row))
        # A title can pass for data, so a row that names both columns counts wherever it is.
        if len(row) > 1 and (known == 2 or (fits and filled + known > 1)):
            candidates.append((known, filled, -abs(first * has_data - at), at))
    if not candidates:
        return Header([], _headless_start(rows, first) if has_data else 0, int(has_data))
    known, _, _, at = max(candidates)
    start = at + 1
    while start < len(rows) and _is_subheading(rows[start]):
        start += 1
    return Header(rows[at], start, known + has_data)


def _is_data(row: Sequence[str]) -> bool:
    figures = [cell for cell in row if _is_figure(cell)]
    return len(figures) > 1 and any(map(_TIME.fullmatch, figures))


def _is_figure(cell: str) -> bool:
    return len(cell) <= 64 and bool(_NUMBER.fullmatch(cell) or _TIME.fullmatch(cell))


def _is_words(row: Sequence[str]) -> bool:
    return not any(map(_is_figure, row))


def _headless_start(rows: Sequence[Sequence[str]], first: int) -> int:
    """Bad rows above the first good one are data too, to be refused rather than dropped."""
    while first and len(rows[first - 1]) == len(rows[first]) and not _is_words(rows[first - 1]):
        first -= 1
    return first


def _known_roles(row: Sequence[str], options: ReadOptions) -> int:
    roles = ((options.time_column, names.TIME), (options.value_column, names.VALUE["pool"]))
    words = {cell.lower() for cell in row if cell and not _is_figure(cell)}
    return sum(
        (given or "").lower() in words or any(names.is_called(word, known) for word in words)
        for given, known in roles
    )


def _is_subheading(row: Sequence[str]) -> bool:
    """A blank row, a row of units, or another level of names."""
    return _is_words(row) and any(
        not cell or cell[0] in "([" or names.is_called(cell, names.TIME + names.SERIES)
        for cell in row or [""]
    )


def grid_header(rows: Sequence[Sequence[object]], options: ReadOptions) -> Header:
    check_shape(len(rows), max(map(len, rows), default=0), MAX_OBJECT_CELLS)
    return find_header([list(map(cell_text, row)) for row in rows[:HEAD_ROWS]], options)


def grid_table(
    format: Format, rows: Sequence[Sequence[object]], header: Header, place: Callable[[int], str]
) -> Table:
    columns = [
        object_column(header.name(position), cells, lambda row: place(row + header.start))
        for position, cells in enumerate(zip_longest(*rows[header.start :]))
    ]
    return Table(format, columns, named=bool(header.names))
