"""Routes on one pool or coin. Both kinds share this code."""

from datetime import UTC, datetime
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from app.api.dependencies import CSV_TOO, Named, OfKind, Service, download, records
from app.schemas.base import Format, Name
from app.schemas.forecasts import Forecast, ModelQuery, TrackRecord
from app.schemas.series import (
    Chart,
    EventList,
    Observations,
    SeriesChange,
    SeriesDetail,
    SeriesList,
)
from app.services.forecasts import read as forecasts
from app.services.forecasts.track_record import track_record
from app.services.series import read as service
from app.services.series.status import list_events
from app.sources.files import observations_csv
from app.times import iso, to_time

one = APIRouter()
many = APIRouter()
PAGE = 1_000


@many.get("")
def list_series(runtime: Service, kind: OfKind) -> SeriesList:
    return service.list_series(runtime, kind)


@one.get("")
def read_series(runtime: Service, series: Named) -> SeriesDetail:
    """The data's extent and health, and the models trained on it."""
    return service.detail(runtime, *series)


@one.patch("")
def change_series(runtime: Service, series: Named, asked: SeriesChange) -> SeriesDetail:
    """Correct what is known about it."""
    return service.change(runtime, *series, asked)


@one.get("/events")
def read_events(runtime: Service, series: Named) -> EventList:
    """What has gone wrong with it, over its whole history."""
    return list_events(runtime, *series)


@one.delete("", status_code=204)
def delete_series(runtime: Service, series: Named) -> None:
    """Its observations, artifacts and track record go. Leaderboards that it was in stay."""
    service.delete(runtime, *series)


@one.get("/observations", response_model=Observations, responses=CSV_TOO)
def read_observations(
    runtime: Service,
    series: Named,
    limit: Annotated[int | None, Query(ge=1, le=10_000)] = None,
    after: datetime | None = None,
    format: Format = "json",
) -> Observations | Response:
    """Oldest first: 1,000 a page by default, or all of them as CSV."""
    since = to_time(after.replace(tzinfo=after.tzinfo or UTC)) if after else None
    rows = limit if format == "csv" else limit or PAGE
    record, frame = service.observations(runtime, *series, since, rows)
    marks = {"simulated": record.simulated, "denomination": record.denomination}
    if format == "csv":
        marked = frame.assign(**{name: mark for name, mark in marks.items() if mark})
        return download(observations_csv(marked, record.kind), record.name)
    following = None
    if len(frame) and (last := frame["time"].iloc[-1]) < record.last:
        path = f"/{record.kind}s/{quote(record.name, safe='')}/observations"
        following = f"{path}?limit={rows}&after={iso(last)}"
    items = records(frame.rename(columns={"time": "timestamp"}))
    return Observations(items=items, next=following, **marks)


@one.get("/history")
def read_history(
    runtime: Service,
    series: Named,
    points: Annotated[int, Query(ge=10, le=10_000)] = 1_000,
    days: Annotated[int | None, Query(ge=1, le=36_500)] = None,
) -> Chart:
    """Price and daily growth for a chart, over the last `days` or all of them."""
    return service.history(runtime, *series, points, days)


@one.get("/forecast")
def read_forecast(
    runtime: Service, series: Named, query: Annotated[ModelQuery, Query()]
) -> Forecast:
    """The value one horizon after the newest observation, with its interval."""
    return forecasts.forecast(runtime, *series, query)


@one.get("/track-record")
def read_track_record(
    runtime: Service,
    series: Named,
    model: Name | None = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 200,
) -> TrackRecord:
    """Live error and coverage of the forecasts that were served, beside the baseline's."""
    return track_record(runtime, *series, model, limit)
