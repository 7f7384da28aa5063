"""The pools in Curve's live list, with their TVL, and a search of them by coin."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from app.errors import SourceFailed
from app.forecasting.data.series import MAX_BALANCES
from app.sources.catalogue import CATALOGUE, Address, Listing, Token
from app.sources.denominations import plain_symbol
from app.sources.live import pool_list
from app.sources.live.curve import LAUNCH
from app.sources.live.http.optional_api import OptionalApi
from app.sources.live.observations import blank_if_invalid
from app.sources.live.pool_list import Coin, Entry
from app.sources.live.types import Endpoints

PoolKey = tuple[str, str]
"""A chain and an address."""
IN_CATALOGUE = {(each.chain, each.address): each for each in CATALOGUE if each.address}


class LivePool(Entry):
    chain: str
    address: Address
    coins: Annotated[list[Coin], Field(min_length=2, max_length=MAX_BALANCES)]
    tvl: Annotated[float, Field(alias="usdTotal", ge=0, allow_inf_nan=False)]
    registry: str = Field(default="", alias="registryId")
    created: Annotated[AwareDatetime | None, blank_if_invalid] = Field(None, alias="creationTs")
    sound: bool
    """False if Curve marks it as broken, or hides it."""

    @property
    def key(self) -> PoolKey:
        return self.chain, self.address

    @property
    def symbols(self) -> list[str]:
        return [coin.symbol for coin in self.coins]

    def listing(self, name: str) -> Listing:
        """Complete, so that a sync needs no call to describe the pool."""
        if known := IN_CATALOGUE.get(self.key):
            return known.model_copy(update={"name": name})
        is_crypto = "crypto" in self.registry
        dated = self.created and LAUNCH < self.created < datetime.now(UTC)
        return Listing(
            kind="pool",
            name=name,
            source="curve",
            chain=self.chain,
            address=self.address,
            denomination=None if is_crypto else self.denomination,
            crypto_pool=is_crypto,
            coins=tuple(Token(symbol=each.symbol, decimals=each.decimals) for each in self.coins),
            lp_token=self.lp_token,
            created=self.created if dated else None,
        )


class _Hidden(BaseModel):
    data: dict[str, list[str]]


def live_pools(chains: Iterable[str], endpoints: Endpoints) -> list[LivePool]:
    """Each once, largest first. `SourceFailed` unless every chain's list is to be had."""
    pools = []
    with pool_list.connect(endpoints) as api:
        for chain in chains:
            try:
                pools += _on_chain(api, chain)
            except SourceFailed as failure:
                raise SourceFailed(
                    f"The pools on {chain} could not be listed: leave that chain out, or try again "
                    f"later. {failure.cause}",
                    failure.remedy,
                ) from None
    # A pool can be in two registries, and hidden in only one.
    unique = {each.key: each for each in sorted(pools, key=lambda each: each.sound)}
    return sorted(unique.values(), key=lambda each: (-each.tvl, each.key))


def hidden_ids(api: OptionalApi, chain: str) -> list[str]:
    return api.shared("/v1/getHiddenPools", _Hidden).body.data.get(chain, [])


def matching(pools: Sequence[LivePool], text: str) -> list[LivePool]:
    """The pools that have every symbol or address in `text`. A metapool has its base's coins."""
    wanted = {each.lower() for each in re.split(r"[/,\s]+", text) if each}
    return [each for each in pools if wanted <= _terms(each)]


def _on_chain(api: OptionalApi, chain: str) -> list[LivePool]:
    entries, hidden = pool_list.download(api, chain).body.data.entries, []
    # A hidden pool that joins meanwhile is dropped at the next listing.
    with suppress(SourceFailed):
        hidden = hidden_ids(api, chain)
    if pools := [pool for each in entries if (pool := _parsed(each, chain, hidden))]:
        return pools
    raise api.bad_reply("it holds no pool")


def _parsed(entry: dict[str, Any], chain: str, hidden: list[str]) -> LivePool | None:
    """Anyone can deploy a pool, so one that is malformed must not fail the whole list."""
    sound = not entry.get("isBroken") and entry.get("id") not in hidden
    try:
        return LivePool.model_validate(entry | {"chain": chain, "sound": sound})
    except ValidationError:
        return None


def _terms(pool: LivePool) -> set[str | None]:
    coins = [*pool.coins, *(pool.underlying or [])]
    symbols = {
        spelt for coin in coins for spelt in (coin.symbol.lower(), plain_symbol(coin.symbol))
    }
    ether = {"eth", "weth"} if symbols & {"eth", "weth"} else set()
    return {pool.address, pool.lp_token, *(coin.address for coin in coins), *symbols, *ether}
