"""A pool's rewards and staking yield, as Curve's API gives them now."""

from contextlib import suppress
from dataclasses import dataclass

from app.errors import SourceFailed
from app.sources.catalogue import Listing
from app.sources.live import curve, pool_list
from app.sources.live.http.optional_api import OptionalApi
from app.sources.live.observations import Row
from app.sources.live.quotes.listed_pool import ListedPool
from app.sources.live.quotes.rewards import rewards
from app.sources.live.quotes.staking import (
    added_by_curve,
    needs_asset_types,
    price_holds_no_yield,
    staking_apy_pct,
)
from app.sources.live.types import Endpoints


@dataclass(frozen=True)
class Reading:
    time: int
    """When the list arrived, which for a shared one is before this sync asked."""
    generated_ms: float | None
    quotes: Row
    doubted: bool
    """Whether Curve lists rewards that nobody can earn."""
    pool: ListedPool
    asset_types: tuple[int, ...] | None


def read(listing: Listing, endpoints: Endpoints) -> Reading:
    """`SourceFailed` if the list is not to be had, or lacks the pool."""
    chain, asset_types = listing.chain, listing.asset_types
    with pool_list.connect(endpoints) as api:
        received = pool_list.download(api, chain)
        if not (pool := pool_list.find(api, received.body, listing.address, ListedPool)):
            raise SourceFailed(f"{api.name} for {chain} lacks {listing.address}.")
        rates, doubted = rewards(api, chain, pool, received.time)
        if asset_types is None and needs_asset_types(chain, pool):
            with suppress(SourceFailed):
                asset_types = metadata(listing, endpoints).asset_types or ()
        staking = staking_apy_pct(chain, pool, asset_types)
        weighable = all(coin.usd is not None for coin in pool.coins)
        if staking is None and weighable and price_holds_no_yield(chain, pool, asset_types):
            with suppress(SourceFailed):
                staking = added_by_curve(api, chain).get(pool.address.lower())
    quotes = {**rates, "staking_apy_pct": staking}
    return Reading(received.time, received.body.generated_ms, quotes, doubted, pool, asset_types)


def metadata(listing: Listing, endpoints: Endpoints) -> curve.Metadata:
    with OptionalApi(curve.NAME, endpoints.curve_url, endpoints) as api:
        return api.ask(curve.METADATA, curve.Metadata, chain=listing.chain, address=listing.address)
