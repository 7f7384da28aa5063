"""How big a file may be. Each limit is far above real use."""

from app.errors import TooLarge

MAX_BODY_BYTES = 256 * 2**20
MAX_ROWS = 5_000_000
MAX_COLUMNS = 500
MAX_CELLS = 50_000_000
MAX_SERIES = 1_000
MAX_DATES = 50_000  # Different spellings of a day, other than ISO 8601.
MAX_LINE_BYTES = 2**20
MAX_PARQUET_BYTES = 512 * 2**20  # Once decompressed.
# JSON and Excel cells become Python objects, at many times their size in the file.
MAX_JSON_BYTES = 64 * 2**20
MAX_JSON_DEPTH = 32
MAX_EXCEL_BYTES = 128 * 2**20  # Once decompressed.
MAX_OBJECT_CELLS = 8_000_000


def at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise TooLarge(
            f"The file has more than {limit:,} {what}. "
            "Split it, or leave out the columns that are not needed, and send it as CSV."
        )


def check_shape(rows: int, columns: int, cells: int = MAX_CELLS) -> None:
    at_most(MAX_ROWS, rows, "rows")
    at_most(MAX_COLUMNS, columns, "columns")
    at_most(cells, rows * columns, "cells")
