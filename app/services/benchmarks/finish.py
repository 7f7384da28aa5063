"""Turning a benchmark whose tasks have ended into results and a leaderboard."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import structlog
from sqlalchemy import Connection

from app.errors import Problem
from app.forecasting.data import predictions
from app.forecasting.data.design import Design
from app.forecasting.data.series import Kind, Series
from app.forecasting.evaluation.scores import Row, Run, Score, score_series, standings
from app.forecasting.events.detectors import EventKind, kinds_since
from app.forecasting.events.history import History
from app.forecasting.models.registry import AUTO
from app.forecasting.outcomes import complete
from app.forecasting.protocols import PROTOCOLS
from app.services.benchmarks.read import failing_alone
from app.services.forecasts.choose_models import Recipe
from app.services.forecasts.create import issue
from app.services.operations.retention import pruning
from app.services.runtime import Runtime
from app.store import benchmarks, ledger, parquet
from app.store.database import Record
from app.times import HOUR, now

SERIES_AT_ONCE = 25
log = structlog.get_logger()


@dataclass(frozen=True)
class _Scored:
    member: Record
    flags: list[EventKind]
    scores: dict[str, Score]
    results: list[dict[str, Any]]


def finish_drained(runtime: Runtime) -> None:
    with runtime.database.read() as connection:
        busy = ledger.open_stages(connection)
        drained = [each for each in benchmarks.active(connection) if each.id not in busy]
    for benchmark in drained:
        with failing_alone(runtime, benchmark.id, "Scoring"):
            _close(runtime, benchmark, _score(runtime, benchmark))


def _score(runtime: Runtime, benchmark: Record) -> list[Row]:
    """The leaderboard's rows. Pools and coins have different references, so each has its own."""
    with runtime.database.read() as connection:
        members = benchmarks.members_of(connection, benchmark.id)
        leaking = ledger.leaking_models(connection, benchmark.id)
    models = [each for each in benchmark.models if each not in leaking]
    boards: dict[Kind, dict[str, list[Score]]] = defaultdict(lambda: defaultdict(list))
    for start in range(0, len(members), SERIES_AT_ONCE):
        batch = members[start : start + SERIES_AT_ONCE]
        with runtime.database.read() as connection:
            scored = [found for m in batch if (found := _scored(connection, benchmark, m, models))]
        with runtime.database.write() as connection:
            if not benchmarks.change_active(connection, benchmark.id, status="running"):
                return []
            benchmarks.store_results(
                connection, benchmark.id, [r for s in scored for r in s.results]
            )
            for each in scored:
                benchmarks.change_member(connection, each.member, flags=each.flags)
        for each in scored:
            for model, score in each.scores.items():
                boards[each.member.kind][model].append(score)
        if PROTOCOLS[benchmark.protocol].refits:
            _issue_defaults(runtime, benchmark, [s.member for s in scored if AUTO in s.scores])
    return [row | {"kind": kind} for kind, scores in boards.items() for row in standings(scores)]


def _scored(
    connection: Connection, benchmark: Record, member: Record, models: Sequence[str]
) -> _Scored | None:
    runs = _complete_runs(connection, benchmark, member, models)
    if member.reference not in runs:
        return None
    protocol, horizon = PROTOCOLS[benchmark.protocol], benchmark.horizon_hours * HOUR
    (frozen,) = benchmarks.frozen_data(connection, benchmark.id, member.kind, member.name)
    series = Series.from_frame(member.name, member.kind, parquet.decode(frozen.data))
    design = Design.of(series, protocol, horizon)
    complete(design, [(model, run.predictions) for model in runs for run in runs[model]])

    first_origin = predictions.tested(runs[member.reference][0].predictions)["origin"][0]
    flags = kinds_since(design.history if protocol.mends else History.of(series), first_origin)
    erratic = protocol.mends and "erratic" in flags
    scores = score_series(protocol, horizon, member.reference, runs, erratic)
    results = [
        {
            "series": member.name,
            "model": row["model"],
            "scores": row | {"settings": runs[row["model"]][0].folds[-1]["settings"]},
            "predictions": predictions.to_bytes(runs[row["model"]][0].predictions),
        }
        for row in standings({model: [score] for model, score in scores.items()})
    ]
    return _Scored(member, flags, scores, results)


def _complete_runs(
    connection: Connection, benchmark: Record, member: Record, models: Sequence[str]
) -> dict[str, list[Run]]:
    """A model with a failed fold has no result: its other folds alone would not be comparable."""
    stored: dict[tuple[str, int], list[Record]] = defaultdict(list)
    for output in ledger.outputs_of(connection, benchmark.id, member.name):
        stored[output.model, output.repeat].append(output)
    runs = defaultdict(list)
    for model in models:
        for repeat in range(benchmark.repeats):
            if len(folds := stored[model, repeat]) < benchmark.folds:
                break
            table = predictions.join_folds([predictions.from_bytes(f.predictions) for f in folds])
            runs[model].append(Run(table, [fold.facts for fold in folds]))
    return runs


def _issue_defaults(runtime: Runtime, benchmark: Record, members: Sequence[Record]) -> None:
    """So that the ranking of every pool is ready the moment that the benchmark is."""
    recipe = Recipe({AUTO: benchmark.id}, benchmark.protocol, benchmark.horizon_hours)
    with suppress(Problem):  # With no serving worker just now, the first caller gets them made.
        issue(runtime, {each.series_id: recipe for each in members if each.series_id})


def _close(runtime: Runtime, benchmark: Record, rows: list[Row]) -> None:
    with pruning(runtime) as connection:
        if rows:
            status = "partial" if ledger.failures(connection, benchmark.id, 1) else "succeeded"
            ending = {"status": status, "leaderboard": rows}
        else:
            error = "No model finished on any series. The failures say why."
            ending = {"status": "failed", "error": error}
        if benchmarks.change_active(connection, benchmark.id, finished=now(), **ending):
            ledger.drop_outputs(connection, benchmark.id)
            log.info("benchmark ended", benchmark=benchmark.id, status=ending["status"])
