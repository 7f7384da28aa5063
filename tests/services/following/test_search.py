import json

import pytest

from app.client.local import local
from app.errors import Invalid, SourceFailed
from tests.support.following import names
from tests.support.server import NEW_YEAR_2025
from tests.support.syncing import synced, upload


def found(client, coin=None, **query):
    return [each["name"] for each in client.get("/catalogue/search", coin=coin, **query)["items"]]


def test_pools_are_found_by_coin_and_added_under_the_name_given(client, curve):
    usdt = curve.add_pool("USDT/crvUSD", 2e6)
    usdc = curve.add_pool("USDC/crvUSD", 9e6)
    curve.add_pool("MIM/3Crv", 1e4, metapool=True)
    curve.add_pool("ETH+/WETH")
    curve.add_pool("crvUSD/USDC", chain="arbitrum")
    curve.hide(curve.add_pool("crvUSD/HIDDEN"))
    upload(client, "usdc-crvusd", {NEW_YEAR_2025: 1.0})
    free = f"usdc-crvusd-{usdc.address[2:6]}"

    assert found(client, "CRVusd") == [free, "usdt-crvusd"]
    assert found(client, " crvUSD / usdt") == found(client, usdt.address.upper()) == ["usdt-crvusd"]
    assert found(client, "0xdAC17F958D2ee523a2206206994597C13D831ec7") == [
        "usdt-crvusd",
        "mim-3crv",
    ]
    assert found(client, "usdt", min_tvl=1e6) == ["usdt-crvusd"]
    assert found(client, "eth") == found(client, "ETH+") == ["ethplus-weth"]
    assert found(client, "crvusd/usdc", chain="arb,ethereum") == [free, "arbitrum-crvusd-usdc"]
    assert found(client, "usd") == []
    assert len(found(client, "", min_tvl="")) == 4
    assert names(client) == ["usdc-crvusd"]

    (item,) = client.get("/catalogue/search", coin="crvusd", limit=1)["items"]
    assert (item["coins"], item["tvl"], item["stored_as"]) == (["USDC", "crvUSD"], 9e6, None)
    synced(client, item["name"], chain=item["chain"], address=item["address"])
    assert client.get(f"/pools/{free}")["denomination"] == item["denomination"] == "USD"
    assert client.get("/catalogue/search", coin=usdc.address)["items"][0]["stored_as"] == free


def test_searches_share_one_download_and_name_only_known_chains(chosen, curve):
    curve.add_pool("USDC/crvUSD")
    with local(chosen.model_copy(update={"source_cache_seconds": 300})) as client:
        for coin in ("usdc", "crvusd", "dai"):
            found(client, coin)
            with pytest.raises(SourceFailed, match="on taiko"):
                found(client, coin, chain="taiko")
            with pytest.raises(Invalid, match="Give Curve's name"):
                found(client, coin, chain="../ethereum")
    assert len(curve.requests) == 3


def test_the_recorded_lists_give_each_pool_once_with_its_denomination(client, curve, data):
    for file in (data.parent / "sources/recorded").glob("curve_getPools_*.json"):
        curve.extra += json.loads(file.read_text())["data"]["poolData"]
    if not curve.extra:
        pytest.skip("the recorded replies are not beside the data")
    items = client.get("/catalogue/search")["items"]
    units = {each["name"]: each["denomination"] for each in items}
    assert len(items) == len(units) == 28 + 7
    assert {name: unit for name, unit in units.items() if "-" in name} == {
        "usd0-usd0plusplus": "USD",
        "frxusd-susds": "USD",
        "usdc-rlusd": "USD",
        "usdc-crvusd": "USD",
        "ydai-yusdc-yusdt-ybusd": "USD",
        "usdc-wbtc-weth": None,
        "cdceth-weth": None,
    }


def test_a_pasted_link_finds_and_adds_its_pool_whatever_the_chain_asked_for(client, curve):
    pool = curve.add_pool("USDT/crvUSD", chain="arbitrum")
    link = f"https://www.curve.finance/dex/arbitrum/pools/{pool.address}/deposit"
    assert found(client, link) == found(client, "crvusd usdt", chain="arb") != []
    assert synced(client, "mine", chain="ethereum", address=link)["status"] == "succeeded"
    assert client.get("/pools/mine")["listing"]["chain"] == "arbitrum"

    curve.outage = "500"
    failed = synced(client, "other", address=f"https://etherscan.io/address/0x{'1' * 40}")
    assert client.get("/syncs")["items"] == [failed]
    assert (failed["kind"], failed["remedy"]) == ("pool", {"action": "retry"})
    assert names(client) == ["mine"]
