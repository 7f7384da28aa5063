import math
import sqlite3
import time
from contextlib import closing

import pytest

from app.times import SECOND
from tests.support.server import pool, until
from tests.support.stand_ins.outside import DAY
from tests.support.syncing import holds_exactly
from tests.support.yields import yield_file


@pytest.fixture
def live(empty_server):
    """It holds 3pool, benchmarked, from a source that is ten days behind."""
    empty_server.curve.until = time.time() - 10 * DAY
    benchmark = empty_server.benchmark(pools=["3pool"])
    assert benchmark["status"] == "succeeded", benchmark["failures"]
    return empty_server


def test_scheduled_syncs_grow_the_track_record_with_no_caller(live):
    def record():
        return live.get("/pools/3pool/track-record")

    assert live.get("/pools/3pool/forecast")["stale"]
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


def test_the_schedule_survives_a_restart_and_a_missed_run_happens_once(live):
    def scheduled():
        runs = live.get("/benchmarks")["items"]
        return [each for each in runs if each["scheduled"] and each["target"] == "virtual_price"]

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


def test_retraining_renews_each_horizon_that_a_pool_is_long_enough_for(live):
    live.upload("quoted", yield_file(days=70))
    live.upload("priced", pool(days=70, step=DAY * SECOND))
    live.benchmark(pools=["quoted"], models=["no_change"], target="total_yield")
    live.benchmark(pools=["priced"], models=["no_change"], horizon_hours=168)
    live.http.put("/schedule", json={"retrain_every_hours": 0.001}).raise_for_status()
    runs = until(lambda: [each for each in live.get("/benchmarks")["items"] if each["scheduled"]])
    assert {
        (name, each["target"], each["horizon_hours"])
        for each in runs
        for name in {"quoted", "priced"} & {*each["pools"]}
    } == {
        ("quoted", "total_yield", 24),
        ("quoted", "total_yield", 168),
        ("priced", "virtual_price", 24),
        ("priced", "virtual_price", 168),
    }
