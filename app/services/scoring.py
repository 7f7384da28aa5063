"""Turning a benchmark whose tasks have ended into results and a leaderboard."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import structlog
from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from app.clock import now
from app.errors import Problem
from app.forecasting import predictions
from app.forecasting.models.registry import AUTO, REFERENCE
from app.forecasting.protocols import PROTOCOLS
from app.forecasting.series import HOUR
from app.forecasting.standings import Row, Run, Score, score_series, standings
from app.services.issuing import issue
from app.services.recipes import Recipe
from app.services.retention import pruning
from app.services.runtime import Runtime
from app.store import benchmarks, ledger
from app.store.database import Record

SERIES_AT_ONCE = 25
log = structlog.get_logger()


def finish_drained(runtime: Runtime) -> None:
    with runtime.database.read() as connection:
        busy = ledger.open_stages(connection)
        drained = [each for each in benchmarks.active(connection) if each.id not in busy]
    for benchmark in drained:
        rows, error = [], "No model finished on any series. The failures say why."
        try:
            rows = _score(runtime, benchmark)
        except SQLAlchemyError:
            raise  # It is scored again once the database is back.
        except Exception as failure:
            log.exception("scoring failed", benchmark=benchmark.id)
            error = f"Scoring failed with {type(failure).__name__}. The server's log says more."
        _close(runtime, benchmark, rows, error)


def _score(runtime: Runtime, benchmark: Record) -> list[Row]:
    with runtime.database.read() as connection:
        members = benchmarks.members_of(connection, benchmark.id)
    scores: dict[str, list[Score]] = defaultdict(list)
    for start in range(0, len(members), SERIES_AT_ONCE):
        batch, results = members[start : start + SERIES_AT_ONCE], []
        with runtime.database.read() as connection:
            for member in batch:
                results += _results(connection, benchmark, member, scores)
        with runtime.database.write() as connection:
            if not benchmarks.change_active(connection, benchmark.id, status="running"):
                return []
            benchmarks.store_results(connection, benchmark.id, results)
        if PROTOCOLS[benchmark.protocol].refits:
            _issue_defaults(runtime, benchmark, batch, results)
    return standings(scores)


def _results(
    connection: Connection, benchmark: Record, member: Record, scores: dict[str, list[Score]]
) -> list[dict[str, Any]]:
    """One series' rows of results. Its scores are added to `scores`."""
    runs, reference = _complete_runs(connection, benchmark, member), REFERENCE[member.kind]
    if reference not in runs:
        return []
    protocol, horizon = PROTOCOLS[benchmark.protocol], benchmark.horizon_hours * HOUR
    scored = score_series(protocol, horizon, reference, runs)
    results = []
    for row in standings({model: [score] for model, score in scored.items()}):
        model, first_seed = row["model"], runs[row["model"]][0]
        scores[model].append(scored[model])
        results.append(
            {
                "series": member.name,
                "model": model,
                "scores": row | {"settings": first_seed.folds[-1]["settings"]},
                "predictions": predictions.to_bytes(first_seed.predictions),
            }
        )
    return results


def _complete_runs(
    connection: Connection, benchmark: Record, member: Record
) -> dict[str, list[Run]]:
    """A model with a failed fold has no result: its other folds alone would not be comparable."""
    stored: dict[tuple[str, int], list[Record]] = defaultdict(list)
    for output in ledger.outputs_of(connection, benchmark.id, member.name):
        stored[output.model, output.repeat].append(output)
    runs = defaultdict(list)
    for model in benchmark.models:
        for repeat in range(benchmark.repeats):
            if len(folds := stored[model, repeat]) < benchmark.folds:
                break
            table = predictions.join_folds([predictions.from_bytes(f.predictions) for f in folds])
            runs[model].append(Run(table, [fold.facts for fold in folds]))
    return runs


def _issue_defaults(
    runtime: Runtime, benchmark: Record, members: Sequence[Record], results: list[dict[str, Any]]
) -> None:
    """So that the ranking of every pool is ready the moment that the benchmark is."""
    blended = {each["series"] for each in results if each["model"] == AUTO}
    recipe = Recipe({AUTO: benchmark.id}, benchmark.protocol, benchmark.horizon_hours)
    with suppress(Problem):  # With no serving worker just now, the first caller gets them made.
        issue(runtime, {m.series_id: recipe for m in members if m.series_id and m.name in blended})


def _close(runtime: Runtime, benchmark: Record, rows: list[Row], error: str) -> None:
    with pruning(runtime) as connection:
        if rows:
            status = "partial" if ledger.failures(connection, benchmark.id, 1) else "succeeded"
            ending = {"status": status, "leaderboard": rows}
        else:
            ending = {"status": "failed", "error": error}
        if benchmarks.change_active(connection, benchmark.id, finished=now(), **ending):
            ledger.drop_outputs(connection, benchmark.id)
            log.info("benchmark ended", benchmark=benchmark.id, status=ending["status"])
