"""Following Curve's pools by rule, and searching its live list."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from app.schemas.base import Name, Request, Schema, Time
from app.sources.catalogue import ETHEREUM

Stage = Literal["off", "listing", "recent", "history", "current", "failed"]
Tvl = Annotated[float, Field(ge=0, le=1e15)]


class Rule(Request):
    min_tvl: Tvl = 1_000_000
    """In US dollars."""
    chains: list[Name] = Field(default=[ETHEREUM], min_length=1, max_length=50)


class FailedPool(Schema):
    name: str
    error: str


class Following(Schema):
    rule: Rule | None = None
    status: Stage = "off"
    """In order: `listing` the pools, fetching `recent` then older `history`, and `current`."""
    pools: int = 0
    ready: int = 0
    """The pools that have their recent history, and can be ranked."""
    complete: int = 0
    """The pools that have all their history."""
    syncing: int = 0
    """The pools whose sync is queued or running."""
    failed: list[FailedPool] = Field(default=[])
    """The pools whose last sync failed or was cancelled. They are tried again later."""
    no_rewards: list[FailedPool] = Field(default=[])
    """The pools whose last sync could not read their rewards."""
    dropped: list[str] = Field(default=[])
    """The pools that no longer meet the rule. They keep their data, but are not synced."""
    deleted: list[str] = Field(default=[])
    """The pools that meet the rule, but stay out since a user deleted or replaced them."""
    listed: Time | None = None
    """When Curve's list was last read."""
    error: str | None = None


class SearchQuery(Request):
    coin: str = Field(default="", max_length=1_000, examples=["crvUSD"])
    """A symbol in any case, several as in `crvUSD/USDT`, an address, or a link to a pool."""
    chain: Name = ETHEREUM
    """One, or several with commas."""
    min_tvl: Annotated[Tvl, BeforeValidator(lambda given: given or 0)] = 0
    limit: int = Field(default=50, ge=1, le=1_000)


class FoundPool(Schema):
    name: str
    """The name that it is stored under, or else a free one."""
    chain: str
    address: str
    coins: list[str]
    tvl: float
    denomination: str | None
    stored_as: str | None


class SearchResult(Schema):
    items: list[FoundPool]
    """Largest first. Add one with `POST /pools/{name}/sync {chain, address}`."""
    total: int
    """How many match, whatever the `limit`."""
