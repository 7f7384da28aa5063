"""Regular syncs and retraining. Only the last run is stored, so a missed one happens once."""

from typing import get_args

import structlog
from sqlalchemy import Connection

from app.errors import Problem
from app.forecasting.data.series import Kind
from app.schemas.benchmarks import BenchmarkRequest
from app.schemas.operations import Schedule, ScheduleChange
from app.services.benchmarks import submit as queueing
from app.services.runtime import Runtime
from app.store import benchmarks, series
from app.store.database import Record, change_service, service_state
from app.times import HOUR, now

log = structlog.get_logger()


def read(runtime: Runtime) -> Schedule:
    with runtime.database.read() as connection:
        state = service_state(connection)
    next_sync, next_retrain = _next_runs(state)
    times = {"next_sync": next_sync, "next_retrain": next_retrain}
    return Schedule.model_validate(state._asdict() | times)


def change(runtime: Runtime, asked: ScheduleChange) -> Schedule:
    if values := asked.model_dump(exclude_unset=True):
        with runtime.database.write() as connection:
            change_service(connection, **values)
        runtime.wake()
    return read(runtime)


def run_due(runtime: Runtime) -> None:
    with runtime.database.read() as connection:
        if not any(_due(service_state(connection))):
            return
    with runtime.database.write() as connection:
        sync, retrain = _due(service_state(connection))
        if sync:
            change_service(connection, synced=now())
            for record in series.listed(connection):
                if record.listing:
                    series.queue_sync(connection, record, now())
        if retrain:
            change_service(connection, retrained=now())
            for kind in get_args(Kind):
                try:
                    if names := _to_retrain(connection, kind):
                        asked = BenchmarkRequest.model_validate({f"{kind}s": names})
                        queueing.queue(connection, asked, scheduled=True)
                except Problem as problem:
                    log.error("scheduled retraining was refused", reason=str(problem))
    runtime.wake()


def _to_retrain(connection: Connection, kind: Kind) -> list[str]:
    """The synced series and, so that the leaderboard keeps them, the benchmarked uploads."""
    real = [each for each in series.listed(connection, kind) if not each.simulated]
    if not (synced := {each.name for each in real if each.listing and each.succeeded}):
        return []
    wanted = synced | benchmarks.names_benchmarked(connection, kind)
    return [each.name for each in real if each.observations and each.name in wanted]


def _next_runs(state: Record) -> list[int | None]:
    runs = ((state.synced, state.sync_every_hours), (state.retrained, state.retrain_every_hours))
    return [last + int(hours * HOUR) if hours else None for last, hours in runs]


def _due(state: Record) -> list[bool]:
    return [time is not None and time <= now() for time in _next_runs(state)]
