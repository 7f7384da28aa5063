"""Finishing a benchmark whose tasks have ended: its results and its leaderboard are stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from sqlalchemy.orm import Session

from app.errors import Problem
from app.forecasting.data.design import Design
from app.forecasting.data.predictions import join_folds, to_bytes
from app.forecasting.evaluation.scores import Run, Score, leaderboard_rows, score_series
from app.forecasting.events.detectors import kinds_since
from app.forecasting.events.history import History
from app.forecasting.models.registry import DEFAULT_MODEL
from app.forecasting.targets import Kind
from app.forecasting.training.importance import mean_ratios
from app.services.benchmarks.cancel import end, failing_on_error
from app.services.forecasts.create import create_forecasts
from app.services.operations.artifact_cleanup import pruning
from app.services.runtime import Runtime
from app.store import benchmarks, ledger
from app.store.tables import BenchmarkRow, Json, MemberRow, ResultRow

SERIES_AT_ONCE = 25
NO_RESULTS = "No model finished on any series. The failures say why."


def finish_ready(runtime: Runtime) -> None:
    with runtime.database.read() as session:
        busy = ledger.open_stages(session)
        ready = [each for each in benchmarks.active(session) if each.id not in busy]
    for benchmark in ready:
        with failing_on_error(runtime, benchmark.id, "Scoring"):
            _close(runtime, benchmark.id, _score(runtime, benchmark))


def _score(runtime: Runtime, benchmark: BenchmarkRow) -> list[Json]:
    """The leaderboard's rows. Pools and coins have different references, so each has its own."""
    with runtime.database.read() as session:
        members = benchmarks.members(session, benchmark.id)
        failed = ledger.matching(session, benchmark.id, status="failed")
    leaking = {each.model for each in failed if each.result == ledger.LEAKED}
    models = [each for each in benchmark.models if each not in leaking]
    boards: dict[Kind, list[Score]] = defaultdict(list)
    for start in range(0, len(members), SERIES_AT_ONCE):
        batch, results = members[start : start + SERIES_AT_ONCE], []
        with runtime.database.read() as session:
            for member in batch:
                for score, result in _score_member(session, benchmark, member, models):
                    boards[member.kind].append(score)
                    results.append(result)
        with runtime.database.write() as session:
            if not (active := benchmarks.if_active(session, benchmark.id)):
                return []
            active.status = "running"
            benchmarks.store_results(session, benchmark.id, results)
            session.add_all(batch)
        # So that the ranking of every pool is ready the moment that the benchmark is.
        scored = {each.series for each in results if each.model == DEFAULT_MODEL}
        ids = [each.series_id for each in batch if each.series_id and each.name in scored]
        if benchmark.spec.protocol.serves:
            chosen = {key: {DEFAULT_MODEL: benchmark.id} for key in ids}
            with suppress(Problem):  # With no serving worker now, the first caller gets them made.
                create_forecasts(runtime, benchmark.spec.served, chosen)
    return [row | {"kind": kind} for kind in boards for row in leaderboard_rows(boards[kind])]


def _score_member(
    session: Session, benchmark: BenchmarkRow, member: MemberRow, models: Sequence[str]
) -> Iterator[tuple[Score, ResultRow]]:
    """It sets the member's reference and flags, for the caller to save."""
    member.reference = member.spec.reference  # An earlier release may have queued another.
    outputs, runs = ledger.outputs(session, benchmark.id, member.name, models), []
    for model in models:
        for repeat in range(benchmark.repeats):
            # A run with a failed fold has no result: its other folds would not be comparable.
            if len(folds := outputs[model, repeat]) < benchmark.folds:
                break
            runs.append(Run(model, join_folds([each.predictions for each in folds]), folds))
    first_seeds = {run.model: run for run in reversed(runs)}
    if member.reference not in first_seeds:
        return
    (snapshot,) = benchmarks.snapshots(session, benchmark.id, member.kind, member.name)
    design = Design.of(snapshot.series(member.spec.target), member.spec)
    cleans = member.spec.protocol.cleans
    origins = runs[0].predictions["origin"][runs[0].predictions["tested"]]
    start = origins[~design.history.misread(origins, design.horizon)][0]
    member.flags = kinds_since(design.history if cleans else History.of(design.series), start)
    scores = score_series(design, runs, erratic=cleans and "erratic" in member.flags)
    for score, row in zip(scores, leaderboard_rows(scores), strict=True):
        run = first_seeds[score.model]
        result = ResultRow(benchmark_id=benchmark.id, series=member.name, model=run.model)
        result.scores = row | {"settings": run.folds[-1].settings}
        if benchmark.importance:
            result.scores |= {"importance": mean_ratios([each.stats for each in run.folds])}
        result.predictions = to_bytes(run.predictions)
        yield score, result


def _close(runtime: Runtime, benchmark_id: int, rows: list[Json]) -> None:
    with pruning(runtime) as session:
        if not rows:
            end(session, benchmark_id, "failed", NO_RESULTS)
        elif benchmark := benchmarks.if_active(session, benchmark_id):
            benchmark.leaderboard, failed = rows, ledger.failures(session, benchmark_id)
            end(session, benchmark_id, "partial" if failed else "succeeded")
