"""Starting a sync and following it."""

from typing import Annotated

from pydantic import Field, StringConstraints

from app.forecasting.targets import Kind
from app.remedies import Remedy
from app.schemas.base import Name, Request, Schema, Time
from app.sources.catalogue import Source
from app.store.tables import SyncPurpose, SyncStatus


class SyncRequest(Request):
    """Empty for a name in the catalogue, or for a series that has been synced before."""

    chain: Name | None = Field(default=None, examples=["ethereum"])
    address: Annotated[str, StringConstraints(strip_whitespace=True)] | None = Field(
        default=None,
        min_length=1,
        max_length=1_000,
        examples=["0xbEbc44782C7dB0a1A60Cb6fe97d0b483032FF1C7"],
    )
    """Or a link to the pool on Curve's site or a block explorer, whose chain is then used."""
    symbol: Name | None = Field(default=None, examples=[None])
    """A Binance pair, for a coin, as in SOLUSDT or SOL/USDT."""
    source: Source | None = None
    replace: bool = False
    """Swap the whole stored history for the source's, once all of that has been read."""


class Sync(Schema):
    name: str
    kind: Kind
    purpose: SyncPurpose
    """Who asked: a user, the schedule, or the follow rule for `recent` or older `history`."""
    status: SyncStatus
    progress: float
    """From 0 to 1."""
    added: int
    updated: int
    """Stored rows that the source revised, or whose blanks it filled."""
    error: str | None
    """Of the last attempt: the cause, and then the remedy in words."""
    cause: str | None
    remedy: Remedy | None
    requested: Time
    succeeded: Time | None
    """When a sync last ran to its end."""


class SyncList(Schema):
    items: list[Sync]
    """Newest first."""
