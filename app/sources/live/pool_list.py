"""Curve's list of pools, for the facts that neither the Prices API nor a contract gives."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field

from app.sources.catalogue import Address
from app.sources.denominations import of_stable_pool
from app.sources.live.http.optional_api import OptionalApi, Received
from app.sources.live.observations import Figure, blank_if_invalid
from app.sources.live.types import Endpoints

T = TypeVar("T")

NAME = "Curve's pool list"
SYMBOL_LENGTH = 64


def _printable(symbol: object) -> str:
    return "".join(each for each in str(symbol or "")[:SYMBOL_LENGTH] if each.isprintable())


class Coin(BaseModel):
    symbol: Annotated[str, BeforeValidator(_printable)] = ""
    address: Annotated[Address | None, blank_if_invalid] = None
    decimals: Annotated[Annotated[int, Field(ge=0, le=255)] | None, blank_if_invalid] = None
    usd_price: Figure = Field(default=None, alias="usdPrice")


class Entry(BaseModel):
    lp_token: Address | None = Field(default=None, alias="lpTokenAddress")
    asset_type: str | None = Field(default=None, alias="assetTypeName")
    coins: list[Coin] = []
    underlying: list[Coin] | None = Field(default=None, alias="underlyingCoins")
    """A metapool's own first coin, and its base pool's coins."""

    @property
    def denomination(self) -> str | None:
        """If it is a stable pool. Most newer ones have no asset type, so the coins come first."""
        if coins := self.underlying or self.coins:
            return of_stable_pool([(each.symbol, each.usd_price) for each in coins])
        unit = (self.asset_type or "").upper()
        return unit if unit in ("USD", "ETH", "BTC") else None


class _Pools(BaseModel):
    # Left unvalidated, so that one malformed entry among thousands cannot fail every look-up.
    entries: list[dict[str, Any]] = Field(alias="poolData")


class Reply(BaseModel):
    data: _Pools
    generated_ms: float | None = Field(default=None, alias="generatedTimeMs")


def connect(endpoints: Endpoints) -> OptionalApi:
    return OptionalApi(NAME, endpoints.curve_api_url, endpoints)


def download(api: OptionalApi, chain: str | None) -> Received[Reply]:
    return api.shared(f"/v1/getPools/all/{chain}", Reply)


def find(api: OptionalApi, reply: Reply, address: str | None, schema: type[T]) -> T | None:
    found = (each for each in reply.data.entries if str(each.get("address")).lower() == address)
    return next((api.parse(each, schema) for each in found), None)


def look_up(chain: str | None, address: str | None, endpoints: Endpoints) -> Entry:
    """The pool's entry, or an empty one if it is not listed."""
    with connect(endpoints) as api:
        return find(api, download(api, chain).body, address, Entry) or Entry()
