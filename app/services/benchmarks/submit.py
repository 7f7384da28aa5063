"""From a request to a queued benchmark with frozen data."""

from itertools import islice

from sqlalchemy import Connection

from app.compute.scheduling.plan import Plan, with_implied
from app.errors import Busy, Invalid, TooLarge
from app.forecasting.models.registry import DEFAULT_MODELS, checked_names
from app.forecasting.protocols import PROTOCOLS
from app.schemas.benchmarks import (
    BenchmarkInfo,
    BenchmarkRequest,
)
from app.services.benchmarks.read import describe, failing_alone, require
from app.services.benchmarks.select_series import select_series
from app.services.runtime import Runtime
from app.store import benchmarks, ledger, series
from app.times import now

MAX_ACTIVE = 100
MAX_TASKS = 100_000
DEFAULT_TRIALS = 8


def create(runtime: Runtime, asked: BenchmarkRequest, key: str | None = None) -> BenchmarkInfo:
    """With the `key` of an earlier request, this returns that benchmark and starts nothing."""
    with runtime.database.write() as connection:
        earlier = benchmarks.with_key(connection, key) if key else None
        if earlier and BenchmarkRequest.model_validate_json(earlier.request) != asked:
            raise Invalid(
                f"That Idempotency-Key started benchmark {earlier.id}, with another body."
            )
        benchmark_id = earlier.id if earlier else queue(connection, asked, key=key)
        info = describe(connection, require(connection, benchmark_id))
    runtime.wake()
    return info


def queue(
    connection: Connection, asked: BenchmarkRequest, key: str | None = None, scheduled: bool = False
) -> int:
    protocol = PROTOCOLS[asked.protocol]
    models = with_implied(checked_names(asked.models or DEFAULT_MODELS))
    folds = protocol.fixed_folds or asked.folds or 1
    tune = DEFAULT_TRIALS if asked.tune is True else int(asked.tune)
    if asked.folds not in (None, folds):
        raise Invalid(f"{protocol.name} always has {folds} folds. Leave out `folds`.")
    if tune and not protocol.grids:
        raise Invalid(f"{protocol.name} has no grids to search. `tune` works with crypto-paper.")
    if len(benchmarks.active(connection)) >= MAX_ACTIVE:
        raise Busy(f"{MAX_ACTIVE} benchmarks are waiting already. Cancel some, or try again later.")

    records = select_series(connection, asked)
    named = [(each.kind, each.name) for each in records]
    plan = Plan(protocol, named, models, folds, asked.repeats, tune)
    if len(tasks := list(islice(plan.tasks(), MAX_TASKS + 1))) > MAX_TASKS:
        raise TooLarge(
            f"That is over {MAX_TASKS:,} tasks. Ask for fewer series, models, folds or repeats."
        )
    benchmark_id = benchmarks.create(
        connection,
        records,
        **asked.model_dump(include={"protocol", "horizon_hours", "seed", "repeats"}),
        status="queued",
        models=models,
        folds=folds,
        tune=tune,
        simulated=records[0].simulated,
        scheduled=scheduled,
        idempotency_key=key,
        request=asked.model_dump_json(),
        created=now(),
    )
    ledger.add(connection, benchmark_id, tasks)
    if not _syncing(connection, benchmark_id):
        _freeze(connection, benchmark_id, waited=False)
    return benchmark_id


def freeze_waiting(runtime: Runtime) -> None:
    """Let the benchmarks start whose syncs have ended."""
    with runtime.database.read() as connection:
        waiting = [each.id for each in benchmarks.active(connection) if not each.frozen]
        ready = [each for each in waiting if not _syncing(connection, each)]
    for benchmark_id in ready:
        with (
            failing_alone(runtime, benchmark_id, "Freezing"),
            runtime.database.write() as connection,
        ):
            _freeze(connection, benchmark_id, waited=True)
        runtime.wake()


def _syncing(connection: Connection, benchmark_id: int) -> bool:
    return any(
        each.status in series.SYNCING for each in benchmarks.members_of(connection, benchmark_id)
    )


def _freeze(connection: Connection, benchmark_id: int, waited: bool) -> None:
    if not benchmarks.change_active(connection, benchmark_id, frozen=True):
        return
    for member in benchmarks.members_of(connection, benchmark_id):
        if waited and member.status == "failed" and not member.succeeded:
            reason = f"The sync of {member.name} failed: {member.error}"
        elif waited and member.status == "cancelled" and not member.succeeded:
            reason = f"The first sync of {member.name} was cancelled."
        elif member.series_id and (checksum := series.snapshot(connection, member.series_id)):
            benchmarks.change_member(connection, member, snapshot=checksum)
            continue
        else:
            reason = f"{member.name} has no observations: it was deleted, or its source had none."
        ledger.close(connection, "failed", reason, benchmark_id=benchmark_id, series=member.name)
