"""A table as a reply: JSON records, or a CSV download."""

from typing import Any
from urllib.parse import quote

import pandas as pd
from fastapi import Response

CSV_TOO: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as plain Python values, a blank as None."""
    columns = {str(name): [None if v != v else v for v in frame[name].tolist()] for name in frame}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def download(data: bytes, name: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}.csv"
    return Response(data, media_type="text/csv", headers={"Content-Disposition": disposition})
