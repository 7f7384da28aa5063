"""Routes on one pool or coin. Both kinds share this code."""

from datetime import UTC, datetime
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from app.api.dependencies import KindDep, RuntimeDep, SeriesDep
from app.api.downloads import CSV_TOO, download, records
from app.forecasting.targets import TargetName
from app.schemas.base import Format
from app.schemas.series import (
    Chart,
    ChartQuery,
    EventList,
    Observations,
    SeriesChange,
    SeriesDetail,
    SeriesList,
)
from app.services.series import edit, read
from app.services.series.chart import chart
from app.sources.files import observations_csv
from app.times import iso, to_time

one = APIRouter()
many = APIRouter()
PAGE = 1_000


@many.get("")
def list_series(runtime: RuntimeDep, kind: KindDep) -> SeriesList:
    return read.list_series(runtime, kind)


@one.get("")
def read_series(runtime: RuntimeDep, series: SeriesDep) -> SeriesDetail:
    """The data's extent and health, and the models trained on it."""
    return read.detail(runtime, *series)


@one.patch("")
def change_series(runtime: RuntimeDep, series: SeriesDep, body: SeriesChange) -> SeriesDetail:
    """Correct what is known about it."""
    return edit.change(runtime, *series, body)


@one.get("/events")
def read_events(runtime: RuntimeDep, series: SeriesDep) -> EventList:
    """What has gone wrong with it, over its whole history."""
    return read.list_events(runtime, *series)


@one.delete("", status_code=204)
def delete_series(runtime: RuntimeDep, series: SeriesDep) -> None:
    """Its observations, artifacts and track record go. Leaderboards that it was in stay."""
    edit.delete_series(runtime, *series)


@one.get("/observations", response_model=Observations, responses=CSV_TOO)
def read_observations(
    runtime: RuntimeDep,
    series: SeriesDep,
    limit: Annotated[int | None, Query(ge=1, le=10_000)] = None,
    after: datetime | None = None,
    target: TargetName | None = None,
    format: Format = "json",
) -> Observations | Response:
    """Oldest first: 1,000 a page by default, or all of them as CSV.

    A pool's rows that have quotes but no virtual price come with `target=total_yield`.
    """
    since = to_time(after.replace(tzinfo=after.tzinfo or UTC)) if after else None
    rows = limit if format == "csv" else limit or PAGE
    record, frame, more = read.observations(runtime, *series, target, since, rows)
    marks = {"simulated": record.simulated, "denomination": record.denomination}
    if format == "csv":
        marked = frame.assign(**{name: mark for name, mark in marks.items() if mark})
        return download(observations_csv(marked, record.kind), record.name)
    following = None
    if more:
        path = f"/{record.kind}s/{quote(record.name, safe='')}/observations"
        following = f"{path}?limit={rows}&after={iso(frame['time'].iloc[-1])}"
        following += f"&target={target}" if target else ""
    items = records(frame.rename(columns={"time": "timestamp"}))
    return Observations(items=items, next=following, **marks)


@one.get("/history")
def read_history(
    runtime: RuntimeDep,
    series: SeriesDep,
    query: Annotated[ChartQuery, Query()],
) -> Chart:
    """Price and daily growth for a chart, over the last `days` or all of them."""
    return chart(runtime, *series, query)
