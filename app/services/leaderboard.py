"""A finished benchmark's standings and predictions."""

from collections.abc import Sequence
from itertools import product
from typing import Any, get_args

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from app.errors import Conflict, NotFound, TooLarge
from app.forecasting import intervals
from app.forecasting.health import thinned
from app.forecasting.models.registry import REFERENCE
from app.forecasting.predictions import tested
from app.forecasting.protocols import PROTOCOLS
from app.forecasting.series import HOUR, Table
from app.schemas.leaderboard import HigherIsBetter, Leaderboard, ScoreList, Sort
from app.services.benchmarks import failures, require, stationarity
from app.services.names import choices, normalised
from app.services.runtime import Runtime
from app.store import benchmarks
from app.store.database import Record

MAX_PREDICTIONS = 1_000_000


def finished(connection: Connection, benchmark_id: int) -> Record:
    benchmark = require(connection, benchmark_id)
    if benchmark.status not in benchmarks.FINISHED:
        raise Conflict(
            f"Benchmark {benchmark_id} has no results: it is {benchmark.status}. "
            f"GET /benchmarks/{benchmark_id} shows its progress and failures."
        )
    return benchmark


def leaderboard(
    runtime: Runtime, benchmark_id: int | None, series: str | None, sort: Sort | None
) -> Leaderboard:
    name = normalised(series) if series else None
    with runtime.database.read() as connection:
        benchmark = (
            finished(connection, benchmark_id) if benchmark_id else _newest(connection, name)
        )
        members = [
            m for m in benchmarks.members_of(connection, benchmark.id) if name in (None, m.name)
        ]
        rows = benchmark.leaderboard
        if name and not (
            rows := [r.scores for r in benchmarks.scores(connection, benchmark.id, name)]
        ):
            raise _no_result(connection, benchmark, name, None)
        failed = [
            each for each in failures(connection, benchmark.id) if name in (None, each.series)
        ]
        tests = stationarity(connection, benchmark)
    protocol = PROTOCOLS[benchmark.protocol]
    return Leaderboard(
        benchmark=benchmark.id,
        protocol=benchmark.protocol,
        horizon_hours=benchmark.horizon_hours,
        simulated=benchmark.simulated,
        series=name,
        unit=protocol.unit,
        reference=", ".join(sorted({REFERENCE[each.kind] for each in members})),
        sort=sort or protocol.ranking,
        rows=_ranked(rows, sort or protocol.ranking),
        failures=failed,
        stationarity={each.name: tests[each.name] for each in members if each.name in tests},
    )


def scores(runtime: Runtime, benchmark_id: int) -> ScoreList:
    with runtime.database.read() as connection:
        benchmark = finished(connection, benchmark_id)
        items = [
            r.scores | {"series": r.series} for r in benchmarks.scores(connection, benchmark_id)
        ]
    return ScoreList(benchmark=benchmark_id, simulated=benchmark.simulated, items=items)


def stored_predictions(
    connection: Connection,
    benchmark: Record,
    models: Sequence[str] | None = None,
    series: Sequence[str] | None = None,
) -> dict[str, dict[str, Table]]:
    """By series and model. Any that is named must be there."""
    found = benchmarks.predictions(connection, benchmark.id, models, series)
    anything: Sequence[str | None] = [None]
    for name, model in product(series or anything, models or anything):
        among = [tables for each, tables in found.items() if name in (None, each)]
        if not any(model is None or model in tables for tables in among):
            raise _no_result(connection, benchmark, name, model)
    return found


def predictions(
    runtime: Runtime,
    benchmark_id: int,
    series: str | None,
    model: str | None,
    level: float,
    points: int | None = None,
) -> tuple[Record, pd.DataFrame]:
    """Every test prediction as prices, or about `points` for each series and model."""
    series, model = series and normalised(series), model and model.strip().lower()
    with runtime.database.read() as connection:
        benchmark = finished(connection, benchmark_id)
        wanted = benchmarks.scores(connection, benchmark_id, series, model)
        if sum(each.scores["test_rows"] for each in wanted) > MAX_PREDICTIONS:
            raise TooLarge(
                f"That is over {MAX_PREDICTIONS:,} predictions. Name a series and a model."
            )
        models, names = ([each] if each else None for each in (model, series))
        found = stored_predictions(connection, benchmark, models, names)
    frames = [
        _as_prices(name, each, table, benchmark.horizon_hours * HOUR, level, points)
        for name, tables in found.items()
        for each, table in tables.items()
    ]
    return benchmark, pd.concat(frames, ignore_index=True)


def _as_prices(
    series: str, model: str, table: Table, horizon: int, level: float, points: int | None
) -> pd.DataFrame:
    rows = tested(table)
    rows = rows[thinned(rows["actual"], points)] if points else rows
    lower, upper = intervals.bounds(table, rows, level)
    growths = {
        "actual": rows["actual"],
        "forecast": rows["forecast"],
        "lower": lower,
        "upper": upper,
    }
    return pd.DataFrame(
        {
            "series": series,
            "model": model,
            "origin": rows["origin"],
            "target_time": rows["origin"] + horizon,
            "last": rows["last"],
            **{name: rows["last"] * np.exp(growth) for name, growth in growths.items()},
        }
    )


def _newest(connection: Connection, series: str | None) -> Record:
    found = benchmarks.newest_finished(connection, series) or benchmarks.newest_finished(connection)
    if not found:
        raise NotFound("No benchmark has finished yet. Start one with POST /benchmarks.")
    return found


def _ranked(rows: list[dict[str, Any]], sort: Sort) -> list[dict[str, Any]]:
    sign = -1 if sort in get_args(HigherIsBetter) else 1

    def order(row: dict[str, Any]) -> tuple[float, ...]:
        return -row["series_count"], sign * row.get(sort, sign * np.inf), row["mae"]

    by_name = sorted(rows, key=lambda row: (not row["baseline"], row["model"]))
    return [row | {"rank": rank} for rank, row in enumerate(sorted(by_name, key=order), 1)]


def _no_result(
    connection: Connection, benchmark: Record, series: str | None, model: str | None
) -> NotFound:
    subject = f"Benchmark {benchmark.id}"
    for each in failures(connection, benchmark.id):
        if series in (None, each.series) and model in (None, each.model):
            return NotFound(f"{subject} has no such result. {each.reason}")
    names = [each.name for each in benchmarks.members_of(connection, benchmark.id)]
    if series and series not in names:
        return NotFound(f"{subject} has no series {series!r}. Choose from {choices(names)}.")
    if model and model not in benchmark.models:
        return NotFound(
            f"{subject} has no model {model!r}. Choose from {choices(benchmark.models)}."
        )
    return NotFound(f"{subject} has no such predictions: they were pruned, or the model failed.")
