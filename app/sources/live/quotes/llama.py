"""A pool's past rewards, from DefiLlama's yields API."""

from collections.abc import Iterable
from typing import Annotated, Any
from uuid import UUID, uuid5

import pandas as pd
from pydantic import BaseModel, Field, OnErrorOmit, field_validator

from app.sources.catalogue import Listing, curve_chain
from app.sources.live.curve import UtcDatetime
from app.sources.live.http.optional_api import OptionalApi
from app.sources.live.observations import Figure
from app.sources.live.quotes.current import Reading, metadata
from app.sources.live.quotes.listed_pool import CamelCase
from app.sources.live.quotes.rewards import credible
from app.sources.live.quotes.staking import NATIVE_COIN
from app.sources.live.types import Endpoints
from app.times import now, to_time

NAME = "DefiLlama"
PROJECT = "curve-dex"
ID_NAMESPACE = UUID("d2bb36db-2d93-4a4e-8069-60d1bddf6036")
MOST_CANDIDATES = 5
_NATIVE = {NATIVE_COIN, "0x" + "0" * 40}


class Candidate(CamelCase):
    pool: UUID
    chain: str
    tvl_usd: Figure = None
    underlying_tokens: list[str]


class _Pools(BaseModel):
    data: Annotated[list[OnErrorOmit[Candidate]], Field(min_length=1)]

    @field_validator("data", mode="before")
    @classmethod
    def _only_curve(cls, pools: Any) -> Any:
        if not isinstance(pools, list):
            return pools
        return [each for each in pools if isinstance(each, dict) and each.get("project") == PROJECT]


class _Key(BaseModel):
    pool: UUID
    pool_old: str


class _Keys(BaseModel):
    data: list[_Key]


class Sample(CamelCase):
    """A day's last hourly sample, in percent. Today's is replaced each hour."""

    timestamp: UtcDatetime
    tvl_usd: Figure = None
    apy_base: Figure = None
    apy_reward: float | None = Field(default=None, ge=0)

    @property
    def reward_apr_pct(self) -> float | None:
        """Null means none beside a base yield. Without one, the total was never split."""
        if self.apy_reward is None:
            return None if self.apy_base is None else 0
        return credible(self.apy_reward, self.tvl_usd)


class _Chart(BaseModel):
    data: list[OnErrorOmit[Sample]]


def connect(endpoints: Endpoints) -> OptionalApi:
    return OptionalApi(NAME, endpoints.llama_url or "", endpoints)


def match(listing: Listing, reading: Reading | None, endpoints: Endpoints) -> UUID | None:
    """The pool's id, confirmed by its address. Without a reading, its coins cost a call."""
    if reading:
        address, tvl = reading.pool.address, reading.pool.usd_total
        coins = [coin.address for coin in reading.pool.coins]
    else:
        address, tvl = str(listing.address), None
        coins = [str(coin.address) for coin in metadata(listing, endpoints).own_coins]
    with connect(endpoints) as api:
        return confirm(api, shortlist(api, listing.chain, coins, tvl), f"{address}-{listing.chain}")


def shortlist(
    api: OptionalApi, chain: str | None, coins: Iterable[str], tvl: float | None
) -> list[Candidate]:
    """The list has no pool addresses. These pools hold the same coins; the nearest TVL is first."""
    wanted = set(coins) - _NATIVE
    found = [
        each
        for each in api.shared("/pools", _Pools).body.data
        if curve_chain(each.chain) == chain
        and {token.lower() for token in each.underlying_tokens} - _NATIVE == wanted
    ]
    target = tvl or max((each.tvl_usd or 0 for each in found), default=0)
    return sorted(found, key=lambda each: abs((each.tvl_usd or 0) - target))


def confirm(api: OptionalApi, candidates: list[Candidate], key: str) -> UUID | None:
    """`key` is `{address}-{chain}`. A newer pool's id follows from it, if it is checksummed."""
    if (derived := uuid5(ID_NAMESPACE, key)) in (each.pool for each in candidates):
        return derived
    for each in candidates[:MOST_CANDIDATES]:
        for found in api.ask("/poolsEnriched?pool={id}", _Keys, id=each.pool).data:
            if (found.pool, found.pool_old.lower()) == (each.pool, key.lower()):
                return each.pool
    return None


def samples(api: OptionalApi, pool_id: UUID) -> list[Sample]:
    return api.ask("/chart/{id}", _Chart, id=pool_id).data


def past_rewards(pool_id: UUID, endpoints: Endpoints) -> pd.DataFrame:
    """`time` and `reward_apr_pct`, at the times at which DefiLlama sampled a known rate."""
    with connect(endpoints) as api:
        rates = {to_time(each.timestamp): each.reward_apr_pct for each in samples(api, pool_id)}
    rows = [(at, rate) for at, rate in rates.items() if rate is not None and at <= now()]
    dtypes = {"time": "int64", "reward_apr_pct": "float64"}
    return pd.DataFrame(sorted(rows), columns=[*dtypes]).astype(dtypes)
