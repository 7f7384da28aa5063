"""Routes for forecasts, their track record, and the ranking of pools."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.api.dependencies import RuntimeDep, SeriesDep
from app.schemas.base import Name
from app.schemas.forecasts import ForecastQuery, ForecastReply, Ranking, RankingQuery, TrackRecord
from app.services.forecasts.ranking import ranking
from app.services.forecasts.read import get_forecast
from app.services.forecasts.track_record import track_record

one = APIRouter()
router = APIRouter(tags=["results"])


@router.get("/forecasts")
def rank_pools(runtime: RuntimeDep, query: Annotated[RankingQuery, Query()]) -> Ranking:
    """Every sound pool by expected APY, which is base yield, and why any other is left out."""
    return ranking(runtime, query)


@one.get("/forecast")
def read_forecast(
    runtime: RuntimeDep, series: SeriesDep, query: Annotated[ForecastQuery, Query()]
) -> ForecastReply:
    """The value one horizon after the newest observation, with its interval."""
    return get_forecast(runtime, *series, query)


@one.get("/track-record")
def read_track_record(
    runtime: RuntimeDep,
    series: SeriesDep,
    model: Name | None = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 200,
) -> TrackRecord:
    """Live error and coverage of the forecasts that were served, beside the baseline's."""
    return track_record(runtime, *series, model, limit)
