import logging
import traceback

import pandas as pd
import pytest

from app.errors import SourceFailed
from app.sources.catalogue import listing_for
from app.sources.live import check, describe, ethereum, fetch
from app.sources.live.ethereum_node import EthereumNode
from app.times import SECOND, to_time
from tests.sources.live import evm
from tests.sources.live.world import GENESIS, KEY, OWN_SUPPLY, assert_same, by_address, expected
from tests.support.stand_ins.base import StandIn
from tests.support.stand_ins.outside import endpoints, fetch_all
from tests.support.stand_ins.pool_history import DAY, HOUR


@pytest.mark.parametrize("variant", ["plain", "padded"])
def test_history_is_the_state_at_each_instant_up_to_the_finalized_block(world, curve, variant):
    straight_to_the_node = endpoints(curve, rpc_url=world.chain.url)
    assert_same(
        fetch_all(by_address(getattr(world, variant)), straight_to_the_node), expected(world)
    )
    assert not curve.requests


def test_a_pool_is_described_from_the_chain(world, where, provider):
    listing = describe(by_address(world.crypto), where)
    assert [(coin.symbol, coin.decimals) for coin in listing.coins] == [("ETH", 18), ("USDx", 6)]
    assert (listing.lp_token, listing.crypto_pool) == (world.lp_token, True)
    assert to_time(listing.created) == (GENESIS + 6 * HOUR) * SECOND
    provider.requests.clear()
    assert describe(listing, where) == listing
    assert not provider.requests
    assert_same(fetch_all(listing, where), expected(world).assign(supply=7.0))


def test_an_old_pool_takes_its_lp_token_from_curves_list(world, where, curve):
    listing = describe(by_address(world.old), where)
    assert (listing.index_type, listing.lp_token, listing.crypto_pool) == ("int128", None, False)
    assert_same(fetch_all(listing, where), expected(world).drop(columns="supply"))
    curve.add(world.old)
    assert describe(by_address(world.old), where).lp_token == world.old


def test_an_interrupted_sync_resumes_exactly(world, where, provider, monkeypatch):
    monkeypatch.setattr(ethereum, "ROWS_PER_BATCH", 16)
    batches = fetch(by_address(world.plain), where, None)
    first = next(batches)
    provider.outage = "500"
    with pytest.raises(SourceFailed, match="HTTP 500"):
        next(batches)
    provider.outage = None
    rest = fetch_all(by_address(world.plain), where, first.frame["time"].iloc[-1])
    assert 0 < first.progress < 1
    assert_same(pd.concat([first.frame, rest], ignore_index=True), expected(world))
    assert fetch_all(by_address(world.plain), where, rest["time"].iloc[-1]).empty


def test_every_block_is_found_by_its_time(world, where):
    instants = sorted({at + shift for at in world.times[1:-1] for shift in (-1, 0, 1)})
    with EthereumNode(where) as node:
        node.blocks([0, "latest"])
        found = node.blocks_at(instants)
    assert found == [sum(at <= instant for at in world.times) - 1 for instant in instants]


@pytest.mark.parametrize(
    "message",
    [
        "missing trie node 3f1c (path )",
        "historical state 3f1c is not available",
        "state at block #12 is pruned",
    ],
)
def test_each_clients_refusal_of_old_state_is_explained(world, where, provider, message):
    listing = describe(by_address(world.plain), where)
    error = {"error": {"code": -32603, "message": message}}
    provider.tamper = lambda request, _: error if request["method"] == "eth_call" else None
    with pytest.raises(SourceFailed, match="not an archive node"):
        fetch_all(listing, where)


def test_a_node_that_really_prunes_is_explained(curve):
    with evm.anvil(GENESIS, "--prune-history", "4") as chain:
        address = chain.deploy(evm.pool(evm.NATIVE_ETH, GENESIS, more=OWN_SUPPLY), GENESIS + 1)
        for day in range(1, 20):
            chain.mine(GENESIS + day * DAY)
        with pytest.raises(SourceFailed, match="not an archive node"):
            fetch_all(by_address(address), endpoints(curve, rpc_url=chain.url))


def test_an_address_that_is_no_pool_is_explained(world, where):
    with pytest.raises(SourceFailed, match="no contract at"):
        describe(by_address("0x" + "12" * 20), where)
    with pytest.raises(SourceFailed, match="not a Curve pool"):
        describe(by_address(world.lp_token), where)


def test_the_check_covers_the_node(where):
    findings = [each for each in check(where) if each.service == "rpc"]
    assert [each.ok for each in findings] == [True, True], findings


@pytest.mark.parametrize("url", [None, "", f"wss://127.0.0.1/{KEY}"])
def test_a_missing_or_unsupported_url_names_the_setting(curve, url):
    with pytest.raises(SourceFailed, match="set CURVECAST_RPC_URL"):
        fetch_all(listing_for("pool", "3pool", source="rpc"), endpoints(curve, rpc_url=url))


@pytest.mark.parametrize("form", ["http://{}/v2/{}", "http://{}/?apikey={}", "http://me:{1}@{0}"])
@pytest.mark.parametrize(
    "outage",
    [
        "drop",
        "429",
        (401, f"Unknown key {KEY}".encode()),
        (302, b"", {"Location": f"/moved/{KEY}"}),
        (200, f"<html>{KEY}</html>".encode()),
        (200, {"id": None, "error": {"code": -32000, "message": f"{KEY} is disabled"}}),
        (200, [{"id": 0, "result": KEY}]),
    ],
)
def test_the_key_reaches_no_log_or_exception(caplog, form, outage):
    caplog.set_level(logging.DEBUG)
    with StandIn() as server:
        server.outage = outage
        where = endpoints(server, rpc_url=form.format(server.url.removeprefix("http://"), KEY))
        with pytest.raises(SourceFailed) as caught:
            fetch_all(listing_for("pool", "3pool", source="rpc"), where)
    assert server.requests
    assert (caught.value.__cause__, caught.value.__context__) == (None, None)
    assert KEY not in "".join([*traceback.format_exception(caught.value), caplog.text, repr(where)])
    assert "127.0.0.1" not in caplog.text
