"""A benchmark that must wait for a sync, and in which a model fails on only some series."""

from contextlib import closing

import pytest

from app.sources import catalogue
from app.store import ledger
from app.store.database import Database
from app.times import DAY
from tests.support.checks import refusal, rows_by_model
from tests.support.server import pool
from tests.support.stand_ins.outside import BUILT_IN

FINISHED, FAILED = ["3pool", "usd-a", "usd-b"], ["eth-a", "eth-b"]


@pytest.fixture(scope="module")
def waiting(server):
    """The benchmark and the list of syncs, as they were while Curve had not yet answered."""
    for seed, name in enumerate([*FINISHED[1:], *FAILED]):
        server.upload(name, pool(seed, days=60, step=DAY), denomination=name[:3])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(server.curve, "days", 20)
        address = catalogue.find("pool", "3pool").address
        server.curve.add(address, **BUILT_IN[address])
    server.curve.released.clear()
    server.curve.faults.append("hang")
    try:
        started = server.post("/benchmarks", {"pools": FINISHED + FAILED, "models": ["auto"]})
        # No model of ours fails on a sound series, so its tasks are failed before they can start.
        database = Database(f"sqlite:///{server.folder / 'curvecast.db'}")
        with closing(database), database.write() as session:
            for name in FAILED:
                which = {"benchmark_id": started["id"], "model": "xgboost", "series": name}
                ledger.close(session, "failed", "It ran out of memory.", **which)
        return server.get(f"/benchmarks/{started['id']}"), server.get("/syncs")["items"]
    finally:
        server.curve.released.set()


@pytest.fixture(scope="module")
def benchmark(server, waiting):
    return server.ended(waiting[0]["id"])


def test_it_waits_for_the_sync_and_then_tests_its_rows(server, waiting, benchmark):
    before, (sync,) = waiting
    assert (before["status"], before["waiting_for_sync"]) == ("queued", True)
    assert sync["name"] == "3pool" and sync["status"] in ("queued", "running")
    assert not benchmark["waiting_for_sync"] and server.get("/syncs")["items"] == []
    assert "auto" in rows_by_model(server, benchmark, series="3pool")


def test_the_leaderboard_ranks_last_the_model_and_the_blend_that_needs_it(server, benchmark):
    failed = {(each["model"], each["series"]) for each in benchmark["failures"]}
    assert benchmark["status"] == "partial"
    assert failed == {(model, name) for model in ("xgboost", "auto") for name in FAILED}
    counts = [(name, row["series_count"]) for name, row in rows_by_model(server, benchmark).items()]
    assert sorted(counts[-2:]) == [("auto", 3), ("xgboost", 3)]
    assert {count for _, count in counts[:-2]} == {5}


def test_it_forecasts_where_it_finished_and_auto_does_without_it(server, benchmark):
    assert server.get("/pools/usd-a/forecast", model="xgboost")["benchmark"] == benchmark["id"]
    assert server.get("/pools/eth-a/forecast")["borrowed"]
    reply = server.http.get("/pools/eth-a/forecast?model=xgboost")
    assert "has not been trained on eth-a" in refusal(reply, 404)
    assert reply.json()["remedy"]["request"]["pools"] == ["eth-a"]


def test_ensembles_keep_to_the_series_that_every_model_finished(server, benchmark):
    path = f"/benchmarks/{benchmark['id']}/ensembles"
    assert server.get(path)["series"] == FINISHED
    assert "no result of" in refusal(server.http.get(f"{path}?series=eth-a"), 404)


def test_the_backtest_defaults_to_a_model_that_finished(server, benchmark):
    path = f"/benchmarks/{benchmark['id']}/backtest"
    default, auto = server.get(path), server.get(path, model="auto")
    assert default["model"] == server.get(path, pools="eth-a,eth-b")["model"] == "pooled_xgboost"
    assert auto["pools"] == ["usd-a", "usd-b"]
    assert default["denominations"] == auto["denominations"] == ["ETH", "USD"]
    assert default["models"] == benchmark["models"]
    offer = {key: default[key] for key in ("models", "denominations")}
    for query, status in (("denomination=ETH", 422), ("pools=eth-a,eth-b", 404)):
        reply = server.http.get(f"{path}?model=auto&{query}")
        assert "of auto" in refusal(reply, status)
        assert reply.json()["remedy"] == {"action": "choose_backtest", **offer}
