"""Choosing the pools to watch."""

from app.errors import NotFound
from app.forecasting.events.detectors import flags
from app.remedies import Remedy
from app.schemas.alerts import Watch, WatchList, WatchRequest
from app.services.alerts.pool_state import pool_events, weekly_apy_pct, yield_target
from app.services.runtime import Runtime
from app.services.series.lookup import require
from app.store.alerts import watches
from app.store.database import invalidate_caches
from app.store.tables import SeriesRow, WatchRow
from app.times import now


def start(runtime: Runtime, pool: str, request: WatchRequest) -> Watch:
    with runtime.database.write() as session:
        record = require(session, "pool", pool)
        record.by_rule = None  # It is now the user's own, which the follow rule never drops.
        if not (watch := watches.find(session, record.id)):
            watch = WatchRow(
                series_id=record.id, pool=record.name, simulated=record.simulated, created=now()
            )
            session.add(watch)
        if watch.min_apy_pct != request.min_apy_pct:
            watch.min_apy_pct, watch.low_yield = request.min_apy_pct, False
        invalidate_caches(session)
    return _described(watch, record)


def stop(runtime: Runtime, pool: str) -> Watch:
    with runtime.database.write() as session:
        record = require(session, "pool", pool)
        if not (watch := watches.find(session, record.id)):
            raise NotFound(
                f"{record.name} is not watched.", Remedy(action="look_up", subject="watches")
            )
        session.delete(watch)
    return _described(watch, record)


def listed(runtime: Runtime) -> WatchList:
    with runtime.database.read() as session:
        watched = watches.stored(session)
    return WatchList(items=[_described(each, each.series) for each in watched if each.series])


def _described(watch: WatchRow, record: SeriesRow) -> Watch:
    return Watch.of(
        watch,
        apy_pct=weekly_apy_pct(record),
        target=yield_target(record).name,
        flags=[*flags(pool_events(record))],
    )
