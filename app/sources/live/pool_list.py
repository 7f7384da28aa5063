"""Curve's list of pools, for the facts that neither the Prices API nor a contract gives."""

from typing import Any

from pydantic import BaseModel, Field

from app.sources.catalogue import Address
from app.sources.live.http_client import HttpClient
from app.sources.live.types import Endpoints

NAME = "Curve's pool list"


class Entry(BaseModel):
    lp_token: Address | None = Field(default=None, alias="lpTokenAddress")
    asset_type: str | None = Field(default=None, alias="assetTypeName")

    @property
    def denomination(self) -> str | None:
        unit = (self.asset_type or "").upper()
        return unit if unit in ("USD", "ETH", "BTC") else None


class _Pools(BaseModel):
    # Left unvalidated, so that one malformed entry among thousands cannot fail every look-up.
    entries: list[dict[str, Any]] = Field(alias="poolData")


class _Reply(BaseModel):
    data: _Pools


def look_up(chain: str | None, address: str | None, endpoints: Endpoints) -> Entry:
    """The pool's entry, or an empty one if it is not listed."""
    with HttpClient(NAME, endpoints.curve_api_url, endpoints) as client:
        entries = client.get(f"/v1/getPools/all/{chain}", _Reply).data.entries
        found = (each for each in entries if str(each.get("address")).lower() == address)
        return client.parse(next(found, {}), Entry)
