"""Routes that score someone else's forecasts."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.api.dependencies import RuntimeDep
from app.api.downloads import CSV_TOO, download, records
from app.api.files import FILE_BODY, File
from app.schemas.base import Format, Id
from app.schemas.benchmarks import Label, OriginList, OutsideOptions
from app.schemas.leaderboard import Leaderboard, LeaderboardQuery
from app.services.benchmarks import outside
from app.services.benchmarks.leaderboard import leaderboard
from app.sources.files import iso_times, to_csv

router = APIRouter(tags=["outside forecasts"])


@router.get("/benchmarks/{id}/origins", response_model=OriginList, responses=CSV_TOO)
def read_origins(runtime: RuntimeDep, id: Id, format: Format = "json") -> OriginList | Response:
    """Every test origin. Forecast the price at each `target_time` from the rows up to `origin`."""
    frame = outside.origins_of(runtime, id)
    if format == "json":
        return OriginList(benchmark=id, items=records(frame))
    times = {name: iso_times(frame[name]) for name in ("origin", "target_time")}
    return download(to_csv(frame.assign(**times)), f"origins-{id}")


@router.post("/benchmarks/{id}/predictions", openapi_extra=FILE_BODY)
def add_predictions(
    runtime: RuntimeDep, id: Id, data: File, options: Annotated[OutsideOptions, Query()]
) -> Leaderboard:
    """Score a table of `series, origin, forecast`, and optionally a 90% `lower, upper`.

    It needs one row for every test origin. It joins the leaderboard, marked as outside.
    """
    outside.add_forecasts(runtime, id, data, options)
    return leaderboard(runtime, LeaderboardQuery(benchmark=id))


@router.delete("/benchmarks/{id}/predictions", status_code=204)
def delete_predictions(runtime: RuntimeDep, id: Id, model: Label) -> None:
    """Take an outside model off the leaderboard."""
    outside.delete_forecasts(runtime, id, model)
