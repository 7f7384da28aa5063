"""Curve's list of pools, for the facts that neither the Prices API nor a contract gives."""

from typing import Any

from pydantic import BaseModel, Field

from app.sources.catalogue import Address
from app.sources.live.service import Service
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
    # Thousands of entries: an odd one must not spoil the look-up of another.
    entries: list[dict[str, Any]] = Field(alias="poolData")


class _Reply(BaseModel):
    data: _Pools


def look_up(chain: str | None, address: str | None, endpoints: Endpoints) -> Entry:
    """An entry with nothing known, if the pool is not listed."""
    with Service(NAME, endpoints.curve_api_url, endpoints) as service:
        entries = service.get(f"/v1/getPools/all/{chain}", _Reply).data.entries
        found = (each for each in entries if str(each.get("address")).lower() == address)
        return service.parse(next(found, {}), Entry)
