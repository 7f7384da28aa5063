"""From a name to a forecast that stays fresh, against stand-ins for Curve and Binance."""

import math
import sqlite3
import time
from contextlib import ExitStack, closing

import pytest

from app.times import iso
from tests.support.checks import refusal
from tests.support.outside import DAY, BinanceStandIn, CurveStandIn
from tests.support.server import Server, pool, until

ADDRESS = "0x" + "ab" * 20


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with ExitStack() as stack:
        curve, binance = (stack.enter_context(each()) for each in (CurveStandIn, BinanceStandIn))
        urls = {"curve_url": curve.url, "curve_api_url": curve.url, "binance_url": binance.url}
        server = stack.enter_context(Server(tmp_path_factory.mktemp("live"), **urls))
        server.curve, server.binance = curve, binance
        yield server


def synced(server, path, body=None):
    server.post(f"{path}/sync", body)
    until(lambda: server.get(f"{path}/sync")["status"] in ("succeeded", "failed"))
    return server.get(f"{path}/sync")


def holds_exactly(server, path, served):
    items = server.get(f"{path}/observations", limit=10_000)["items"]
    return [(each["timestamp"], each["value"]) for each in items] == [
        (iso(at), value) for at, value in sorted(served.items())
    ]


@pytest.fixture(scope="module")
def trained(live):
    """3pool, by name alone, through a source that misbehaves and is ten days behind."""
    live.curve.until = time.time() - 10 * DAY
    live.curve.faults += ["429", None, "drop", None, "cut", "500"]
    benchmark = live.benchmark(pools=["3pool"])
    assert benchmark["status"] == "succeeded", benchmark["failures"]
    return benchmark


def test_a_benchmark_syncs_a_catalogue_pool_first(live, trained):
    assert holds_exactly(live, "/pools/3pool", live.curve.served("3pool"))
    about = live.get("/pools/3pool")
    assert (about["source"], about["denomination"], about["last_error"]) == ("curve", "USD", None)
    assert {"volume", "apy", "tvl"} <= set(about["columns"])
    assert live.get("/pools/3pool/forecast")["stale"]


def test_scheduled_syncs_grow_the_track_record_with_no_caller(live, trained):
    def record():
        return live.get("/pools/3pool/track-record")

    live.http.put("/schedule", json={"sync_every_hours": 0.001}).raise_for_status()
    for issued, newest in enumerate((time.time() - 5 * DAY, math.inf), 2):
        live.curve.until = newest
        until(lambda issued=issued: len(record()["items"]) == issued)
    live.http.put("/schedule", json={"sync_every_hours": 4}).raise_for_status()

    assert holds_exactly(live, "/pools/3pool", live.curve.served("3pool"))
    assert not live.get("/pools/3pool/forecast")["stale"]
    # The source's old rows were replayed, so only the newest forecast was made in time.
    (row,), items = record()["rows"], record()["items"]
    assert (row["model"], row["scored"], row["unscored"], row["pending"]) == ("auto", 0, 2, 1)
    assert [each["actual"] is None for each in items] == [False, False, True]
    metrics = live.http.get("/metrics").text
    assert 'curvecast_data_age_seconds{kind="pool",series="3pool"}' in metrics


def test_a_failed_sync_says_so_and_the_next_one_carries_on(live):
    live.curve.until = math.inf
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
    live.binance.outage = None
    assert benchmark["status"] == "failed"
    assert "451" in benchmark["failures"][0]["reason"]
    assert live.get("/coins/ltc")["observations"] == 0
    live.http.delete("/coins/ltc").raise_for_status()


def test_any_binance_pair_syncs_by_symbol(live):
    assert synced(live, "/coins/sol", {"symbol": "solusdt"})["status"] == "succeeded"
    assert holds_exactly(live, "/coins/sol", live.binance.served("SOLUSDT"))
    live.http.delete("/coins/sol").raise_for_status()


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


def test_the_schedule_survives_a_restart_and_a_missed_run_happens_once(live, trained):
    def scheduled():
        return [each for each in live.get("/benchmarks")["items"] if each["scheduled"]]

    for name in ("uploaded", "never-benchmarked"):
        live.upload(name, pool(days=30))
    live.benchmark(pools=["uploaded"], models=["no_change"])
    live.http.put("/schedule", json={"retrain_every_hours": 2}).raise_for_status()
    live.stop()
    with closing(sqlite3.connect(live.folder / "curvecast.db")) as database, database:
        database.execute("UPDATE service SET retrained = 0")  # As if it had been off for years.
    live.start()
    benchmark = live.ended(until(scheduled)[0]["id"])
    assert (benchmark["status"], len(scheduled())) == ("succeeded", 1)
    assert live.get("/pools/3pool/forecast")["benchmark"] == benchmark["id"]
    assert live.get("/leaderboard")["benchmark"] == benchmark["id"]
    assert {"uploaded", "never-benchmarked"} & {*benchmark["pools"]} == {"uploaded"}
    schedule = live.get("/schedule")
    assert schedule["retrain_every_hours"] == 2
    assert schedule["next_retrain"] > benchmark["finished"]
