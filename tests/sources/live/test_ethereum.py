import itertools
import json
import logging
import random
import time
import traceback
from types import SimpleNamespace

import pandas as pd
import pytest

from app.errors import SourceFailed
from app.forecasting.series import SECOND, to_time
from app.sources.catalogue import find, listing_for
from app.sources.live import Cancelled, check, describe, ethereum, fetch, rpc
from app.sources.live.node import Node
from tests.sources.live import evm
from tests.support.outside import DAY, HOUR, StandIn, endpoints, fetch_all

STEP = 6 * HOUR
GENESIS = int(time.time()) // DAY * DAY - 12 * DAY
KEY = "k3y-Of_theNode0123456789"
OWN_SUPPLY = {"totalSupply()": evm.SUPPLY}
VM_ERROR = {"code": -32015, "message": "VM execution error."}
TOO_MANY = {"code": 31, "message": "Batch of more than 3 requests are not allowed"}


@pytest.fixture(scope="module")
def world():
    """Twelve days of uneven blocks. The pools are empty for a day, and the supply changes once."""
    with evm.anvil(GENESIS) as chain:
        times = [GENESIS]

        def deploy(code):
            times.append(times[-1] + HOUR)
            return chain.deploy(code, times[-1])

        coin, lp_token = deploy(evm.token("USDx", 6)), deploy(evm.token("LP", 18, 7 * 10**18))
        crypto = {"token()": lp_token, "gamma()": "1"}
        pools = {
            "plain": deploy(evm.pool(coin, GENESIS, more=OWN_SUPPLY)),
            "padded": deploy(evm.pool(coin, GENESIS, more=OWN_SUPPLY, reply_bytes=4_096)),
            "old": deploy(evm.pool(coin, GENESIS, index_type="int128")),
            "crypto": deploy(evm.pool(coin, GENESIS, more=crypto, unknown="STOP")),
        }
        three = find("pool", "3pool").address
        chain.rpc("anvil_setCode", three, chain.rpc("eth_getCode", pools["plain"], "latest"))

        chance, now = random.Random(1), int(time.time())
        supplies = {GENESIS + DAY + 5: 1_000, GENESIS + 5 * DAY: 3_000}
        anytime = [chance.randrange(times[-1] + 1, now - HOUR) for _ in range(90)]
        edges = [GENESIS + 2 * DAY - 1, GENESIS + 2 * DAY + 1, now - HOUR, now + DAY, now + 2 * DAY]
        for at in sorted({*anytime, *edges, *supplies}):
            for address in [*pools.values(), three] if at in supplies else []:
                chain.set_supply(address, supplies[at])
            chain.mine(at)
            times.append(at)
        yield SimpleNamespace(chain=chain, times=times, coin=coin, lp_token=lp_token, **pools)


@pytest.fixture
def provider(world, monkeypatch):
    monkeypatch.setattr(rpc, "_batch_sizes", {})  # An earlier provider may have had this port.
    with evm.Provider(world.chain) as server:
        yield server


@pytest.fixture
def where(curve, provider):
    return endpoints(curve, rpc_url=f"{provider.url}/v2/{KEY}")


def by_address(address):
    return listing_for("pool", address, source="rpc")


def expected(world):
    rows = []
    for instant in range(GENESIS + DAY + STEP, world.times[-3] + 1, STEP):
        block_time = max(at for at in world.times if at <= instant)
        price = (10**18 + (block_time - GENESIS) * evm.GROWTH) / 10**18
        supply = 1_000.0 if instant < GENESIS + 5 * DAY else 3_000.0
        rows.append((instant * SECOND, price, supply, supply / 4, supply * 2))
    return pd.DataFrame(rows, columns=["time", "value", "supply", "eth_balance", "usdx_balance"])


def assert_same(frame, wanted):
    pd.testing.assert_frame_equal(frame, wanted.reset_index(drop=True), check_exact=True)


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


@pytest.mark.parametrize(
    "failure",
    [
        {"error": {"code": 429, "message": "Over capacity"}},
        {"code": -32005, "message": "Too Many Requests"},
        {"error": {"code": -32603, "message": "Internal error"}},
        {"error": {"code": -32000, "message": "Rate limit for archive calls in a batch exceeded"}},
    ],
)
def test_failed_items_and_broken_connections_are_retried(world, where, provider, failure):
    count = itertools.count(1)
    provider.tamper = lambda *_: failure if next(count) % 7 == 0 else None
    provider.faults += ["429", "drop", "cut", "522", (200, failure), (200, [])]
    assert_same(fetch_all(by_address(world.plain), where), expected(world))
    assert not rpc._batch_sizes


