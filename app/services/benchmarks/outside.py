"""Someone else's forecasts, scored on a finished benchmark's test origins as ours are."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd
from sqlalchemy.orm import Session

from app.errors import Conflict, Invalid, NotFound, TooLarge
from app.forecasting.arrays import Floats
from app.forecasting.data.design import Design
from app.forecasting.data.predictions import Predictions, to_bytes
from app.forecasting.data.rows import MAX_LOG_GROWTH
from app.forecasting.evaluation.scores import Run, Score, leaderboard_rows, score_series
from app.forecasting.models.registry import find
from app.forecasting.targets import Kind
from app.schemas.benchmarks import OutsideOptions
from app.services.benchmarks.boards import board_of, left_off_board, rivals
from app.services.benchmarks.predictions import MAX_PREDICTIONS
from app.services.benchmarks.read import require_finished
from app.services.runtime import Runtime
from app.sources.files import ReadOptions
from app.sources.outside_forecasts import read_forecasts
from app.store import benchmarks
from app.store.database import invalidate_caches
from app.store.tables import BenchmarkRow, Json, MemberRow, ResultRow

MAX_OUTSIDE_MODELS = 50
OTHER_SCALE = 3  # No model expects such a factor in most rows.
OUTSIDE = {"outside": True}


def origins_of(runtime: Runtime, benchmark_id: int) -> pd.DataFrame:
    with runtime.database.read() as session:
        benchmark = require_finished(session, benchmark_id)
        references = _references(session, benchmark)
    tested = {each.name: table[table["tested"]] for each, table in references.items()}
    rows = np.concatenate([*tested.values()])
    return pd.DataFrame(
        {
            "series": np.repeat([*tested], [len(each) for each in tested.values()]),
            "origin": rows["origin"],
            "target_time": rows["origin"] + benchmark.spec.horizon,
            "last": rows["price"],
        }
    )


def add_forecasts(
    runtime: Runtime, benchmark_id: int, data: bytes, options: OutsideOptions
) -> None:
    """All or nothing. The other models' rows stay as they are."""
    model, results, boards = options.model, [], defaultdict[Kind, list[Score]](list)
    with runtime.database.read() as session:
        benchmark = require_finished(session, benchmark_id)
        _check_name(benchmark, model)
        references = _references(session, benchmark)
        origins = {m.name: table["origin"][table["tested"]] for m, table in references.items()}
        reading = ReadOptions(**options.model_dump(exclude={"model"}))
        given = read_forecasts(data, origins, reading)
        for member, reference in references.items():
            table = _with_forecasts(member.name, reference, given[member.name])
            score = _score(session, benchmark, member, reference, Run(model, table, ()))
            own = benchmarks.scores(session, benchmark_id, member.name)
            (row,) = leaderboard_rows([score], rivals(own))
            result = ResultRow(benchmark_id=benchmark_id, series=member.name, model=model)
            result.scores, result.predictions = row | OUTSIDE, to_bytes(table)
            results.append(result)
            boards[member.kind].append(score)
    rows = [
        row | OUTSIDE | {"kind": kind}
        for kind, scores in boards.items()
        for row in leaderboard_rows(scores, rivals(board_of(benchmark, kind)))
    ]
    with runtime.database.write() as session:
        _replace(session, require_finished(session, benchmark_id), model, rows)
        session.add_all(results)


def delete_forecasts(runtime: Runtime, benchmark_id: int, model: str) -> None:
    with runtime.database.write() as session:
        benchmark = require_finished(session, benchmark_id)
        if model not in benchmark.outside_models:
            raise NotFound(f"Benchmark {benchmark_id} has no outside model {model!r} to delete.")
        _replace(session, benchmark, model, [])


def _check_name(benchmark: BenchmarkRow, model: str) -> None:
    if find(model) or model in benchmark.models:
        raise Invalid(f"{model} is one of our own models. Choose another name, such as my-{model}.")
    if len({*benchmark.outside_models, model}) > MAX_OUTSIDE_MODELS:
        raise TooLarge(f"A benchmark takes {MAX_OUTSIDE_MODELS} outside models. Delete one first.")


def _references(session: Session, benchmark: BenchmarkRow) -> dict[MemberRow, Predictions]:
    """The reference's predictions for each series that was scored, and whose data is still kept."""
    members = [each for each in benchmarks.members(session, benchmark.id) if each.snapshot]
    found = benchmarks.predictions(session, benchmark.id, [*{each.reference for each in members}])
    tables = {
        m: found[m.name][m.reference] for m in members if m.reference in found.get(m.name, ())
    }
    if not tables:
        raise Conflict(f"Benchmark {benchmark.id}'s data was deleted or pruned. Run it again.")
    if sum(each["tested"].sum() for each in tables.values()) > MAX_PREDICTIONS:
        raise TooLarge(f"It has over {MAX_PREDICTIONS:,} test origins. Benchmark fewer series.")
    return tables


def _with_forecasts(name: str, reference: Predictions, prices: Mapping[str, Floats]) -> Predictions:
    """With no interval given, it has no bounds."""
    table = reference[reference["tested"]]
    table["lower"], table["upper"], table["expected"] = -np.inf, np.inf, np.nan
    for column, values in prices.items():
        growth = np.log(values) - np.log(table["price"])
        table[column] = np.clip(growth, -MAX_LOG_GROWTH, MAX_LOG_GROWTH)
    if np.median(np.abs(table["forecast"])) > np.log(OTHER_SCALE):
        raise Invalid(
            f"The forecasts for {name} are near {np.median(prices['forecast']):.4g}, and its price "
            f"near {np.median(table['price']):.4g}. Send prices, not returns or logarithms."
        )
    return table


def _score(
    session: Session, benchmark: BenchmarkRow, member: MemberRow, reference: Predictions, run: Run
) -> Score:
    (snapshot,) = benchmarks.snapshots(session, benchmark.id, member.kind, member.name)
    design = Design.of(snapshot.series(member.spec.target), member.spec)
    runs = [Run(member.spec.reference, reference, ()), run]
    return score_series(design, runs, erratic=bool(left_off_board(benchmark, [member])))[-1]


def _replace(session: Session, benchmark: BenchmarkRow, model: str, rows: list[Json]) -> None:
    others = [row for row in benchmark.leaderboard or () if row["model"] != model]
    benchmark.leaderboard = others + rows
    benchmarks.delete_results(session, benchmark.id, model)
    invalidate_caches(session)
