"""From a name to a forecast, against stand-ins for Curve and Binance."""

import time

import pytest

from tests.support.checks import refusal
from tests.support.server import until
from tests.support.stand_ins.outside import DAY
from tests.support.syncing import holds_exactly

ADDRESS = "0x" + "ab" * 20


@pytest.fixture
def live(empty_server):
    return empty_server


def synced(server, path, body=None):
    server.post(f"{path}/sync", body)
    until(lambda: server.get(f"{path}/sync")["status"] in ("succeeded", "failed"))
    return server.get(f"{path}/sync")


def test_a_benchmark_syncs_a_catalogue_pool_first(live):
    """By name alone, through a source that misbehaves and is ten days behind."""
    live.curve.until = time.time() - 10 * DAY
    live.curve.faults += ["429", None, "drop", None, "cut", "500"]
    benchmark = live.benchmark(pools=["3pool"])
    assert benchmark["status"] == "succeeded", benchmark["failures"]
    assert holds_exactly(live, "/pools/3pool", live.curve.served("3pool"))
    about = live.get("/pools/3pool")
    assert (about["source"], about["denomination"], about["last_error"]) == ("curve", "USD", None)
    assert {"volume", "apy", "tvl"} <= set(about["columns"])
    assert live.get("/pools/3pool/forecast")["stale"]


def test_a_failed_sync_says_so_and_the_next_one_carries_on(live):
    live.curve.add(ADDRESS, pool_type="crypto")
    live.curve.faults, live.curve.outage = [None] * 6, "500"
    failed = synced(live, "/pools/mine", {"chain": "ethereum", "address": ADDRESS})
    assert (failed["status"], live.get("/pools/mine")["last_error"]) == ("failed", failed["error"])
    assert "500" in failed["error"]
    events = {each["kind"]: each for each in live.get("/pools/mine/events")["items"]}
    assert "500" in events["sync_failed"]["message"]
    assert "sync_failed" in live.get("/pools/mine")["flags"]

    live.curve.outage = None
    finished = synced(live, "/pools/mine")
    assert failed["added"] + finished["added"] == len(live.curve.served(ADDRESS))
    assert holds_exactly(live, "/pools/mine", live.curve.served(ADDRESS))
    assert synced(live, "/pools/mine")["added"] == 0
    assert live.get("/pools/mine/forecast")["flags"] == []
    assert "not the base APY" in live.get("/pools/mine")["meaning"]
    other = live.http.post("/pools/mine/sync", json={"address": "0x" + "cd" * 20})
    assert "another name" in refusal(other, 409)


def test_the_source_cannot_change_under_a_running_sync(live):
    live.binance.faults = [(429, {}, {"Retry-After": "2"})]
    for _ in range(2):  # Asking for the same again is harmless.
        live.post("/coins/racing/sync", {"symbol": "solusdt"})
    changed = live.http.post("/coins/racing/sync", json={"symbol": "BTCUSDT"})
    assert "being synced" in refusal(changed, 409)
    live.http.delete("/coins/racing").raise_for_status()


def test_a_benchmark_whose_sync_fails_gives_the_reason(live):
    live.binance.outage = "451"
    benchmark = live.benchmark(coins=["ltc"], models=["knn"])
    assert benchmark["status"] == "failed"
    assert "451" in benchmark["failures"][0]["reason"]
    assert live.get("/coins/ltc")["observations"] == 0
    live.http.delete("/coins/ltc").raise_for_status()


def test_any_binance_pair_syncs_by_symbol(live):
    assert synced(live, "/coins/sol", {"symbol": "solusdt"})["status"] == "succeeded"
    assert holds_exactly(live, "/coins/sol", live.binance.served("SOLUSDT"))


def test_a_caller_cannot_choose_what_is_fetched(live):
    before = len(live.curve.requests)
    for body in (
        {"chain": "../../other", "address": ADDRESS},
        {"chain": "ethereum", "address": f"{ADDRESS}/../x"},
        {"url": live.curve.url},
        {},
    ):
        assert live.http.post("/pools/chosen/sync", json=body).status_code in (404, 422)
    refusal(live.http.post("/coins/chosen/sync", json={"symbol": "A&limit=1"}), 422)
    assert len(live.curve.requests) == before
    refusal(live.http.get("/pools/chosen"), 404)
