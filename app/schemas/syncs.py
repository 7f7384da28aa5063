"""Starting a sync and following it."""

from pydantic import Field

from app.schemas.base import Name, Request, Schema, Time
from app.sources.catalogue import Source
from app.store.tables import SyncStatus


class SyncRequest(Request):
    """Empty for a name in the catalogue, or for a series that has been synced before."""

    chain: Name | None = Field(default=None, examples=["ethereum"])
    address: Name | None = Field(
        default=None, examples=["0xbEbc44782C7dB0a1A60Cb6fe97d0b483032FF1C7"]
    )
    symbol: Name | None = Field(default=None, examples=[None])
    """A Binance pair, for a coin."""
    source: Source | None = None
    replace: bool = False
    """Swap the whole stored history for the source's, once all of that has been read."""


class Sync(Schema):
    name: str
    status: SyncStatus
    progress: float
    """From 0 to 1."""
    added: int
    updated: int
    """Stored rows that the source revised, or whose blanks it filled."""
    error: str | None
    requested: Time
    succeeded: Time | None
    """When a sync last ran to its end."""
