import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.errors import SourceFailed
from app.forecasting.data.series import POOL_PARAMETERS
from app.sources.catalogue import CATALOGUE, Listing, find, listing_for
from app.sources.live import describe, fetch, pool_list
from app.times import SECOND
from tests.support.stand_ins.outside import DAY, endpoints, fetch_all

THREE = find("pool", "3pool")
ADDRESS = "0x" + "ab" * 20


def pairs(frame):
    return list(zip(frame["time"], frame["value"], strict=True))


@pytest.mark.parametrize(
    "quirks",
    [{}, {"row_cut": 50}, {"keeps_newest": False}, {"inclusive": False}, {"empty_is_404": True}],
)
def test_every_row_arrives_once_and_in_order(curve, quirks):
    vars(curve).update(quirks)
    frame = fetch_all(THREE, endpoints(curve))
    assert len(frame) > 1_000
    assert pairs(frame) == list(curve.served("3pool").items())
    assert frame["volume"].notna().mean() > 0.95
    assert frame["dai_balance"].notna().mean() > 0.95


def test_batches_are_observations_with_rising_progress(curve):
    batches = list(fetch(THREE, endpoints(curve), None))
    columns = ["value", "volume", "apy", "tvl", "dai_balance", "usdc_balance", "usdt_balance"]
    columns += ["dai_price", "usdc_price", "usdt_price", *POOL_PARAMETERS]
    for batch in batches:
        assert batch.frame.dtypes.to_dict() == {"time": "int64"} | dict.fromkeys(columns, "float64")
    progress = [batch.progress for batch in batches]
    assert progress == sorted(progress)
    assert progress[-1] == 1


def test_a_row_carries_its_apy_and_the_figures_of_the_day_before(curve):
    history = curve.pool("3pool")
    rates = {row["timestamp"]: row["base_daily_apr"] for row in history.snapshots}
    volumes, holdings = dict(history.volumes), dict(history.holdings)
    frame = fetch_all(THREE, endpoints(curve))
    wanted, blanks = [], [None] * 3
    for at in frame["time"] // SECOND:
        day = at // DAY * DAY - DAY
        held = holdings.get(day, {"tvl_usd": None, "balances": blanks, "token_prices": blanks})
        daily = [held["tvl_usd"], *held["balances"], *held["token_prices"]]
        parameters = [2_000, 0.0001, 0.5, None]
        wanted.append([volumes.get(day, {}).get("volume"), rates[at], *daily, *parameters])
    np.testing.assert_array_equal(frame.iloc[:, 2:], np.array(wanted, dtype=float))
    assert frame[["volume", "apy", "tvl"]].iloc[10:].isna().any().all()


def test_resuming_from_any_instant_gives_the_same_rows(curve):
    whole = fetch_all(THREE, endpoints(curve))

    @settings(max_examples=8, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(list(whole["time"])), st.sampled_from([-1, 0, 1]))
    def resume(time, shift):
        rest = whole[whole["time"] > time + shift].reset_index(drop=True)
        pd.testing.assert_frame_equal(fetch_all(THREE, endpoints(curve), time + shift), rest)

    resume()


def test_a_later_sync_asks_only_for_what_is_missing(curve):
    curve.until = curve.pool("3pool").snapshots[-4]["timestamp"]
    first = fetch_all(THREE, endpoints(curve))
    curve.until, curve.requests = np.inf, []
    second = fetch_all(THREE, endpoints(curve), first["time"].iloc[-1])
    assert pairs(first) + pairs(second) == list(curve.served("3pool").items())
    assert len(curve.requests) <= 5


def test_zero_and_absent_prices_are_gaps_and_a_fall_is_kept(curve):
    snapshots = curve.pool("3pool").snapshots
    snapshots[0]["virtual_price"] = 0
    del snapshots[1]["virtual_price"]
    snapshots[-1]["virtual_price"] = 9 * 10**17
    frame = fetch_all(THREE, endpoints(curve))
    assert frame["time"].iloc[0] == snapshots[2]["timestamp"] * SECOND
    assert frame["value"].iloc[-1] == 0.9


@pytest.mark.parametrize("price", [1.04, -1e18, float("nan"), "soon"])
def test_a_price_that_cannot_be_right_fails_the_sync(curve, price):
    curve.pool("3pool").snapshots[5]["virtual_price"] = price
    with pytest.raises(SourceFailed, match="virtual_price"):
        fetch_all(THREE, endpoints(curve))


def test_nothing_is_asked_from_before_the_pool_existed(curve):
    fetch_all(THREE, endpoints(curve))
    starts = [path.partition("&end")[0] for path in curve.requests]
    curve.requests.clear()
    fetch_all(THREE, endpoints(curve), 0)
    assert [path.partition("&end")[0] for path in curve.requests] == starts


