"""A file's cells as named columns, not yet parsed as times or prices. Every format gives this."""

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
from app.remedies import Remedy
from app.sources.files.read_options import Format

SAMPLE_ROWS = 300
NO_ROWS = "The file has no rows of data. Send rows that hold a time, and a price or a yield."


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    label: str
    """The series name, if the header has a second level that gives one."""
    cells: pa.ChunkedArray
    locate: Callable[[int], str] = lambda row: f"row {row + 1}"
    """A row's location in the file, for error messages: "line 7"."""
    numeric: bool = False
    """The format stored these cells as numbers, so there is no decimal mark to detect."""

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
        return (self.cells.is_null() if self.numeric else pc.equal(self.text, "")).to_numpy()

    @cached_property
    def sample(self) -> Self:
        """Non-blank cells spread over the column. Always a copy, to avoid a reference cycle."""
        spread = self.take(np.arange(0, len(self.cells), 1 + len(self.cells) // SAMPLE_ROWS))
        column = self if spread.blank.all() else spread
        return replace(column.take(np.flatnonzero(~column.blank)[:SAMPLE_ROWS]))

    def take(self, rows: Ints) -> Self:
        """The rows at these ascending positions."""
        if len(rows) == len(self.cells):
            return self
        locate = self.locate  # Not `self`: a cycle would keep the cells in memory.
        return replace(self, cells=self.cells.take(rows), locate=lambda at: locate(rows[at]))

    def matches(self, pattern: str) -> Mask:
        return pc.match_substring_regex(self.text, f"^(?:{pattern})$", ignore_case=True).to_numpy()

    def mostly(self, pattern: str) -> bool:
        return bool(self.sample.matches(pattern).sum() > len(self.sample.cells) / 2)

    def refuse(
        self, bad: Mask, why: str, unless: str | None = None, remedy: Remedy | None = None
    ) -> None:
        """Raise for the first bad row, if there is one whose cell does not match `unless`."""
        rows = np.flatnonzero(bad)
        for row in (rows[~self.take(rows).matches(unless)] if unless else rows)[:1].tolist():
            shown = quote(cell) if (cell := self.text[row].as_py()) else "a blank"
            raise Invalid(
                f"At {self.locate(row)}, {shown} in column {quote(self.name)} {why}", remedy
            )


@dataclass(frozen=True, eq=False)
class RawTable:
    format: Format
    columns: list[Column]
    named: bool = True
    """False when the file has no header, and the columns are named by position."""
    separator: str | None = None
    sheet: str | None = None
    metadata: Sequence[Column] = ()
    """Fields of a JSON wrapper object, as one-cell columns that apply to every row."""
    unterminated: Column | None = None
    """The last column, if the file has no final line break and so may be truncated."""
    percent_format: bool = False
    """Whether a workbook shows some cells as percentages, which it stores as fractions."""


def object_column(name: str, label: str, cells: Sequence[object]) -> Column:
    """Store Python objects as text, so that integers wider than 64 bits stay exact."""
    numeric = set(map(type, cells)) <= {int, float, Decimal, type(None)}
    text = pa.chunked_array([[None if cell is None else str(cell) for cell in cells]], pa.string())
    return Column(name.encode(errors="replace").decode(), label, text, numeric=numeric)


def quote(text: str) -> str:
    """A user's text, short enough for a message."""
    return repr(text if len(text) <= 48 else text[:45] + "...")


def quote_all(names: Sequence[str]) -> str:
    return ", ".join(map(quote, names[:20])) + (", ..." if len(names) > 20 else "")


def find_index(wanted: str, names: Sequence[str], what: str) -> int:
    """The index of a column or sheet that the caller gave by name or by position from 1."""
    folded = [name.strip().casefold() for name in names]
    for known in (names, folded, [str(number + 1) for number in range(len(names))]):
        for spelling in (wanted, wanted.strip().casefold()):
            if spelling in known:
                return known.index(spelling)
    raise Invalid(f"The file has no {what} {quote(wanted)}. Choose one of {quote_all(names)}.")