def test_a_node_that_answers_two_items_at_a_time_is_not_given_up_on(world, where, provider):
    throttled, seen = {"code": -32005, "message": "Too Many Requests"}, []

    def two_of_each_batch(*_):
        seen.append(len(provider.requests))
        return throttled if seen[-3:] == seen[-1:] * 3 else None

    provider.tamper = two_of_each_batch
    wanted = expected(world)
    rest = fetch_all(by_address(world.plain), where, wanted["time"].iloc[-6])
    assert_same(rest, wanted.iloc[-5:])


@pytest.mark.parametrize(
    "refusal",
    [
        lambda batch: (500, [{"id": each["id"], "error": TOO_MANY} for each in batch]),
        lambda batch: (200, {"id": None, "error": TOO_MANY}),
        lambda batch: (200, [{"id": batch[0]["id"], "error": {"message": "batch too large"}}]),
        lambda batch: (413, b""),
    ],
    ids=["drpc", "erigon", "geth", "proxy"],
)
def test_a_refused_batch_is_shrunk_and_stays_so(world, where, provider, refusal):
    provider.limit, provider.refusal = 3, refusal
    assert_same(fetch_all(by_address(world.plain), where), expected(world))
    assert 0 < provider.refused <= 3
    provider.refused = 0
    describe(by_address(world.plain), where)
    assert (provider.refused, [*rpc._batch_sizes.values()]) == (0, [3])


def test_a_node_that_refuses_every_batch_is_reported(world, where, provider):
    provider.limit = 0
    with pytest.raises(SourceFailed, match="batch too large"):
        fetch_all(by_address(world.plain), where)
    assert provider.refused == 1


@pytest.mark.parametrize(
    "error",
    [
        VM_ERROR | {"data": "Reverted 0x"},
        VM_ERROR | {"data": "Bad instruction fd"},
        {"code": -32603, "message": "Transaction reverted without a reason"},
    ],
)
def test_each_clients_revert_is_a_gap(world, where, provider, error):
    provider.tamper = lambda _, reply: {"error": error} if "error" in reply else None
    assert_same(fetch_all(by_address(world.plain), where), expected(world))


def test_the_recorded_errors_together_lose_no_row(world, where, provider, recorded):
    errors = json.loads((recorded / "rpc_call_errors.json").read_bytes())
    drpc, count = errors["drpc_batch_refusal"], itertools.count(1)

    def tamper(_, reply):
        if next(count) % 5 == 0:
            return errors["infura_throttled_batch"][0]
        return {"error": errors["nethermind_revert"]["error"]} if "error" in reply else None

    provider.tamper, provider.limit = tamper, 3
    provider.refusal = lambda _: (drpc["http_status"], {"error": drpc["error"]})
    assert_same(fetch_all(by_address(world.plain), where), expected(world))


def test_a_cancelled_fetch_makes_no_further_call(world, where, provider):
    provider.tamper = lambda *_: where.cancelled.set() if len(provider.requests) == 5 else None
    with pytest.raises(Cancelled):
        fetch_all(by_address(world.plain), where)
    assert len(provider.requests) == 5


def test_every_block_is_found_by_its_time(world, where):
    instants = sorted({at + shift for at in world.times[1:-1] for shift in (-1, 0, 1)})
    with Node(where) as node:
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


@pytest.mark.parametrize(
    ("method", "reply", "message"),
    [
        ("eth_chainId", {"result": "0xa"}, "on chain 10"),
        ("eth_call", {"error": {"code": -32603, "message": "Internal error"}}, "kept refusing"),
        ("eth_call", {"error": {"code": -32602, "message": "Invalid params"}}, "refused a call"),
        ("eth_call", {"error": VM_ERROR | {"data": "Out of gas"}}, "refused a call.*Out of gas"),
        ("eth_call", {"code": 3, "message": "execution reverted"}, "kept refusing"),
        ("eth_call", {"result": None}, "unusable"),
        ("eth_getBlockByNumber", {"result": None}, "unusable"),
        ("eth_getBlockByNumber", {"result": {"number": "0x9", "timestamp": "0x1"}}, "other than"),
    ],
)
def test_a_bad_answer_is_a_failure_not_a_gap(world, where, provider, method, reply, message):
    provider.tamper = lambda request, _: reply if request["method"] == method else None
    with pytest.raises(SourceFailed, match=message):
        fetch_all(by_address(world.plain), where)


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
