"""What replies say about a series' present state: its flags, and what its growth means."""

from collections.abc import Iterator

from app.forecasting.events.detectors import Event, EventKind
from app.sources import catalogue
from app.store.tables import Json, SeriesRow
from app.times import DAY, iso, now

STALE_AFTER_STEPS = 2.25  # A daily candle carries its opening time, so it can be two days old.
CRYPTO_POOL = (
    "Growth of the virtual price, without token rewards. A crypto pool spends part of its fees on "
    "rebalancing, so this is not the base APY that Curve shows."
)


def in_force(record: SeriesRow) -> dict[EventKind, str]:
    """Each flag, with its message."""
    from_feed = {each.kind: each.message for each in feed_events(record)}
    return record.summary.get("in_force", {}) | from_feed


def feed_events(record: SeriesRow) -> Iterator[Event]:
    """These depend on the clock or on the last sync, so they exist only while in force."""
    if record.last_time and record.spacing:
        start = record.last_time + max(DAY, int(STALE_AFTER_STEPS * record.spacing))
        if start < now():
            newest = f"The newest observation is from {iso(record.last_time)}."
            yield Event("stale", start, None, f"{newest} Sync or upload newer data.")
    if (sync := record.sync) and sync.error:
        yield Event("sync_failed", sync.requested, None, f"The last sync failed: {sync.error}")


def meaning(record: SeriesRow) -> str:
    listing = record.listing or dict(catalogue.find(record.kind, record.name) or {})
    return CRYPTO_POOL if listing.get("crypto_pool") else record.target.meaning


def extent(record: SeriesRow) -> Json:
    times = {"first": record.first_time, "last": record.last_time}
    return {"name": record.name, "observations": record.observations, **times}
