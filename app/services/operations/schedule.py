"""Regular syncs and retraining. Only the last run is stored, so a missed one happens once."""

from collections.abc import Iterator, Set
from itertools import product
from typing import get_args

import structlog
from sqlalchemy.orm import Session

from app.errors import Problem
from app.forecasting.spec import Spec
from app.forecasting.targets import TARGETS, Kind, default_target
from app.schemas.benchmarks import BenchmarkRequest
from app.schemas.operations import Schedule, ScheduleChange
from app.services.benchmarks.submit import queue_benchmark
from app.services.following.rule import list_again
from app.services.forecasts.read import USUAL_HOURS
from app.services.runtime import Runtime
from app.services.series.lookup import real_or_simulated
from app.store import benchmarks, series
from app.store.database import service_state
from app.store.tables import Json, SeriesRow, ServiceRow
from app.times import DAY, HOUR, now

SHORTEST_HISTORY = 40 * DAY  # Besides three horizons.
LONG_TEST_SHARE = 0.5  # The usual fifth holds too few long horizons to judge a model by.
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
                    series.queue_sync(record, record.listing, "scheduled")
            list_again(session)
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
    """Prices a day ahead, total yield where there are quotes, and what else has been tested."""
    for kind in get_args(Kind):
        tested = benchmarks.specs_by_name(session, kind)
        records, price = _kept_fresh(session, kind, tested.keys()), default_target(kind)
        for target, hours in product(TARGETS.values(), USUAL_HOURS):
            spec = Spec(target, hours * HOUR)
            request: Json = {"target": target.name, "horizon_hours": hours}
            chosen = [each for each in records if each.has(target)]
            if spec != Spec(price):
                request["test_share"] = LONG_TEST_SHARE
                chosen = [each for each in chosen if _is_wanted(each, spec, tested[each.name])]
            if chosen:
                yield BenchmarkRequest(**request | {f"{kind}s": [each.name for each in chosen]})


def _kept_fresh(session: Session, kind: Kind, tested: Set[str]) -> list[SeriesRow]:
    """The synced series and, so that the leaderboard keeps them, the benchmarked uploads."""
    records = series.listed(session, kind)
    if not (synced := {r.name for r in records if r.listing and r.sync and r.sync.succeeded}):
        return []
    wanted = synced | tested
    return [r for r in real_or_simulated(records) if r.observations and r.name in wanted]


def _is_wanted(record: SeriesRow, spec: Spec, tested: Set[Spec]) -> bool:
    long_enough = record.extent(spec.target).span >= SHORTEST_HISTORY + 3 * spec.horizon
    return long_enough and (spec in tested or (spec.target.has_parts and record.has_quotes))


def _next_runs(state: ServiceRow) -> list[int | None]:
    runs = ((state.synced, state.sync_every_hours), (state.retrained, state.retrain_every_hours))
    return [last + int(hours * HOUR) if hours else None for last, hours in runs]


def _due(state: ServiceRow) -> list[bool]:
    return [time is not None and time <= now() for time in _next_runs(state)]
