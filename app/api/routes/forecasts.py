"""Routes for forecasts, their track record, and the ranking of pools."""

from typing import Annotated

import pandas as pd
from fastapi import APIRouter, Query, Response

from app.api.dependencies import RuntimeDep, SeriesDep
from app.api.downloads import CSV_TOO, download
from app.forecasting.targets import TargetName
from app.schemas.base import Name
from app.schemas.forecasts import ForecastQuery, ForecastReply, Ranking, RankingQuery, TrackRecord
from app.services.forecasts.ranking import ranking
from app.services.forecasts.read import get_forecast
from app.services.forecasts.track_record import track_record
from app.sources.files import to_csv

one = APIRouter()
router = APIRouter(tags=["results"])
CSV_COLUMNS = [
    *("rank", "name", "denomination", "tvl", "target", "horizon_hours", "as_of"),
    *("expected_apy_pct", "base_apy_pct", "staking_apy_pct", "rewards_apy_pct", "partial", "boost"),
    *("apy_pct", "apy_lower_pct", "apy_upper_pct", "level", "trailing_apy_pct", "fall_chance"),
    *("model", "skill", "verdict", "borrowed", "simulated", "flags", "reason"),
]


@router.get("/forecasts", response_model=Ranking, responses=CSV_TOO)
def rank_pools(runtime: RuntimeDep, query: Annotated[RankingQuery, Query()]) -> Ranking | Response:
    """Every sound pool by expected APY, and why any other is left out.

    The APY is base yield, unless `target` is `total_yield`.
    """
    ranked = ranking(runtime, query)
    return ranked if query.format == "json" else download(to_csv(_table(ranked)), "ranking")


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


def _table(ranked: Ranking) -> pd.DataFrame:
    """The pools that are left out come last, with no rank and with their `reason`."""
    pools = ranked.model_dump(mode="json", include={"items", "unranked"})
    rows = [*pools["items"], *pools["unranked"]]
    for row in rows:
        row |= {f"{part}_apy_pct": apy for part, apy in (row.get("parts") or {}).items()}
        row |= {"flags": " ".join(row["flags"]), "boost": ranked.boost}
    return pd.DataFrame(rows, columns=CSV_COLUMNS).astype(
        {"rank": "Int64", "horizon_hours": "Int64"}
    )
