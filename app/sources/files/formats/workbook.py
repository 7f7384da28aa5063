"""Excel workbooks (.xlsx)."""

import io
import re
import zipfile
from dataclasses import replace
from typing import Any
from xml.parsers import expat

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from app.errors import Invalid, Problem
from app.sources.files.formats.header import grid_header, grid_table
from app.sources.files.limits import MAX_EXCEL_BYTES, MAX_OBJECT_CELLS, at_most, check_shape
from app.sources.files.options import ReadOptions
from app.sources.files.table import NO_ROWS, Table, listing, pick, row_place

_REFERENCE = re.compile(r"([A-Z]{0,7})(\d{1,12})", re.IGNORECASE)


def excel_table(data: bytes, options: ReadOptions) -> Table:
    try:
        _check_size(data)
        sheets = _read_sheets(data, options.sheet)
    except (Problem, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the Rust parser is not an Exception.
        raise Invalid("The workbook is damaged or cut short. Save it again as .xlsx.") from error

    headers = {name: grid_header(rows, options) for name, rows in sheets.items()}
    if not headers:
        raise Invalid(NO_ROWS)
    best = max(header.score for header in headers.values())
    name, *rivals = (name for name, header in headers.items() if header.score == best)
    if rivals and best:
        raise Invalid(f"Sheets {listing([name, *rivals])} all hold prices. Choose one with sheet.")
    return replace(grid_table("excel", sheets[name], headers[name], row_place), sheet=name)


def _read_sheets(data: bytes, wanted: str | None) -> dict[str, list[list[Any]]]:
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        if wanted:
            names = [book.sheet_names[pick(wanted, book.sheet_names, "sheet")]]
        else:
            names = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
                and sheet.visible == SheetVisibleEnum.Visible
            ]
        return {name: _cells(book, name) for name in names}


def _cells(book: CalamineWorkbook, name: str) -> list[list[Any]]:
    # Leading empty rows are kept so that row numbers are the sheet's own.
    rows: list[list[Any]] = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
        skip_empty_area=False, preserve_errors=True, empty_as_none=True
    )
    return [[_plain(cell) for cell in row] for row in rows]


def _plain(cell: Any) -> Any:
    """An error cell as its text, and a whole number without the ".0" that Excel never shows."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return getattr(cell, "value", cell)


def _check_size(data: bytes) -> None:
    """The parser lays out every cell up to a sheet's furthest, so that is measured beforehand."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise Invalid(
                "The file is a zip archive but not an .xlsx workbook. "
                "Unzip it, or save it as .xlsx or CSV."
            )
        parts = archive.infolist()
        at_most(MAX_EXCEL_BYTES, sum(part.file_size for part in parts), "bytes once decompressed")
        cells = 0
        for part in parts:
            if part.filename.lower().endswith(".xml"):
                cells += _Extent(archive.read(part)).cells
                at_most(MAX_OBJECT_CELLS, cells, "cells")


class _Extent:
    """How far the cells of one part of a workbook reach."""

    def __init__(self, xml: bytes) -> None:
        self.row = self.column = self.rows = self.columns = 0
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._visit
        parser.Parse(xml, True)

    @property
    def cells(self) -> int:
        return self.rows * self.columns

    def _visit(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "sst":
            at_most(MAX_OBJECT_CELLS, int(attributes.get("uniqueCount", 0)), "cells")
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif tag == "c":
            self.column += 1
            if found := _REFERENCE.fullmatch(attributes.get("r", "")):
                self.row, self.column = int(found[2]), 0
                for letter in found[1].upper():
                    self.column = 26 * self.column + ord(letter) - ord("A") + 1
        elif tag in ("v", "is"):  # Cells that are only formatted take no room.
            self.rows, self.columns = max(self.rows, self.row), max(self.columns, self.column)
            check_shape(self.rows, self.columns, MAX_OBJECT_CELLS)
