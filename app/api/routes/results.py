"""Routes that show what benchmarks found."""

from typing import Annotated

import pandas as pd
from fastapi import APIRouter, Query, Response

from app.api.dependencies import CSV_TOO, Service, download, records
from app.forecasting.data.series import Kind
from app.forecasting.intervals import DEFAULT_LEVEL
from app.schemas.base import Format, Id, Level, Name, Names
from app.schemas.benchmarks import Predictions
from app.schemas.forecasts import Ranking, RankingQuery
from app.schemas.leaderboard import (
    Backtest,
    BacktestQuery,
    Ensembles,
    Leaderboard,
    LeaderboardQuery,
    ScoreList,
)
from app.services.benchmarks import backtest, ensembles, leaderboard
from app.services.forecasts import ranking
from app.sources.files import stamps, to_csv

router = APIRouter(tags=["results"])


@router.get("/leaderboard", response_model=Leaderboard, responses=CSV_TOO)
def read_leaderboard(
    runtime: Service, query: Annotated[LeaderboardQuery, Query()]
) -> Leaderboard | Response:
    """One benchmark's models in order, over all its pools or all its coins, or on one series."""
    board = leaderboard.leaderboard(runtime, query)
    if query.format == "json":
        return board
    about = board.model_dump(include={"benchmark", "series", "unit", "simulated"})
    rows = [{"rank": row.rank} | row.model_dump(exclude={"settings"}) | about for row in board.rows]
    return download(to_csv(pd.DataFrame(rows)), f"leaderboard-{board.benchmark}")


@router.get("/forecasts")
def rank_pools(runtime: Service, query: Annotated[RankingQuery, Query()]) -> Ranking:
    """Every sound pool by expected APY, which is base yield, and why any other is left out."""
    return ranking.ranking(runtime, query)


@router.get("/benchmarks/{id}/predictions", response_model=Predictions, responses=CSV_TOO)
def read_predictions(
    runtime: Service,
    id: Id,
    series: Name | None = None,
    model: Name | None = None,
    level: Level = DEFAULT_LEVEL,
    points: Annotated[int | None, Query(ge=10, le=10_000, description="Thin for a chart.")] = None,
    format: Format = "json",
) -> Predictions | Response:
    """Every test prediction as prices, with its interval."""
    benchmark, frame = leaderboard.predictions(runtime, id, series, model, level, points)
    if format == "json":
        return Predictions(
            benchmark=id, simulated=benchmark.simulated, level=level, items=records(frame)
        )
    times = {name: stamps(frame[name]) for name in ("origin", "target_time")}
    return download(
        to_csv(frame.assign(**times, simulated=benchmark.simulated)), f"predictions-{id}"
    )


@router.get("/benchmarks/{id}/scores")
def read_scores(runtime: Service, id: Id) -> ScoreList:
    """Each model on each series."""
    return leaderboard.scores(runtime, id)


@router.get("/benchmarks/{id}/ensembles")
def read_ensembles(
    runtime: Service,
    id: Id,
    models: Names | None = None,
    series: Name | None = None,
    kind: Kind | None = None,
) -> Ensembles:
    """The plain average of every set of two or more models, and what each model contributes."""
    return ensembles.ensembles(runtime, id, models, series, kind)


@router.get("/benchmarks/{id}/backtest")
def read_backtest(runtime: Service, id: Id, query: Annotated[BacktestQuery, Query()]) -> Backtest:
    """Hold the pools with the best forecasts, beside the best trailing APY and equal weights."""
    return backtest.backtest(runtime, id, query)
