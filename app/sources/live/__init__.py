"""Observations from outside services: Curve's API, an Ethereum archive node and Binance."""

from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

from app.sources.catalogue import Listing
from app.sources.live.types import (
    BINANCE_URL,
    CURVE_API_URL,
    CURVE_URL,
    PAUSE_SECONDS,
    Batch,
    Endpoints,
    Finding,
)

__all__ = [
    "BINANCE_URL",
    "CURVE_API_URL",
    "CURVE_URL",
    "PAUSE_SECONDS",
    "Batch",
    "Endpoints",
    "Finding",
    "describe",
    "fetch",
]

_MODULES = {"curve": "curve", "rpc": "ethereum", "binance": "binance"}


def describe(listing: Listing, endpoints: Endpoints) -> Listing:
    """Fill in what is unknown about a pool added by address. A complete listing costs no call."""
    if listing.kind == "coin":
        return listing
    return _connector(listing).describe(listing, endpoints)


def fetch(listing: Listing, endpoints: Endpoints, after: int | None) -> Iterator[Batch]:
    """The rows later than `after`, oldest first, or `SourceFailed`.

    Store each batch as it arrives: a later call from the newest stored time carries on exactly.
    """
    yield from _connector(listing).fetch(describe(listing, endpoints), endpoints, after)


def _connector(listing: Listing) -> ModuleType:
    # Loaded on first use, since the Ethereum libraries take a second to import.
    return import_module(f"{__name__}.{_MODULES[listing.source]}")
