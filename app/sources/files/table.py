"""The one shape that every format is brought to: named columns whose rows know their place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.errors import Invalid
from app.forecasting.arrays import Ints, Mask
from app.sources.files.options import Format

SAMPLE_ROWS = 300
NO_ROWS = "The file has no rows of data. Send rows that hold a time and a price."


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    label: str
    """The series, where a second level of names gives one."""
    cells: pa.ChunkedArray
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    """Where a row is in the file, in words: "line 7"."""
    native: bool = False
    """The format stored these cells as numbers, so no writing convention applies."""

    @cached_property
    def text(self) -> pa.ChunkedArray:
        """The cells as trimmed text, "" for a blank. Numbers keep every digit."""
        cells = self.cells
        if getattr(cells.type, "tz", None):  # Stored as UTC, whatever the zone.
            clock = cells.cast(pa.timestamp(cells.type.unit)).cast(pa.string())
            cells = pc.binary_join_element_wise(clock, "Z", "")
        return pc.utf8_trim_whitespace(cells.cast(pa.string())).fill_null("")

    @cached_property
    def blank(self) -> Mask:
        return (self.cells.is_null() if self.native else pc.equal(self.text, "")).to_numpy()

    @cached_property
    def sample(self) -> Self:
        """Filled cells from all along the column."""
        spread = self.take(np.arange(0, len(self.cells), 1 + len(self.cells) // SAMPLE_ROWS))
        column = self if spread.blank.all() else spread
        return replace(column.take(np.flatnonzero(~column.blank)[:SAMPLE_ROWS]))

    def take(self, rows: Ints) -> Self:
        """The rows at these rising positions."""
        if len(rows) == len(self.cells):
            return self
        place = self.place  # Not `self`: a cycle would keep the cells in memory.
        return replace(self, cells=self.cells.take(rows), place=lambda at: place(rows[at]))

    def matches(self, pattern: str) -> Mask:
        return pc.match_substring_regex(self.text, f"^(?:{pattern})$", ignore_case=True).to_numpy()

    def mostly(self, pattern: str) -> bool:
        return bool(self.sample.matches(pattern).sum() > len(self.sample.cells) / 2)

    def refuse(self, bad: Mask, why: str, unless: str | None = None) -> None:
        """Raise for the first bad row, if there is one whose cell does not match `unless`."""
        rows = np.flatnonzero(bad)
        for row in (rows[~self.take(rows).matches(unless)] if unless else rows)[:1].tolist():
            shown = quote(cell) if (cell := self.text[row].as_py()) else "a blank"
            raise Invalid(f"At {self.place(row)}, {shown} in column {quote(self.name)} {why}")


@dataclass(frozen=True, eq=False)
class Table:
    format: Format
    columns: list[Column]
    named: bool = True
    """False when the file has no header, and the columns are named by position."""
    separator: str | None = None
    sheet: str | None = None
    stated: Sequence[Column] = ()
    """The fields of a JSON wrapper, each one cell that holds for every row."""
    open_end: Column | None = None
    """The column within whose last cell the file ends, with no line break after it."""


def object_column(name: str, label: str, cells: Sequence[object]) -> Column:
    """Cells that are Python objects. As text, integers past 64 bits stay exact."""
    native = set(map(type, cells)) <= {int, float, Decimal, type(None)}
    text = pa.chunked_array([[None if cell is None else str(cell) for cell in cells]], pa.string())
    return Column(name.encode(errors="replace").decode(), label, text, native=native)


def quote(text: str) -> str:
    """A user's text, short enough for a message."""
    return repr(text if len(text) <= 48 else text[:45] + "...")


def listing(names: Sequence[str]) -> str:
    return ", ".join(map(quote, names[:20])) + (", ..." if len(names) > 20 else "")


def pick(wanted: str, names: Sequence[str], what: str) -> int:
    """The index of a column or sheet that the caller gave by name or by position from 1."""
    folded = [name.strip().casefold() for name in names]
    for known in (names, folded, [str(number + 1) for number in range(len(names))]):
        for spelling in (wanted, wanted.strip().casefold()):
            if spelling in known:
                return known.index(spelling)
    raise Invalid(f"The file has no {what} {quote(wanted)}. Choose one of {listing(names)}.")
