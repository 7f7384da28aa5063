"""Routes for forecasts, their track record, and the ranking of pools."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.api.dependencies import RuntimeDep, SeriesDep
from app.api.downloads import CSV_TOO, download
from app.forecasting.targets import TargetName
from app.schemas.base import Name
from app.schemas.forecasts import ForecastQuery, ForecastReply, Ranking, RankingQuery, TrackRecord
from app.services.forecasts.ranking import as_table, ranking
from app.services.forecasts.read import get_forecast
from app.services.forecasts.track_record import track_record
from app.sources.files import to_csv

one = APIRouter()
router = APIRouter(tags=["results"])


@router.get("/forecasts", response_model=Ranking, responses=CSV_TOO)
def rank_pools(runtime: RuntimeDep, query: Annotated[RankingQuery, Query()]) -> Ranking | Response:
    """Every sound pool by expected APY, and why any other is left out.

    The APY is base yield, unless `target` is `total_yield`.
    """
    ranked = ranking(runtime, query)
    if query.format == "json":
        return ranked
    table = as_table(ranked.model_dump(mode="json"))
    return download(to_csv(table.assign(flags=table["flags"].map(" ".join))), "ranking")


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
    target: TargetName | None = None,
    model: Name | None = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 200,
) -> TrackRecord:
    """Live error and coverage of the forecasts that were served, beside the baseline's."""
    return track_record(runtime, *series, target, model, limit)
