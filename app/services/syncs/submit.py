"""Asking for a sync, following it and cancelling it."""

from typing import Any

from sqlalchemy.orm import Session

from app.errors import Conflict, Invalid, NotFound, Problem
from app.forecasting.targets import Kind
from app.remedies import Remedy
from app.schemas.problems import explained
from app.schemas.syncs import Sync, SyncRequest
from app.services.runtime import Runtime
from app.services.series.lookup import normalised, require
from app.services.series.save import find_or_create, take_back
from app.settings import Settings
from app.sources import catalogue, live
from app.sources.catalogue import Listing
from app.sources.live.links import linked_pool
from app.store import series
from app.store.database import invalidate_caches
from app.store.tables import ACTIVE, SeriesRow, SyncRow
from app.times import DAY, iso, to_time


def endpoints(settings: Settings) -> live.Endpoints:
    return live.Endpoints(
        curve_url=settings.curve_url,
        curve_api_url=settings.curve_api_url,
        llama_url=None if settings.llama_url.lower() == "off" else settings.llama_url,
        binance_url=settings.binance_url,
        rpc_url=settings.rpc_url.get_secret_value() if settings.rpc_url else None,
        pause_seconds=settings.source_pause_seconds,
        cache_seconds=settings.source_cache_seconds,
    )


def start(runtime: Runtime, kind: Kind, name: str, request: SyncRequest) -> Sync:
    if request.source == "rpc" and not runtime.settings.rpc_url:
        raise Invalid("The rpc source needs an archive node. Set CURVECAST_RPC_URL on the server.")
    if link := linked_pool(request.address or "", endpoints(runtime.settings)):
        found = {"chain": link.chain or request.chain, "address": link.address}
        request = request.model_copy(update=found)
    with runtime.database.write() as session:
        record = queue_sync(session, kind, normalised(name), request)
    runtime.wake()
    return described(record)


def status(runtime: Runtime, kind: Kind, name: str) -> Sync:
    with runtime.database.read() as session:
        record = require(session, kind, name)
    return described(record)


def unfinished(runtime: Runtime) -> list[Sync]:
    """Also of a name that is in no list, since its first sync failed."""
    with runtime.database.read() as session:
        records = [each for each in series.stored(session) if each.by_rule != "dropped"]
    found = (described(r) for r in records if r.sync and r.sync.status in (*ACTIVE, "failed"))
    return sorted(found, key=lambda each: each.requested, reverse=True)


def described(record: SeriesRow) -> Sync:
    sync = _latest(record)
    failure = (
        explained(Problem(sync.error, sync.remedy), "error") if sync.error else {"cause": None}
    )
    return Sync.of(sync, name=record.name, kind=record.kind, **failure)


def cancel(runtime: Runtime, kind: Kind, name: str) -> Sync:
    """It takes effect here, whichever process runs the sync and whatever that is waiting for."""
    with runtime.database.write() as session:
        sync = _latest(record := require(session, kind, name))
        if sync.status not in (*ACTIVE, "cancelled"):
            raise Conflict(f"The sync of {record.name} has {sync.status}: nothing to cancel.")
        sync.status = "cancelled"
        invalidate_caches(session)
    runtime.wake()
    return described(record)


def queue_sync(session: Session, kind: Kind, name: str, request: SyncRequest) -> SeriesRow:
    record = series.find(session, kind, name)
    if not record or record.simulated:
        record = find_or_create(session, kind, name, simulated=False)
    given = request.model_dump(exclude_none=True, exclude={"replace"})
    listing = _listing(record, given)
    wanted = listing.model_dump(mode="json")
    if sync := record.active_sync:
        other = any(sync.wanted[key] != wanted[key] for key in given)
        if other or (request.replace and not sync.replacing and sync.purpose == "requested"):
            raise Conflict(f"{name} is being synced. Cancel that sync, or let it end, first.")
    elif record.observations and not request.replace:
        _refuse_other_history(record, listing)
    series.queue_sync(record, wanted, "requested", request.replace)
    take_back(session, record)
    return record


def storable(text: str) -> str:
    """It may quote a service's reply, and Postgres stores no NUL."""
    return "".join(each if each.isprintable() else " " for each in text)


def other_history(record: SeriesRow, cause: str) -> Conflict:
    remedy = Remedy(action="sync", kind=record.kind, name=record.name, replace=True)
    return Conflict(f"{cause} To keep both, sync under another name.", remedy)


def is_same_series(one: dict[str, Any] | None, other: Listing) -> bool:
    """Whether a stored listing names the same pool or pair, through whichever source."""
    if not one:
        return False
    chain = one["chain"] and catalogue.curve_chain(one["chain"])
    other_chain = other.chain and catalogue.curve_chain(other.chain)
    return (chain, one["address"], one["symbol"]) == (other_chain, other.address, other.symbol)


def _latest(record: SeriesRow) -> SyncRow:
    if record.sync:
        return record.sync
    remedy = Remedy(action="sync", kind=record.kind, name=record.name)
    raise NotFound(f"{record.name} was never synced.", remedy)


def _listing(record: SeriesRow, given: dict[str, Any]) -> Listing:
    """What is not given comes from the series' listing, the catalogue, or the last attempt."""
    retried = None if catalogue.find(record.kind, record.name) else record.sync
    known = record.listing or (retried.wanted if retried else {})
    if known and not given:
        return Listing(**known)
    if not record.listing and given.keys() & {"address", "symbol"}:
        known = {}  # The chain of a failed attempt may be what was wrong with it.
    kept = {key: known[key] for key in ("chain", "address", "symbol", "source") if known.get(key)}
    return catalogue.listing_for(record.kind, record.name, **kept | given)


def _refuse_other_history(record: SeriesRow, listing: Listing) -> None:
    """The checks that need no call to the source."""
    name, kind, first = record.name, record.kind, record.first_time or 0
    if record.sync and record.sync.cursors:
        if not is_same_series(record.listing, listing):
            raise other_history(record, f"{name} holds another {kind}'s history.")
    elif listing.created and first < (created := to_time(listing.created)) - DAY:
        raise other_history(
            record,
            f"{name} holds rows from {iso(first)}, but the pool at {listing.address} was "
            f"created on {iso(created)}.",
        )
