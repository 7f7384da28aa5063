"""What several routes need from a request, and their CSV replies."""

from typing import Annotated, Any, NamedTuple
from urllib.parse import quote

import pandas as pd
from fastapi import Depends, Request, Response

from app.forecasting.data.series import Kind
from app.services.runtime import Runtime

CSV_TOO: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}


class SeriesName(NamedTuple):
    kind: Kind
    name: str


async def _runtime(request: Request) -> Runtime:
    return request.state.runtime


async def _kind(request: Request) -> Kind:
    return "coin" if request.scope["path"].startswith("/coins") else "pool"


async def _series(request: Request) -> SeriesName:
    ((kind, name),) = request.path_params.items()  # The parameter is named `pool` or `coin`.
    return SeriesName("coin" if kind == "coin" else "pool", name)


Service = Annotated[Runtime, Depends(_runtime)]
OfKind = Annotated[Kind, Depends(_kind)]
Named = Annotated[SeriesName, Depends(_series)]


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as plain Python values, a blank as None."""
    columns = {str(name): [None if v != v else v for v in frame[name].tolist()] for name in frame}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def download(data: bytes, name: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}.csv"
    return Response(data, media_type="text/csv", headers={"Content-Disposition": disposition})
