"""Which pools a rule follows, and under which names."""

import pytest

from app.errors import Invalid
from app.services.following import membership
from app.times import DAY
from tests.support.following import followed, names, settled
from tests.support.server import NEW_YEAR_2025, until
from tests.support.syncing import rows, synced, upload

UPLOADED = {NEW_YEAR_2025: 1.0, NEW_YEAR_2025 + DAY: 1.0001}


def test_the_sound_pools_above_the_tvl_join_under_readable_names(client, curve):
    curve.pool("3pool"), curve.pool("steth")
    curve.add_pool("USDC/crvUSD", 9e6)
    twin = curve.add_pool("USDC/crvUSD", 2e6)
    curve.add_pool("USD₮0/../<b>\0", chain="xdai", pool_type="twocryptong")
    curve.add_pool("wstETH/WETH", pool_type="twocryptong")
    mine = curve.add_pool("WBTC/tBTC")
    curve.add_pool("USDC/SMALL", 999_999)
    curve.add_pool("USDC/BROKEN", listed={"isBroken": True})
    curve.add_pool("USDC/ELSEWHERE", chain="base")
    curve.hide(curve.add_pool("USDC/HIDDEN"))
    curve.extra += [{"address": "0x12", "usdTotal": 1e9}, {"usdTotal": None}]
    upload(client, "steth", UPLOADED)
    synced(client, "mine", address=mine.address)

    state = followed(client, min_tvl=1e6, chains=["Gnosis", "ethereum", "mainnet"])
    assert state["rule"] == {"min_tvl": 1e6, "chains": ["ethereum", "xdai"]}
    assert [state[key] for key in ("pools", "ready", "complete", "failed")] == [7, 7, 7, []]
    assert {each["name"]: each["denomination"] for each in client.get("/pools")["items"]} == {
        "3pool": "USD",
        "eth-steth": "ETH",
        "mine": "BTC",
        "steth": "ETH",
        "usdc-crvusd": "USD",
        f"usdc-crvusd-{twin.address[2:6]}": "USD",
        "wsteth-weth": None,
        "xdai-usdt0-coin-b": None,
    }
    assert rows(client, "steth") == UPLOADED

    before, twin.tvl = names(client), 1e8
    curve.add_pool("GHO/USDe")
    followed(client, chains=["ethereum", "xdai"])
    assert names(client) == sorted([*before, "gho-usde"])
    assert client.get("/pools/usdc-crvusd")["listing"]["address"] != twin.address


def test_a_pool_leaves_only_after_a_while_and_keeps_its_data(client, curve, monkeypatch):
    shrinking, broken, mine = (curve.add_pool(f"USDC/{each}") for each in ("A", "B", "C"))
    curve.add_pool("USDC/D")
    synced(client, "mine", address=mine.address)
    followed(client)
    shrinking.tvl = mine.tvl = 10
    broken.listed["isBroken"] = True
    assert followed(client)["dropped"] == ["usdc-b"]
    left_out = {each["name"]: each["reason"] for each in client.get("/forecasts")["unranked"]}
    assert "no longer followed" in left_out["usdc-b"]

    monkeypatch.setattr(membership, "GRACE", 0)
    state = followed(client)
    assert (state["pools"], state["dropped"]) == (1, ["usdc-a", "usdc-b"])
    assert names(client) == ["mine", "usdc-d"]
    assert rows(client, "usdc-a") == curve.served(shrinking.address)

    shrinking.tvl = 2e6
    synced(client, "usdc-b")
    assert followed(client)["dropped"] == []
    assert names(client) == ["mine", "usdc-a", "usdc-b", "usdc-d"]


def test_a_deleted_or_replaced_pool_stays_out_and_a_new_rule_applies_at_once(client, curve):
    deleted = curve.add_pool("USDC/A")
    curve.add_pool("USDC/B"), curve.add_pool("USDC/C", 2e6)
    followed(client)
    client._send("DELETE", "/pools/usdc-a")
    upload(client, "usdc-b", UPLOADED, replace=True)

    state = followed(client, min_tvl=3e6)
    assert (state["deleted"], state["dropped"]) == (["usdc-a", "usdc-b"], ["usdc-c"])
    assert (names(client), rows(client, "usdc-b")) == (["usdc-b"], UPLOADED)

    synced(client, "again", address=deleted.address)
    state = followed(client, min_tvl=3e6)
    assert (state["pools"], state["deleted"]) == (1, ["usdc-b"])


def test_a_listing_that_fails_or_is_too_long_changes_nothing(client, curve, monkeypatch):
    curve.add_pool("USDC/A")
    listed = followed(client)["listed"]
    curve.add_pool("USDC/B", 3e6)

    def refused(**rule):
        state = followed(client, **rule)
        assert (state["status"], state["listed"], names(client)) == ("failed", listed, ["usdc-a"])
        return state["error"]

    assert "on taiko could not be listed" in refused(min_tvl=9e9, chains=["ethereum", "taiko"])
    assert "holds no pool" in refused(chains=["base"])
    with pytest.raises(Invalid, match="chain named 'solana'"):
        client.put("/follow", chains=["solana"])
    with monkeypatch.context() as patch:
        patch.setattr(membership, "MAX_POOLS", 1)
        assert "a least TVL of 3000001 or more" in refused()

    monkeypatch.setattr(membership, "RETRY_AFTER", 0)
    curve.faults += [(403, {})]
    client.put("/follow")
    until(lambda: not settled(client)["error"])
    assert names(client) == ["usdc-a", "usdc-b"]


def test_unknown_rewards_are_reported_and_read_again_at_the_next_listing(client, curve):
    pool = curve.add_pool("USDC/DAI", listed={"gaugeCrvApy": [1_000, 2_500]})
    assert [each["name"] for each in followed(client)["no_rewards"]] == ["usdc-dai"]
    pool.listed = {}
    assert followed(client)["no_rewards"] == []
