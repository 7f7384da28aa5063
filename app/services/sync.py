"""Fetching what a series is missing from its source, in the background."""

from contextlib import suppress

import structlog
from sqlalchemy import Connection

from app.clock import now
from app.errors import Conflict, Invalid, NotFound, Problem
from app.forecasting.series import Kind
from app.schemas.forecasts import ModelQuery
from app.schemas.syncs import Sync, SyncRequest
from app.services import forecasts, ingest
from app.services.names import normalised, require
from app.services.runtime import Runtime
from app.settings import Settings
from app.sources import catalogue, live
from app.sources.catalogue import Listing
from app.store import series
from app.store.database import Record
from app.store.outages import is_outage

log = structlog.get_logger()


def endpoints(settings: Settings) -> live.Endpoints:
    return live.Endpoints(
        curve_url=settings.curve_url,
        curve_api_url=settings.curve_api_url,
        binance_url=settings.binance_url,
        rpc_url=settings.rpc_url.get_secret_value() if settings.rpc_url else None,
        pause_seconds=settings.source_pause_seconds,
    )


def request(runtime: Runtime, kind: Kind, name: str, asked: SyncRequest) -> Sync:
    if asked.source == "rpc" and not runtime.settings.rpc_url:
        raise Invalid("The rpc source needs an archive node. Set CURVECAST_RPC_URL on the server.")
    with runtime.database.write() as connection:
        queued = Sync(**queue(connection, kind, normalised(name), asked)._asdict())
    runtime.wake()
    return queued


def status(runtime: Runtime, kind: Kind, name: str) -> Sync:
    with runtime.database.read() as connection:
        record = require(connection, kind, name)
    if not record.status:
        raise NotFound(f"{record.name} was never synced. Start with POST /{kind}s/{{name}}/sync.")
    return Sync(**record._asdict())


def queue(connection: Connection, kind: Kind, name: str, asked: SyncRequest) -> Record:
    record = ingest.find_or_create(connection, kind, name, simulated=False)
    known, given = record.listing or {}, asked.model_dump(exclude_none=True)
    if given or not known:
        identity = {key: known[key] for key in ("chain", "address", "symbol") if known.get(key)}
        kept = identity | {"source": known["source"]} if record.observations and known else {}
        listing = catalogue.listing_for(kind, name, **(kept or identity) | given)
        if kept and any(getattr(listing, key) != identity[key] for key in identity):
            raise Conflict(f"{name} holds another {kind}'s history. Choose another name.")
        if record.status in series.SYNCING:
            if any(known[key] != getattr(listing, key) for key in given):
                raise Conflict(f"{name} is being synced. Change its source once that has ended.")
        else:
            _set_listing(connection, record, listing)
    series.queue_sync(connection, record, now())
    return require(connection, kind, name)


def run_queued(runtime: Runtime) -> None:
    """A sync found running was interrupted, and carries on from its newest stored row."""
    while runtime.lease.held:
        with runtime.database.read() as connection:
            record = series.next_sync(connection)
        if record is None:
            return
        _run(runtime, record)
        runtime.wake()
        with suppress(Problem):  # Not trained yet. Otherwise, this grows its track record.
            forecasts.forecast(runtime, record.kind, record.name, ModelQuery())


def _run(runtime: Runtime, record: Record) -> None:
    try:
        if not _fetch(runtime, record):
            return
        ending = {"status": "succeeded", "progress": 1.0, "error": None, "succeeded": now()}
    except Problem as problem:
        ending = {"status": "failed", "error": str(problem)}
    except Exception as error:
        if is_outage(error):
            raise  # It stays queued until the database is back.
        # Not the error's own text, which may quote a node's URL.
        log.error("sync failed", series=record.name, error=type(error).__name__)
        ending = {"status": "failed", "error": f"The sync broke off with {type(error).__name__}."}
    with runtime.database.write() as connection:
        series.change_sync(connection, record.id, **ending)


def _fetch(runtime: Runtime, record: Record) -> bool:
    """False if the series was deleted, or another replica took over."""
    source = endpoints(runtime.settings)
    with runtime.database.write() as connection:
        series.change_sync(connection, record.id, status="running")
    listing = live.describe(Listing(**record.listing), source)
    with runtime.database.write() as connection:
        _set_listing(connection, record, listing)
    for batch in live.fetch(listing, source, record.last):
        with runtime.database.write() as connection:
            if not (current := series.by_id(connection, record.id)) or not runtime.lease.held:
                return False
            # Rows that an upload added meanwhile stay as they are.
            frame = batch.frame[batch.frame["time"] > (current.last or 0)]
            added = ingest.add(connection, current, frame, False).added if len(frame) else 0
            done = {"progress": batch.progress, "added": current.added + added}
            series.change_sync(connection, record.id, **done)
    return True


def _set_listing(connection: Connection, record: Record, listing: Listing) -> None:
    unit = record.denomination or listing.denomination
    series.change(connection, record.id, listing=listing.model_dump(mode="json"), denomination=unit)
