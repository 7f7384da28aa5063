"""Each provider's errors and limits, in front of a real node."""

import itertools
import json

import pytest

from app.errors import SourceFailed
from app.sources.live import Cancelled, describe, rpc
from tests.sources.live.world import (
    assert_same,
    by_address,
    expected,
)
from tests.support.stand_ins.outside import fetch_all

VM_ERROR = {"code": -32015, "message": "VM execution error."}
TOO_MANY = {"code": 31, "message": "Batch of more than 3 requests are not allowed"}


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
