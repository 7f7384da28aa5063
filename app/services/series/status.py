"""What replies say about a series' present state: its flags, and what its growth means."""

from collections.abc import Iterator

from app.forecasting.events.detectors import Event, EventKind, flags
from app.forecasting.targets import Target
from app.sources import catalogue
from app.store.tables import Json, SeriesRow
from app.times import DAY, iso_date, now

STALE_AFTER_STEPS = 2.25  # A daily candle carries its opening time, so it can be two days old.
DROPPED = (
    "It is no longer followed or synced: it fell below the rule, or Curve marks it as broken or "
    "hides it."
)
CRYPTO_POOL = (
    "A crypto pool spends part of its fees on rebalancing, so its base yield here is not the base "
    "APY that Curve shows."
)


def in_force(record: SeriesRow, target: Target) -> dict[EventKind, str]:
    """Each flag, with its message."""
    return flags(recent_events(record, target))


def recent_events(record: SeriesRow, target: Target) -> list[Event]:
    """Those in force, and those that ended shortly before the newest row."""
    stored = record.summary_for(target).get("events", ())
    return [*(Event(**each) for each in stored), *feed_events(record, target)]


def feed_events(record: SeriesRow, target: Target) -> Iterator[Event]:
    """These depend on the clock or on the last sync, so they exist only while in force."""
    if record.observations:
        _, last, spacing = record.extent(target)
        start = last + max(DAY, int(STALE_AFTER_STEPS * spacing))
        if start < now():
            newest = f"The newest observation is from {iso_date(last)}."
            yield Event("stale", start, None, f"{newest} Sync or upload newer data.")
    if (sync := record.sync) and sync.error:
        yield Event("sync_failed", sync.requested, None, f"The last sync failed: {sync.error}")


def meaning(record: SeriesRow, target: Target) -> str:
    listing = record.listing or dict(catalogue.find(record.kind, record.name) or {})
    if not listing.get("crypto_pool"):
        return target.meaning
    return f"{target.meaning} {CRYPTO_POOL}"


def extent(record: SeriesRow) -> Json:
    times = {"first": record.first_time, "last": record.last_time}
    return {"name": record.name, "observations": record.observations, **times}