@pytest.mark.parametrize("empty_is_404", [False, True])
def test_a_pool_with_no_history_fails(curve, empty_is_404):
    curve.empty_is_404 = empty_is_404
    curve.pool("3pool").snapshots.clear()
    with pytest.raises(SourceFailed, match="no history"):
        fetch_all(THREE, endpoints(curve))


def test_a_pool_added_by_address_is_described_once(curve):
    curve.add(ADDRESS, [("=USD+", 18), ("3Crv", 18), ("DAI", 18)], metapool=True)
    listing = describe(listing_for("pool", "mine", chain="base", address=ADDRESS), endpoints(curve))
    assert (listing.denomination, listing.crypto_pool, listing.lp_token) == ("USD", False, ADDRESS)
    assert Listing.model_validate(listing.model_dump(mode="json")) == listing
    frame = fetch_all(listing, endpoints(curve))
    assert list(frame.filter(like="_balance")) == ["usd_balance", "3crv_balance"]
    assert pairs(frame) == list(curve.served(ADDRESS).items())
    assert sum("metadata" in path for path in curve.requests) == 1
    assert all("/base" in path for path in curve.requests)


def test_a_crypto_pool_with_twin_symbols_is_read_without_the_pool_list(curve):
    curve.add(ADDRESS, [("ETH", 18), ("eth", None)], pool_type="twocryptong")
    curve.faults += [None, "error in 200"]
    listing = describe(listing_for("pool", ADDRESS), endpoints(curve))
    assert (listing.crypto_pool, listing.denomination) == (True, None)
    columns = fetch_all(listing, endpoints(curve)).filter(like="eth")
    assert list(columns) == ["eth_0_balance", "eth_1_balance", "eth_0_price", "eth_1_price"]


def test_a_coins_price_is_never_taken_for_the_virtual_price(curve):
    curve.add(ADDRESS, [("VIRTUAL", 18), ("WETH", 18)])
    frame = fetch_all(listing_for("pool", ADDRESS), endpoints(curve))
    assert list(frame.filter(like="virtual")) == ["virtual_balance", "virtual_0_price"]


def test_stale_and_malformed_extras_are_blank_and_a_peg_is_kept(curve):
    history = curve.pool("3pool")
    for number, (_, day) in enumerate(history.holdings[-20:]):
        day["token_prices"] = [0.99912345678, 1.0, [None, 0, -1, "?"][number % 4]]
    history.holdings[5][1]["token_prices"] = "none"
    history.snapshots[-2] |= {"a": "high", "fee": -1, "offpeg_fee_multiplier": 2e10}
    frame = fetch_all(THREE, endpoints(curve)).set_index("time")
    recent = frame.tail(60)
    assert recent[["dai_price", "usdt_price"]].isna().all(axis=None)
    assert (recent["usdc_price"] == 1).all()
    assert (frame["dai_price"] == 0.99912345678).sum() == 3 * 6
    parameters = frame.loc[history.snapshots[-2]["timestamp"] * SECOND, [*POOL_PARAMETERS]]
    np.testing.assert_array_equal(parameters, [np.nan, np.nan, 0.5, 2])


def test_an_unknown_pool_is_explained(curve):
    with pytest.raises(SourceFailed, match=r"HTTP 404.*Check the chain, address"):
        describe(listing_for("pool", ADDRESS), endpoints(curve))


@pytest.mark.parametrize("after", [None, 1_700_000_000 * SECOND])
def test_a_described_pool_that_the_api_lacks_is_not_taken_for_an_empty_one(curve, after):
    with pytest.raises(SourceFailed, match=r"HTTP 404.*Check the chain, address"):
        fetch_all(THREE.model_copy(update={"address": ADDRESS}), endpoints(curve), after)


def test_a_listing_stored_under_a_chains_other_name_is_synced_under_curves(curve):
    curve.add(ADDRESS)
    stored = Listing(kind="pool", name="mine", source="curve", chain="gnosis", address=ADDRESS)
    assert pairs(fetch_all(stored, endpoints(curve))) == list(curve.served(ADDRESS).items())
    assert all("/xdai" in path for path in curve.requests)


def test_the_recorded_pool_list_agrees_with_the_catalogue(curve, recorded):
    curve.outage = 200, json.loads((recorded / "curve_getPools_all_ethereum.json").read_bytes())
    for pool in (each for each in CATALOGUE if each.kind == "pool"):
        entry = pool_list.look_up(pool.chain, pool.address, endpoints(curve))
        assert entry.lp_token == pool.lp_token
        assert entry.denomination == pool.denomination
