"""What `check-sources` tests of the rewards, the staking yields and DefiLlama."""

from statistics import median

import numpy as np
from pydantic import OnErrorOmit

from app.sources.catalogue import ETHEREUM, listing_for
from app.sources.live import pool_list
from app.sources.live.quotes import current, llama
from app.sources.live.quotes.listed_pool import ListedPool
from app.sources.live.quotes.rewards import find_gauge
from app.sources.live.quotes.staking import HIGHEST_YIELD, TOKENS, added_by_curve, needs_asset_types
from app.sources.live.types import Endpoints, Result, Results
from app.times import DAY, HOUR, iso, now, to_time

POOL = listing_for("pool", "3pool")
SIDE_CHAIN = "arbitrum"
LARGE_USD = 1e6
MAX_BOOST = 2.5
COMPARED = 3
OLDEST_LIST_HOURS = 6


def curve_api(endpoints: Endpoints) -> Results:
    reading = current.read(POOL, endpoints)
    quotes, age = reading.quotes, (reading.time - 1_000 * (reading.generated_ms or 0)) / HOUR
    known = None not in quotes.values() and quotes["staking_apy_pct"] == 0
    detail = f"{quotes['reward_apr_pct']}% in rewards, {quotes['staking_apy_pct']}% from staking"
    yield "The list gives 3pool's rewards and coins", known, detail
    yield "The list is fresh", age < OLDEST_LIST_HOURS, f"made {age:,.1f} hours ago"

    pools = _large_pools(ETHEREUM, endpoints)
    paying = [each for each in pools if _crv(each)]
    yield from _crv_rates(paying)
    extras = [each.apy for pool in pools for each in pool.gauge_rewards or [] if each.apy]
    yield _in_percent("Extra rewards", extras)
    yield from _coins(pools, endpoints)
    yield _asset_types(pools, endpoints)
    yield from _gauges(paying, endpoints)


def defi_llama(endpoints: Endpoints) -> Results:
    """On the largest pools that pay rewards, since a rate of 0 has no unit."""
    paying = [each for each in _large_pools(ETHEREUM, endpoints) if _crv(each) > 0.1][:COMPARED]
    ratios, keys = [], 0
    with llama.connect(endpoints) as api:
        for pool in paying:
            coins = [coin.address for coin in pool.coins]
            candidates = llama.shortlist(api, ETHEREUM, coins, pool.usd_total)
            # In lower case, so that the id is looked up and not derived.
            pool_id = llama.confirm(api, candidates, f"{pool.address.lower()}-{ETHEREUM}")
            if pool_id and (found := llama.samples(api, pool_id)):
                keys, samples = keys + 1, found
                listed = _crv(pool) + sum(each.apy or 0 for each in pool.gauge_rewards or [])
                ratios.append((samples[-1].apy_reward or 0) / listed)
    yield "Pools are found by their coins and address", keys > 0, f"{keys} of {len(paying)} pools"
    if not keys:
        return
    times = np.array([to_time(each.timestamp) for each in samples])
    daily = (np.diff(times // DAY) > 0).all() and now() - times[-1] < 2 * DAY
    yield "A chart has one row a day, up to now", daily, f"the newest is {iso(times[-1])}"
    ratio = median(ratios)
    detail = f"{ratio:.2f} times what Curve lists"
    yield "Rewards are unboosted, in percent", 0.5 < ratio < 2, detail


def _large_pools(chain: str, endpoints: Endpoints) -> list[ListedPool]:
    """The largest first."""
    with pool_list.connect(endpoints) as api:
        entries = pool_list.download(api, chain).body.data.entries
        pools = api.parse(entries, list[OnErrorOmit[ListedPool]])
    large = (each for each in pools if (each.usd_total or 0) >= LARGE_USD)
    return sorted(large, key=lambda each: each.usd_total or 0, reverse=True)


def _crv(pool: ListedPool) -> float:
    return (pool.gauge_crv_apy or [0])[0] or 0


def _in_percent(what: str, rates: list[float]) -> Result:
    """As fractions, even the better rates would be below 0.5."""
    high = float(np.quantile(rates or [0], 0.75))
    return (
        f"{what} are in percent",
        0.5 < high < 100,
        f"{len(rates)} rates, a quarter above {high:.3g}",
    )


def _crv_rates(paying: list[ListedPool]) -> Results:
    yield _in_percent("CRV rates", [_crv(each) for each in paying])
    boost = median([((p.gauge_crv_apy or [0])[-1] or 0) / _crv(p) for p in paying] or [0])
    detail = f"the second is {boost:.2f} times as much"
    yield "The first CRV rate is unboosted", abs(boost - MAX_BOOST) < 0.01, detail
    ahead = median([((p.gauge_future_crv_apy or [0])[0] or 0) / _crv(p) for p in paying] or [0])
    yield "Next week's CRV rate is listed", 0.5 < ahead < 2, f"{ahead:.2f} times this week's"


def _coins(pools: list[ListedPool], endpoints: Endpoints) -> Results:
    valued = median([sum(c.usd or 0 for c in p.coins) / (p.usd_total or 1) for p in pools] or [0])
    yield "Coins add up to their pool's value", 0.95 < valued < 1.05, f"{valued:.3g} of it"

    coins = {coin.address: coin for pool in pools for coin in pool.coins}
    yields = [coin.eth_lsd_apy for coin in coins.values() if coin.eth_lsd_apy]
    if yields:  # Not every version of the list has them.
        detail = f"{len(yields)} coins: {sorted(yields)[:5]}"
        yield "Staking yields are fractions", 0.002 < median(yields) < HIGHEST_YIELD, detail
    else:
        with pool_list.connect(endpoints) as api:
            yield _in_percent("Pools' staking yields", [*added_by_curve(api, ETHEREUM).values()])

    kinds = [TOKENS.get((ETHEREUM, address), {}) for address in coins if coins[address].eth_lsd_apy]
    earning = [each["symbol"] for each in kinds if each.get("kind") == "plain"]
    yield "No coin taken for plain has a yield", not earning, ", ".join(earning) or "none has"


def _gauges(paying: list[ListedPool], endpoints: Endpoints) -> Results:
    with pool_list.connect(endpoints) as api:
        for pool in paying[:1]:
            gauge = find_gauge(api, ETHEREUM, pool.gauge_address or "")
            share = ((gauge and gauge.working_usd) or 0) / (pool.usd_total or 1)
            yield "A gauge's stake is listed", 0.001 < share < 1.05, f"{share:.3g} of its pool"
        side = [each for each in _large_pools(SIDE_CHAIN, endpoints) if each.gauge_address]
        for pool in side[:1]:
            gauge = find_gauge(api, SIDE_CHAIN, pool.gauge_address or "")
            told = bool(gauge and gauge.status and gauge.status.model_fields_set)
            yield "A gauge off Ethereum says if its CRV is stuck", told, str(gauge and gauge.status)


def _asset_types(pools: list[ListedPool], endpoints: Endpoints) -> Result:
    found, sound = [], False
    for pool in [each for each in pools if needs_asset_types(ETHEREUM, each)][:COMPARED]:
        listing = listing_for("pool", pool.address)
        found.append(types := current.metadata(listing, endpoints).asset_types or ())
        sound |= len(types) >= len(pool.coins) and set(types) <= {0, 1, 2, 3}
    return "Metadata says how a stableswap-ng pool holds its coins", sound, str(found)
