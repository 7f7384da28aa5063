"""Asking for a sync, following it and cancelling it."""

from typing import Any

from sqlalchemy import Connection

from app.errors import Conflict, Invalid, NotFound
from app.forecasting.data.series import Kind
from app.schemas.syncs import Sync, SyncRequest
from app.services.runtime import Runtime
from app.services.series import upload as ingest
from app.services.series.lookup import normalised, require
from app.settings import Settings
from app.sources import catalogue, live
from app.sources.catalogue import Listing
from app.store import series
from app.store.database import Record, revise
from app.times import DAY, iso, now, to_time

OTHER_HISTORY = (
    'Sync under another name or, to swap the stored history for the source\'s, send {"replace": '
    "true}."
)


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
        return Sync(**_synced(connection, kind, name)._asdict())


def cancel(runtime: Runtime, kind: Kind, name: str) -> Sync:
    """It takes effect here, whichever process runs the sync and whatever that is waiting for."""
    with runtime.database.write() as connection:
        record = _synced(connection, kind, name)
        if record.status not in (*series.SYNCING, "cancelled"):
            raise Conflict(f"The sync of {record.name} has {record.status}: nothing to cancel.")
        series.change_sync(connection, record.id, status="cancelled")
        revise(connection)
    runtime.wake()
    return Sync(**record._asdict() | {"status": "cancelled"})


def queue(connection: Connection, kind: Kind, name: str, asked: SyncRequest) -> Record:
    record = series.find(connection, kind, name)
    if not record or record.simulated:
        record = ingest.find_or_create(connection, kind, name, simulated=False)
    given = asked.model_dump(exclude_none=True, exclude={"replace"})
    listing = _listing(record, given)
    wanted = listing.model_dump(mode="json")
    if record.status in series.SYNCING:
        other = any(record.wanted[key] != wanted[key] for key in given)
        if other or (asked.replace and not record.replacing):
            raise Conflict(f"{name} is being synced. Cancel that sync, or let it end, first.")
    elif record.observations and not asked.replace:
        _refuse_other_history(connection, record, listing)
    series.queue_sync(connection, record, now(), wanted, asked.replace)
    return require(connection, kind, name)


def is_same_series(one: dict[str, Any] | None, other: Listing) -> bool:
    """Whether a stored listing names the same pool or pair, through whichever source."""
    if not one:
        return False
    chain = one["chain"] and catalogue.curve_chain(one["chain"])
    other_chain = other.chain and catalogue.curve_chain(other.chain)
    return (chain, one["address"], one["symbol"]) == (other_chain, other.address, other.symbol)


def _synced(connection: Connection, kind: Kind, name: str) -> Record:
    record = require(connection, kind, name)
    if not record.status:
        raise NotFound(f"{record.name} was never synced. Start with POST /{kind}s/{{name}}/sync.")
    return record


def _listing(record: Record, given: dict[str, Any]) -> Listing:
    """What is not given comes from the series' listing, the catalogue, or the last attempt."""
    retried = None if catalogue.find(record.kind, record.name) else record.wanted
    known = record.listing or retried or {}
    if known and not given:
        return Listing(**known)
    if not record.listing and given.keys() & {"address", "symbol"}:
        known = {}  # The chain of a failed attempt may be what was wrong with it.
    kept = {key: known[key] for key in ("chain", "address", "symbol", "source") if known.get(key)}
    return catalogue.listing_for(record.kind, record.name, **kept | given)


def _refuse_other_history(connection: Connection, record: Record, listing: Listing) -> None:
    """What can be told without asking the source."""
    name, kind = record.name, record.kind
    if series.coverage(connection, record.id):
        if not is_same_series(record.listing, listing):
            raise Conflict(f"{name} holds another {kind}'s history. {OTHER_HISTORY}")
    elif listing.created and record.first < (created := to_time(listing.created)) - DAY:
        raise Conflict(
            f"{name} holds rows from {iso(record.first)}, but the pool at {listing.address} was "
            f"created on {iso(created)}. {OTHER_HISTORY}"
        )
