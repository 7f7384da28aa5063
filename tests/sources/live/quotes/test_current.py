import json
import time

import pytest

from app.errors import SourceFailed
from app.sources.catalogue import CATALOGUE, listing_for
from app.sources.live.quotes.current import read
from app.times import now
from tests.support.stand_ins.outside import CurveStandIn, endpoints
from tests.support.stand_ins.pool_rewards import coin_address, pool_entry

ADDRESS = "0x" + "ab" * 20


@pytest.fixture(scope="module")
def _curve():
    with CurveStandIn(days=1) as server:
        yield server


@pytest.fixture
def curve(_curve):
    _curve.reset()
    return _curve


def add(curve, *symbols, **facts):
    pool = curve.add(ADDRESS, [(each, 18) for each in symbols or ("USDC", "DAI")], **facts)
    if pool.gauge:
        pool.gauge.crv, pool.gauge.next_crv, pool.gauge.extras = 20, 16, [1, 2]
    return pool


def quotes(curve, address=ADDRESS, chain="ethereum"):
    return read(listing_for("pool", address, chain=chain), endpoints(curve)).quotes


def rewards(curve, **where):
    """In all, CRV, and next week's CRV."""
    return tuple(rate for name, rate in quotes(curve, **where).items() if "_apr_" in name)


def extra(**fields):
    return {"gaugeRewards": [{"tokenPrice": 2, "apy": 5} | fields]}


@pytest.mark.parametrize(
    ("listed", "wanted"),
    [
        ({}, (23, 20, 16)),
        ({"gaugeRewards": None}, (20, 20, 16)),
        ({"gaugeCrvApy": [], "gaugeFutureCrvApy": None}, (3, 0, 0)),
        ({"gaugeFutureCrvApy": None}, (23, 20, None)),
        ({"gaugeCrvApy": [None, None]}, (None, None, 16)),
        ({"gaugeCrvApy": [-1, "NaN"]}, (None, None, 16)),
        (extra(apy=1_000), (None, 20, 16)),
        (extra(apy=None), (None, 20, 16)),
        (extra(apy=0, tokenPrice=None), (20, 20, 16)),
        (extra(apy=0, tokenPrice=None) | {"gaugeCrvApy": None}, (None, 0, 16)),
        (extra(tokenPrice=None, metaData={"periodFinish": 1_700_000_000}), (20, 20, 16)),
        (extra(metaData={"periodFinish": time.time() + 86_400}), (25, 20, 16)),
        ({"usdTotal": 900}, (None, None, None)),
    ],
)
def test_rewards_are_unboosted_and_a_phantom_rate_is_unknown(curve, listed, wanted):
    add(curve, listed=listed)
    assert rewards(curve) == wanted


def test_no_gauge_and_a_killed_one_pay_nothing(curve):
    add(curve, gauge=None)
    assert rewards(curve) == (0, 0, 0)
    pool = add(curve)
    pool.listed = pool_entry(pool, "ethereum")  # The pool list has yet to hear of it.
    pool.gauge.killed = True
    assert rewards(curve) == (0, 0, 0)
    pool.listed = {}
    assert rewards(curve) == (0, 0, 0)


def test_only_a_high_rate_on_a_near_empty_gauge_is_unknown(curve):
    gauge = add(curve).gauge
    gauge.staked_share, gauge.next_crv = 1e-5, 0.2
    assert rewards(curve) == (None, None, 0.2)


def test_off_ethereum_next_week_is_absent_and_stuck_crv_is_not_paid(curve):
    gauge = add(curve, chain="arbitrum").gauge
    assert rewards(curve, chain="arbitrum") == (23, 20)
    gauge.stuck = True
    assert rewards(curve, chain="arbitrum") == (3, 0)


def test_the_rates_stand_without_the_list_of_gauges(curve):
    add(curve)
    curve.faults = [None, "error in 200"]
    assert rewards(curve) == (23, 20, 16)


def test_a_coin_with_no_price_makes_the_rates_unknown(curve):
    pool = add(curve, "wstETH", "WETH", pool_type="factory")
    pool.listed = pool_entry(pool, "ethereum")
    pool.listed["coins"][1]["usdPrice"] = None
    assert set(quotes(curve).values()) == {None}


def test_a_list_that_lacks_the_pool_says_nothing(curve):
    with pytest.raises(SourceFailed, match="lacks"):
        quotes(curve)


def test_a_shared_list_keeps_the_time_at_which_it_arrived():
    with CurveStandIn(days=1) as curve:
        where, pools, before = endpoints(curve, cache_seconds=300), curve.add_many(2), now()
        first, second = (read(listing_for("pool", each.address), where) for each in pools)
    assert before < first.time == second.time < now()
    assert curve.requests == ["/v1/getPools/all/ethereum", "/v1/getAllGauges"]


