"""Checking the watched pools. Their new state and its alerts are written in one transaction."""

from collections.abc import Iterator
from typing import get_args

from app.forecasting.events.detectors import EventKind
from app.services.alerts.changes import FEED_ENDINGS, compare_flag, compare_yield
from app.services.alerts.pool_state import is_current, newest_time, pool_events
from app.services.alerts.wording import new_alert
from app.services.runtime import Runtime
from app.store import series
from app.store.alerts import outbox, watches
from app.store.tables import AlertRow, SeriesRow, SyncRow, WatchRow
from app.times import HOUR, now

SYNC_PATIENCE = HOUR // 4  # A sync that takes longer no longer holds up alerts.
ROW_KINDS = [kind for kind in get_args(EventKind) if kind not in FEED_ENDINGS]


def check_watches(runtime: Runtime, feeds: bool = True) -> None:
    """Without `feeds`, `stale` and `sync_failed` are left for a later check."""
    with runtime.database.write() as session:
        # An outage fails a whole round of syncs. Waiting for its end makes that one message.
        feeds = feeds and not any(map(_is_under_way, series.active_syncs(session)))
        alerts: list[AlertRow] = []
        feed_alerts: list[AlertRow] = []
        for watch in watches.stored(session):
            if not (record := watch.series):
                alerts.append(new_alert(watch, "deleted", "start", "It is no longer watched."))
                session.delete(watch)
            elif not _is_under_way(record.active_sync):
                alerts += _check_rows(watch, record)
                feed_alerts += _check_feed(watch, record) if feeds else ()
        outbox.add(session, alerts + feed_alerts, (each.label for each in runtime.destinations))


def _is_under_way(sync: SyncRow | None) -> bool:
    """Its batches may pass through events that are long over. A back-fill adds only older rows."""
    return bool(sync and sync.purpose != "history" and sync.requested > now() - SYNC_PATIENCE)


def _check_rows(watch: WatchRow, record: SeriesRow) -> Iterator[AlertRow]:
    if is_current(record):
        events = pool_events(record)
        for kind in ROW_KINDS:
            yield from compare_flag(watch, kind, events)
        yield from compare_yield(watch, record)
        watch.checked_until = max(watch.checked_until or 0, newest_time(record))


def _check_feed(watch: WatchRow, record: SeriesRow) -> Iterator[AlertRow]:
    events = pool_events(record)
    yield from compare_flag(watch, "sync_failed", events)
    # While syncs fail, stale rows are the same news.
    if is_current(record) and "sync_failed" not in watch.flags:
        yield from compare_flag(watch, "stale", events)
