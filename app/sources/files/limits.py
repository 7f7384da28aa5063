"""How big a file may be. Each limit is far above real use."""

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
SPLIT_IT = "Split it, or leave out the columns that are not needed, and send it as plain CSV."


def share_of_limits(sent: bytes) -> float:
    """A tenth for each MiB, so that a small file cannot decode to a huge one."""
    return min(max(len(sent) / 2**20, 1) / 10, 1)


def at_most(limit: int, count: int, what: str, share: float = 1) -> None:
    if count > limit * share:
        why = ", the limit for a file of its size" if share < 1 else ""
        raise TooLarge(f"The file has more than {int(limit * share):,} {what}{why}. {SPLIT_IT}")


def check_shape(rows: int, columns: int, cells: int = MAX_CELLS, share: float = 1) -> None:
    at_most(MAX_ROWS, rows, "rows", share)
    at_most(MAX_COLUMNS, columns, "columns")
    at_most(cells, rows * columns, "cells", share)