NG = {"pool_type": "stableswapng"}


@pytest.mark.parametrize(
    ("symbols", "facts", "wanted"),
    [
        (("PYUSD", "crvUSD"), NG, 0),
        (("ETH", "stETH"), {}, 0),
        (("cDAI", "cUSDC"), {}, 0),
        (("MIM", "3Crv"), {"pool_type": "factory"}, 0),
        (("USDC", "WBTC", "WETH"), {"pool_type": "factory_tricrypto"}, 0),
        (("wstETH", "WETH"), NG | {"asset_types": (1, 0)}, 0),
        (("USDC", "sUSDS"), NG | {"asset_types": (0, 3)}, 0),
        (("wstETH", "WETH"), NG | {"asset_types": (0, 0)}, 1.5),
        (("wstETH", "sfrxETH"), {"pool_type": "factory"}, 3.5),
        (("wstETH", "USDC", "WBTC"), {"pool_type": "factory_tricrypto"}, 1),
        (("wstETH", "WETH"), NG, None),
        (("wstETH", "WETH"), {}, None),
        (("wstETH", "WETH"), {"pool_type": "factory", "listed": {"usesRateOracle": True}}, None),
        (("ankrETH", "WETH"), {"pool_type": "factory"}, None),
        (("USDC", "sUSDS"), NG | {"asset_types": (0, 0)}, None),
        (("EURT", "3Crv"), {"pool_type": "crypto"}, None),
        (("USDnew", "3Crv"), {"pool_type": "factory"}, None),
    ],
)
def test_staking_is_what_the_virtual_price_leaves_out(curve, symbols, facts, wanted):
    add(curve, *symbols, **facts)
    assert quotes(curve)["staking_apy_pct"] == pytest.approx(wanted)


def test_a_staking_yield_counts_by_its_coins_share_of_the_value(curve):
    pool = add(curve, "wstETH", "WETH", pool_type="factory")
    pool.listed = pool_entry(pool, "ethereum")
    staked = pool.listed["coins"][0]
    staked["usdPrice"] *= 3
    assert quotes(curve)["staking_apy_pct"] == pytest.approx(3 * 3 / 4)
    for staked["ethLsdApy"] in (None, 0, 3.0):  # Then the pool's own figure, of equal shares.
        assert quotes(curve)["staking_apy_pct"] == 1.5


def test_a_coin_is_known_by_its_chain_and_address(curve):
    pool = add(curve)
    pool.listed = pool_entry(pool, "ethereum")
    assert quotes(curve, chain="base")["staking_apy_pct"] is None
    pool.listed["coins"][0]["address"] = coin_address("an impostor")
    assert quotes(curve)["staking_apy_pct"] is None


def test_asset_types_are_asked_for_only_when_they_matter(curve):
    add(curve, "PYUSD", "USDC", **NG)
    quotes(curve)
    add(curve, "USDC", "sUSDS", **NG)
    described = listing_for("pool", ADDRESS).model_copy(update={"asset_types": (0, 3)})
    assert read(described, endpoints(curve)).quotes["staking_apy_pct"] == 0
    assert not any("metadata" in each for each in curve.requests)


def replay(curve, path):
    curve.outage = 200, json.loads(path.read_bytes())
    return {each["name"]: each["address"] for each in curve.outage[1]["data"]["poolData"]}


def test_the_recorded_list_gives_every_catalogue_pool_its_parts(curve, recorded):
    replay(curve, recorded / "curve_getPools_all_ethereum.json")
    found = {each.name: quotes(curve, each.address) for each in CATALOGUE if each.address}
    assert {each["staking_apy_pct"] for each in found.values()} == {0}
    assert None not in {rate for each in found.values() for rate in each.values()}
    assert found["gusd"]["reward_apr_pct"] == 4.582990548275959
    assert found["eurs"]["reward_apr_pct"] == 0  # Its gauge is killed.


def test_the_recorded_list_of_newer_pools(curve, recorded):
    addresses = replay(curve, recorded / "curve_getPools_modern.json")
    for name, wanted in {
        "RLUSD/USDC": (8.479024, 0),
        "Curve.fi Factory Plain Pool: crvUSD/USDC": (3.863023, 0),
        "TricryptoUSDC": (5.606840, 0),
        "CDCETH": (0, None),
        "Curve.fi yDAI/yUSDC/yUSDT/yTUSD": (None, None),
    }.items():
        found = quotes(curve, addresses[name])
        assert (found["reward_apr_pct"], found["staking_apy_pct"]) == pytest.approx(wanted)
