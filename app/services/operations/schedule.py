"""Regular syncs and retraining. Only the last run is stored, so a missed one happens once."""

from collections.abc import Iterator
from typing import get_args

import structlog
from sqlalchemy.orm import Session

from app.errors import Problem
from app.forecasting.targets import TOTAL_YIELD, Kind, default_target
from app.schemas.benchmarks import BenchmarkRequest
from app.schemas.operations import Schedule, ScheduleChange
from app.services.benchmarks.submit import queue_benchmark
from app.services.forecasts.read import USUAL_HOURS
from app.services.runtime import Runtime
from app.services.series.lookup import real_or_simulated
from app.store import benchmarks, series
from app.store.database import service_state
from app.store.tables import SeriesRow, ServiceRow
from app.times import DAY, HOUR, now

SHORTEST_HISTORY = 40 * DAY  # For a benchmark, besides one horizon to train on and one to test.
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
            for request in _retraining(session):
                try:
                    with session.begin_nested():
                        queue_benchmark(session, request, scheduled=True)
                except Problem as problem:
                    log.error("scheduled retraining was refused", reason=str(problem))
    runtime.wake()


def _retraining(session: Session) -> Iterator[BenchmarkRequest]:
    """Prices a day ahead, and total yield at each usual horizon for the pools that have quotes."""
    for kind in get_args(Kind):
        records = _kept_fresh(session, kind)
        if names := [each.name for each in records if each.has(default_target(kind))]:
            yield BenchmarkRequest.model_validate({f"{kind}s": names})
        quoted = {r.name: r.extent(TOTAL_YIELD).span for r in records if r.has_quotes}
        for hours in USUAL_HOURS:
            needed = SHORTEST_HISTORY + 2 * hours * HOUR
            if names := [name for name, span in quoted.items() if span >= needed]:
                yield BenchmarkRequest(pools=names, target=TOTAL_YIELD.name, horizon_hours=hours)


def _kept_fresh(session: Session, kind: Kind) -> list[SeriesRow]:
    """The synced series and, so that the leaderboard keeps them, the benchmarked uploads."""
    records = series.listed(session, kind)
    if not (synced := {r.name for r in records if r.listing and r.sync and r.sync.succeeded}):
        return []
    wanted = synced | benchmarks.names_benchmarked(session, kind)
    return [r for r in real_or_simulated(records) if r.observations and r.name in wanted]


def _next_runs(state: ServiceRow) -> list[int | None]:
    runs = ((state.synced, state.sync_every_hours), (state.retrained, state.retrain_every_hours))
    return [last + int(hours * HOUR) if hours else None for last, hours in runs]


def _due(state: ServiceRow) -> list[bool]:
    return [time is not None and time <= now() for time in _next_runs(state)]
