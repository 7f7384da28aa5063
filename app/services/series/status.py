"""A series' events: those that its prices show, and those of its feed."""

from dataclasses import asdict

from app.forecasting.data.series import Kind, Series
from app.forecasting.data.summary import stale_from
from app.forecasting.events import detectors as timeline
from app.forecasting.events.detectors import Event, EventKind
from app.forecasting.events.history import History
from app.schemas.series import EventList
from app.services.runtime import Runtime
from app.services.series.lookup import require
from app.store import series
from app.store.database import Record
from app.times import iso, now


def list_events(runtime: Runtime, kind: Kind, name: str) -> EventList:
    with runtime.database.read() as connection:
        record = require(connection, kind, name)
        whole = Series.from_frame(record.name, kind, series.observations(connection, record.id))
    found = timeline.events(History.of(whole)) if record.observations else []
    items = sorted([*found, *_feed_events(record)], key=lambda each: each.start)
    return EventList(items=[*map(asdict, items)], simulated=record.simulated)


def in_force(record: Record) -> dict[EventKind, str]:
    """Each flag, with its message."""
    return record.summary.get("in_force", {}) | timeline.flags(_feed_events(record))


def _feed_events(record: Record) -> list[Event]:
    """These depend on the clock or on the last sync, so they exist only while in force."""
    found = []
    if record.observations and (start := stale_from(record.last, record.spacing)) < now():
        message = f"The newest observation is from {iso(record.last)}. Sync or upload newer data."
        found.append(Event("stale", start, None, message))
    if record.error:
        message = f"The last sync failed: {record.error}"
        found.append(Event("sync_failed", record.requested, None, message))
    return found
