"""A finished benchmark's standings and predictions."""

from collections.abc import Sequence
from itertools import product
from typing import Any, get_args

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from app.errors import Conflict, Invalid, NotFound, TooLarge
from app.forecasting import intervals
from app.forecasting.data.series import Kind, Table, grown
from app.forecasting.data.summary import thinned
from app.forecasting.protocols import PROTOCOLS
from app.schemas.leaderboard import HigherIsBetter, Leaderboard, LeaderboardQuery, ScoreList, Sort
from app.services.benchmarks.read import erratic_names, failures, flags_of, require, stationarity
from app.services.runtime import Runtime
from app.services.series.lookup import choices, normalised
from app.store import benchmarks
from app.store.database import Record
from app.times import HOUR

MAX_PREDICTIONS = 1_000_000


def finished(connection: Connection, benchmark_id: int) -> Record:
    benchmark = require(connection, benchmark_id)
    if benchmark.status not in benchmarks.FINISHED:
        raise Conflict(
            f"Benchmark {benchmark_id} has no results: it is {benchmark.status}. "
            f"GET /benchmarks/{benchmark_id} shows its progress and failures."
        )
    return benchmark


def leaderboard(runtime: Runtime, query: LeaderboardQuery) -> Leaderboard:
    name = normalised(query.series) if query.series else None
    with runtime.database.read() as connection:
        benchmark = _chosen(connection, query, name)
        members = members_asked_for(connection, benchmark, name, query.kind)
        if not (name or "kind" in benchmark.leaderboard[0]):  # The first release mixed the kinds.
            members = benchmarks.members_of(connection, benchmark.id)
        kind = members[0].kind if len({each.kind for each in members}) == 1 else None
        if query.kind and not kind:
            raise Invalid(f"Benchmark {benchmark.id} has one board for both kinds. Run it again.")
        if name:
            rows = [each.scores for each in benchmarks.scores(connection, benchmark.id, name)]
        else:
            rows = board_of(benchmark, members[0].kind)
        if not rows:
            raise _no_result(connection, benchmark, name, None)
        failed = failures(connection, benchmark.id, kind, name)
        tests = stationarity(connection, benchmark)
    protocol, erratic = PROTOCOLS[benchmark.protocol], erratic_names(members)
    return Leaderboard(
        benchmark=benchmark.id,
        protocol=benchmark.protocol,
        horizon_hours=benchmark.horizon_hours,
        simulated=benchmark.simulated,
        kind=kind,
        series=name,
        unit=protocol.unit,
        reference=", ".join(sorted({each.reference for each in members})),
        sort=query.sort or protocol.ranking,
        rows=_ranked(rows, query.sort or protocol.ranking),
        failures=failed,
        flags=flags_of(members),
        caution=_caution(erratic, protocol.mends and len(erratic) < len(members)),
        stationarity={each.name: tests[each.name] for each in members if each.name in tests},
    )


def members_asked_for(
    connection: Connection, benchmark: Record, series: str | None, kind: Kind | None
) -> list[Record]:
    """One series, or all of one kind: by default the pools, if any was scored."""
    members = benchmarks.members_of(connection, benchmark.id)
    if not (members := [each for each in members if series in (None, each.name)]):
        raise _no_result(connection, benchmark, series, None)
    has_pools = any(m.kind == "pool" for m in members) and (series or board_of(benchmark, "pool"))
    kind = kind or ("pool" if has_pools else "coin")
    if not (members := [each for each in members if each.kind == kind]):
        raise NotFound(f"Benchmark {benchmark.id} has no such {kind}. Leave out `kind`.")
    return members


def board_of(benchmark: Record, kind: Kind) -> list[dict[str, Any]]:
    """The first release kept one board for both kinds."""
    return [row for row in benchmark.leaderboard if row.get("kind", kind) == kind]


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
    rows = table[table["tested"]]
    rows = rows[thinned(rows["actual"] + rows["one_off"], points)] if points else rows
    lower, upper = intervals.bounds(table, rows, level)
    growths = {
        "actual": rows["actual"] + rows["one_off"],
        "forecast": rows["forecast"],
        "expected": rows["expected"],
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
            **{name: grown(rows["last"], growth) for name, growth in growths.items()},
            "one_off_pct": grown(100, rows["one_off"]) - 100,
            "scored": ~rows["misread"],
        }
    )


def _chosen(connection: Connection, query: LeaderboardQuery, series: str | None) -> Record:
    wanted = query.model_dump(include={"protocol", "horizon_hours", "simulated"}, exclude_none=True)
    if query.benchmark:
        benchmark = finished(connection, query.benchmark)
        if differing := [key for key in wanted if getattr(benchmark, key) != wanted[key]]:
            raise Invalid(f"Benchmark {benchmark.id} has another {differing[0]}. Leave one out.")
        return benchmark
    for each in dict.fromkeys([series, None]):  # Without the series, its absence is explained.
        if found := benchmarks.preferred(connection, each, query.kind, **wanted):
            return found
    such = " such" if wanted or query.kind else ""
    raise NotFound(f"No{such} benchmark has finished yet. Start one with POST /benchmarks.")


def _caution(erratic: list[str], left_out: bool) -> str | None:
    if not erratic:
        return None
    outcome = "are left out of this board" if left_out else "say nothing about real pools"
    return f"Erratic prices: {choices(erratic)}. Scores on them {outcome}."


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
    names = [each.name for each in benchmarks.members_of(connection, benchmark.id)]
    if series and series not in names:
        return NotFound(f"{subject} has no series {series!r}. Choose from {choices(names)}.")
    if model and model not in benchmark.models:
        return NotFound(
            f"{subject} has no model {model!r}. Choose from {choices(benchmark.models)}."
        )
    own = failures(connection, benchmark.id, series=series)
    # A model that used the future on one series has no result on any.
    for each in [*own, *(failures(connection, benchmark.id) if model else ())]:
        if model in (None, each.model):
            return NotFound(f"{subject} has no such result. {each.reason}")
    return NotFound(f"{subject} has no such predictions: they were pruned, or the model failed.")
