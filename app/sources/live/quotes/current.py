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
from app.sources.live.quotes.staking import needs_asset_types, staking_apy_pct
from app.sources.live.types import Endpoints
from app.times import HOUR, SECOND

OLDEST_LIST = 6 * HOUR  # While its servers fail, Curve's cache goes on serving an old list.


@dataclass(frozen=True)
class Reading:
    time: int
    """When the list arrived, which for a shared one is before this sync asked."""
    quotes: Row
    pool: ListedPool
    asset_types: tuple[int, ...] | None


def read(listing: Listing, endpoints: Endpoints) -> Reading:
    """`SourceFailed` if the list is not to be had, is out of date, or lacks the pool."""
    chain, asset_types = listing.chain, listing.asset_types
    with pool_list.connect(endpoints) as api:
        received = pool_list.download(api, chain)
        generated = received.body.generated_ms
        if generated and received.time - generated * SECOND / 1_000 > OLDEST_LIST:
            raise SourceFailed(f"{api.name} is over {OLDEST_LIST // HOUR} hours old.")
        if not (pool := pool_list.find(api, received.body, listing.address, ListedPool)):
            raise SourceFailed(f"{api.name} for {chain} lacks {listing.address}.")
        quotes = dict(rewards(api, chain, pool, received.time))
    if asset_types is None and needs_asset_types(chain, pool):
        with suppress(SourceFailed):
            asset_types = metadata(listing, endpoints).asset_types or ()
    quotes["staking_apy_pct"] = staking_apy_pct(chain, pool, asset_types)
    return Reading(received.time, quotes, pool, asset_types)


def metadata(listing: Listing, endpoints: Endpoints) -> curve.Metadata:
    with OptionalApi(curve.NAME, endpoints.curve_url, endpoints) as api:
        return api.ask(curve.METADATA, curve.Metadata, chain=listing.chain, address=listing.address)
