"""Fetch observations from live sources: Curve's API, an Ethereum archive node and Binance."""

from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

from app.errors import SourceFailed
from app.sources.catalogue import Listing, curve_chain
from app.sources.live.types import Batch, Cancelled, Endpoints, Finding

__all__ = ["Batch", "Cancelled", "Endpoints", "Finding", "check", "describe", "fetch"]

_MODULES = {"curve": "curve", "rpc": "ethereum", "binance": "binance"}


def describe(listing: Listing, endpoints: Endpoints) -> Listing:
    """Fill in what is unknown about a pool added by address. A complete listing costs no call."""
    if listing.kind == "coin":
        return listing
    # A stored listing may hold another of the chain's names.
    listing = listing.model_copy(update={"chain": curve_chain(listing.chain or "")})
    return _connector(listing).describe(listing, endpoints)


def fetch(listing: Listing, endpoints: Endpoints, after: int | None) -> Iterator[Batch]:
    """The rows later than `after`, oldest first, or `SourceFailed` or `Cancelled`.

    Store each batch as it arrives: a later call from the newest stored time carries on exactly.
    Any number of fetches may run at once, each on its own thread.
    """
    has_rows = after is not None
    for batch in _connector(listing).fetch(describe(listing, endpoints), endpoints, after):
        has_rows = has_rows or not batch.frame.empty
        yield batch
    if not has_rows:
        raise SourceFailed(
            f"The {listing.source} source has no history for {listing.address or listing.symbol}. "
            "Check that it is right, or upload a file of prices instead."
        )


def check(endpoints: Endpoints) -> list[Finding]:
    """Call each source and compare its replies with what the connectors assume."""
    return import_module(f"{__name__}.check_sources").check(endpoints)


def _connector(listing: Listing) -> ModuleType:
    # Loaded on first use, since the Ethereum libraries take a second to import.
    return import_module(f"{__name__}.{_MODULES[listing.source]}")
