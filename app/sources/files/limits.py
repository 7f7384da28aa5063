"""Size limits on uploads. Each is far above normal use."""

from app.errors import TooLarge

MAX_BODY_BYTES = 256 * 2**20
MAX_ROWS = 5_000_000
MAX_COLUMNS = 500
MAX_CELLS = 50_000_000
MAX_SERIES = 1_000
MAX_LINE_BYTES = 2**20
MAX_PARQUET_BYTES = 512 * 2**20  # Once decoded.
MAX_DECODER_BYTES = 2 * 2**30
# JSON and Excel cells become Python objects, at many times their size in the file.
MAX_JSON_BYTES = 64 * 2**20
MAX_EXCEL_BYTES = 128 * 2**20  # Once decoded.
MAX_OBJECT_CELLS = 8_000_000
ADVICE = "Split it, or leave out the columns that are not needed, and send it as plain CSV."


def check_limit(limit: int, count: int, what: str, fraction: float = 1) -> None:
    if count > limit * fraction:
        why = ", the limit for a file of its size" if fraction < 1 else ""
        raise TooLarge(f"The file has more than {int(limit * fraction):,} {what}{why}. {ADVICE}")


def check_shape(rows: int, columns: int, cells: int = MAX_CELLS, fraction: float = 1) -> None:
    check_limit(MAX_ROWS, rows, "rows", fraction)
    check_limit(MAX_COLUMNS, columns, "columns")
    check_limit(cells, rows * columns, "cells", fraction)
