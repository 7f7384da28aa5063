"""Regular syncs and retraining. Only the last run is stored, so a missed one happens once."""

from typing import get_args

import structlog
from sqlalchemy.orm import Session

from app.errors import Problem
from app.forecasting.targets import Kind
from app.schemas.benchmarks import BenchmarkRequest
from app.schemas.operations import Schedule, ScheduleChange
from app.services.benchmarks.submit import queue_benchmark
from app.services.runtime import Runtime
from app.services.series.lookup import real_or_simulated
from app.store import benchmarks, series
from app.store.database import service_state
from app.store.tables import ServiceRow
from app.times import HOUR, now

log = structlog.get_logger()


def read(runtime: Runtime) -> Schedule:
    with runtime.database.read() as session:
        state = service_state(session)
    next_sync, next_retrain = _next_runs(state)
    return Schedule.of(state, next_sync=next_sync, next_retrain=next_retrain)


def change(runtime: Runtime, request: ScheduleChange) -> Schedule:
    with runtime.database.write() as session:
        for name, hours in request.model_dump(exclude_unset=True).items():
            setattr(service_state(session), name, hours)
    runtime.wake()
    return read(runtime)


def run_due(runtime: Runtime) -> None:
    with runtime.database.read() as session:
        if not any(_due(service_state(session))):
            return
    with runtime.database.write() as session:
        sync, retrain = _due(state := service_state(session))
        if sync:
            state.synced = now()
            for record in series.listed(session):
                if record.listing:
                    series.queue_sync(record, record.listing)
        if retrain:
            state.retrained = now()
            for kind in get_args(Kind):
                try:
                    with session.begin_nested():
                        _retrain(session, kind)
                except Problem as problem:
                    log.error("scheduled retraining was refused", reason=str(problem))
    runtime.wake()


def _retrain(session: Session, kind: Kind) -> None:
    """The synced series and, so that the leaderboard keeps them, the benchmarked uploads."""
    records = series.listed(session, kind)
    if not (synced := {r.name for r in records if r.listing and r.sync and r.sync.succeeded}):
        return
    wanted = synced | benchmarks.names_benchmarked(session, kind)
    if names := [r.name for r in real_or_simulated(records) if r.observations and r.name in wanted]:
        queue_benchmark(
            session, BenchmarkRequest.model_validate({f"{kind}s": names}), scheduled=True
        )


def _next_runs(state: ServiceRow) -> list[int | None]:
    runs = ((state.synced, state.sync_every_hours), (state.retrained, state.retrain_every_hours))
    return [last + int(hours * HOUR) if hours else None for last, hours in runs]


def _due(state: ServiceRow) -> list[bool]:
    return [time is not None and time <= now() for time in _next_runs(state)]
