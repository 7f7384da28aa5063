"""Routes that show what benchmarks found."""

from typing import Annotated

import pandas as pd
from fastapi import APIRouter, Query, Response

from app.api.dependencies import RuntimeDep
from app.api.downloads import CSV_TOO, download, records
from app.forecasting.intervals import DEFAULT_LEVEL
from app.forecasting.targets import Kind
from app.schemas.backtests import Backtest, BacktestQuery
from app.schemas.base import Format, Id, Level, Name, Names
from app.schemas.benchmarks import PredictionList
from app.schemas.leaderboard import (
    BoardQuery,
    Ensembles,
    Importance,
    Leaderboard,
    LeaderboardQuery,
    ScoreList,
    Wins,
)
from app.services.benchmarks import comparisons, ensembles, leaderboard
from app.services.benchmarks.predictions import priced_predictions
from app.services.plans import backtest
from app.sources.files import iso_times, to_csv

router = APIRouter(tags=["results"])


@router.get("/leaderboard", response_model=Leaderboard, responses=CSV_TOO)
def read_leaderboard(
    runtime: RuntimeDep, query: Annotated[LeaderboardQuery, Query()]
) -> Leaderboard | Response:
    """One benchmark's models in order, over all its pools or all its coins, or on one series."""
    board = leaderboard.leaderboard(runtime, query)
    if query.format == "json":
        return board
    about = board.model_dump(include={"benchmark", "series", "unit", "simulated"})
    rows = [{"rank": row.rank} | row.model_dump(exclude={"settings"}) | about for row in board.rows]
    return download(to_csv(pd.DataFrame(rows)), f"leaderboard-{board.benchmark}")


@router.get("/benchmarks/{id}/predictions", response_model=PredictionList, responses=CSV_TOO)
def read_predictions(
    runtime: RuntimeDep,
    id: Id,
    series: Name | None = None,
    model: Name | None = None,
    level: Level = DEFAULT_LEVEL,
    points: Annotated[int | None, Query(ge=10, le=10_000, description="Thin for a chart.")] = None,
    format: Format = "json",
) -> PredictionList | Response:
    """Every test prediction as prices, with its interval."""
    benchmark, frame = priced_predictions(runtime, id, series, model, level, points)
    if format == "json":
        return PredictionList(
            benchmark=id, simulated=benchmark.simulated, level=level, items=records(frame)
        )
    times = {name: iso_times(frame[name]) for name in ("origin", "target_time")}
    return download(
        to_csv(frame.assign(**times, simulated=benchmark.simulated)), f"predictions-{id}"
    )


@router.get("/benchmarks/{id}/scores")
def read_scores(runtime: RuntimeDep, id: Id) -> ScoreList:
    """Each model on each series."""
    return leaderboard.scores(runtime, id)


@router.get("/benchmarks/{id}/wins", response_model=Wins, responses=CSV_TOO)
def read_wins(
    runtime: RuntimeDep, id: Id, query: Annotated[BoardQuery, Query()]
) -> Wins | Response:
    """For each pair of models, the series on which each had the lower error."""
    found = comparisons.wins(runtime, id, query.kind)
    return found if query.format == "json" else _items_as_csv(found, f"wins-{id}")


@router.get("/benchmarks/{id}/importance", response_model=Importance, responses=CSV_TOO)
def read_importance(
    runtime: RuntimeDep, id: Id, query: Annotated[BoardQuery, Query()]
) -> Importance | Response:
    """How much each model's test error rises when a family of features is shuffled."""
    found = comparisons.importance(runtime, id, query.kind)
    return found if query.format == "json" else _items_as_csv(found, f"importance-{id}")


@router.get("/benchmarks/{id}/ensembles")
def read_ensembles(
    runtime: RuntimeDep,
    id: Id,
    models: Names | None = None,
    series: Name | None = None,
    kind: Kind | None = None,
) -> Ensembles:
    """The plain average of every set of two or more models, and what each model contributes."""
    return ensembles.ensembles(runtime, id, models, series, kind)


@router.get("/benchmarks/{id}/backtest")
def read_backtest(
    runtime: RuntimeDep, id: Id, query: Annotated[BacktestQuery, Query()]
) -> Backtest:
    """Replay the plan for `amount_usd`, beside four simple policies.

    With no amount: hold the best forecasts, beside the best trailing APY and equal weights.
    """
    return backtest.backtest(runtime, id, query)


def _items_as_csv(reply: Wins | Importance, name: str) -> Response:
    table = pd.DataFrame(reply.model_dump()["items"]).assign(simulated=reply.simulated)
    return download(to_csv(table), name)
